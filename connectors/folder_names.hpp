// Folder names as IMAP and Maildir++ spell them, and what they tell of a folder's role.
#pragma once

#include <map>

#include "policy/values/folder.hpp"
#include "policy/values/result.hpp"

namespace postern::connectors {

// The modified UTF-7 of RFC 3501 section 5.1.3.
std::string to_utf7(std::string_view utf8);
// Nothing unless the text is exactly what to_utf7 would write.
std::optional<std::string> from_utf7(std::string_view text);

// A store's name for a folder as Folder::name has it. `delimiter` is NUL if there are no levels.
std::string shown_name(std::string_view stored, char delimiter);
// The reverse, for a new folder. Refuses names that the store cannot hold.
Result<std::string> stored_name(std::string_view shown, char delimiter);

// Leaves each role with one folder at most: the first that has it already, or else the one with
// the best-known name for it. The others that had it keep it as `inherited`.
void settle_roles(std::vector<Folder>& folders);

using RolesByName = std::map<std::string, Role, std::less<>>;
// Passes Sent, Drafts, Junk and Trash on to every folder below one of them, or that has a
// well-known name for one. `parents` are folders that hold no mail, and so are not listed.
void inherit_roles(std::vector<Folder>& folders, RolesByName parents = {});

Error no_such_folder(std::string_view name);
Error folder_renumbered(std::string_view name);
Error no_such_message(std::string_view folder);

}  // namespace postern::connectors

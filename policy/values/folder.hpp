// A mail folder, and what it is for whatever the server calls it.
#pragma once

#include <array>

#include "policy/values/enums.hpp"
#include "policy/values/text.hpp"

namespace postern {

enum class Role { none, inbox, sent, drafts, archive, junk, trash };

constexpr std::pair<Role, std::string_view> kRoleNames[] = {
    {Role::none, ""},         {Role::inbox, "INBOX"},     {Role::sent, "Sent"},
    {Role::drafts, "Drafts"}, {Role::archive, "Archive"}, {Role::junk, "Junk"},
    {Role::trash, "Trash"}};

inline std::string_view role_name(Role role) { return value_for(kRoleNames, role); }

inline Role role_named(std::string_view wanted) {
  for (const auto& [role, name] : kRoleNames) {
    if (iequals(wanted, name)) return role;
  }
  return Role::none;
}

// Mail there is read only by a grant that names its folder.
inline bool is_set_aside(Role role) {
  return role == Role::junk || role == Role::trash || role == Role::drafts;
}

struct Folder {
  std::string name;        // In UTF-8, with "/" between levels.
  Role role = Role::none;  // One folder at most has each. It is where such mail is filed.
  // The role of a folder that it lies in or doubles for. It only ever takes rights away.
  Role inherited = Role::none;

  Role counts_as() const { return role != Role::none ? role : inherited; }
  // Whether a name in a grant or a tool's argument means this folder, by role or by name.
  bool is_called(std::string_view wanted) const {
    return (role != Role::none && role_named(wanted) == role) || iequals(wanted, name);
  }
  bool operator==(const Folder& other) const { return name == other.name && role == other.role; }
};

}  // namespace postern

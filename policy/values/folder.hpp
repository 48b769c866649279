// A mail folder, and what it is for whatever the server calls it.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "policy/values/text.hpp"

namespace postern {

enum class Role { none, inbox, sent, drafts, archive, junk, trash };

constexpr std::array<std::string_view, 7> kRoleNames = {"",        "INBOX", "Sent", "Drafts",
                                                        "Archive", "Junk",  "Trash"};

inline std::string_view role_name(Role role) { return kRoleNames.at(static_cast<size_t>(role)); }

inline Role role_named(std::string_view name) {
  for (std::size_t i = 1; i < kRoleNames.size(); ++i) {
    if (iequals(name, kRoleNames.at(i))) return static_cast<Role>(i);
  }
  return Role::none;
}

struct Folder {
  std::string name;  // In UTF-8, with "/" between levels.
  Role role = Role::none;

  // Whether a name in a grant or a tool's argument means this folder, by role or by name.
  bool is_called(std::string_view wanted) const {
    return (role != Role::none && role_named(wanted) == role) || iequals(wanted, name);
  }
  bool operator==(const Folder&) const = default;
};

}  // namespace postern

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

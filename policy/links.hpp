// The one rule by which the grants of an authority combine.
#pragma once

#include "policy/authority.hpp"

namespace postern::policy {

// Whether there are links, and each has a grant that passes the test.
template <class Test>
bool every_link_has(const Authority& authority, const Test& test) {
  return !authority.links.empty() && std::ranges::all_of(authority.links, [&](const Link& link) {
    return std::ranges::any_of(link.grants, [&](const auto& grant) { return test(*grant); });
  });
}

inline bool covers_account(const Grant& grant, std::string_view account) {
  return !grant.accounts || contains(*grant.accounts, account);
}

// A pattern is a name, "Filed/*" for all below that name, or "*".
inline bool matches_name(std::string_view pattern, std::string_view name) {
  if (pattern != "*" && !pattern.ends_with("/*")) return iequals(pattern, name);
  pattern.remove_suffix(1);
  return name.size() > pattern.size() && istarts_with(name, pattern);
}

// A role's name never means a folder that has another role, such as a Trash called "Archive".
inline bool names_folder(const Strings& names, const Folder& folder) {
  return std::ranges::any_of(names, [&](const std::string& name) {
    return folder.is_called(name) && (folder.role == Role::none || role_named(name) == Role::none ||
                                      role_named(name) == folder.role);
  });
}

// Where a request fails: at the first link that has no grant for it, the grant that came nearest.
// `Check` is an enum of the checks in their order, which ends in `passed`.
template <class Check>
struct Obstacle {
  Check check{};
  const Grant* grant = nullptr;  // Null only with the first check.
};

template <class Check, class Judge>
Obstacle<Check> find_obstacle(const Authority& authority, const Judge& first_failure) {
  Obstacle<Check> nearest;
  for (const auto& link : authority.links) {
    nearest = {};
    for (const auto& grant : link.grants) {
      if (const Check check = first_failure(*grant); check > nearest.check) {
        nearest = {check, grant.get()};
      }
    }
    if (nearest.check != Check::passed) break;
  }
  return nearest;
}

}  // namespace postern::policy

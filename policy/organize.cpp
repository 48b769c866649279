// Judges how an agent may tidy a mailbox. It chooses the names of the folders and the labels.
#include "policy/links.hpp"
#include "policy/wording.hpp"

namespace postern::policy {
namespace {

enum class OrganizeCheck { granted, account, folder, label, passed };

// A pattern never means a folder that has a role, or inherits one.
bool may_move_to(const OrganizeGrant& organize, const Folder& folder) {
  return names_folder(organize.folders, folder) ||
         (folder.counts_as() == Role::none &&
          std::ranges::any_of(organize.folders, [&](const std::string& pattern) {
            return matches_name(pattern, folder.name);
          }));
}

OrganizeCheck first_failure(const Grant& grant, const OrganizeRequest& request) {
  if (!grant.organize) return OrganizeCheck::granted;
  if (!covers_account(grant, request.account)) return OrganizeCheck::account;
  if (request.move_to && !may_move_to(*grant.organize, *request.move_to))
    return OrganizeCheck::folder;
  for (const auto& label : request.labels) {
    const auto names_it = [&](const std::string& pattern) { return matches_name(pattern, label); };
    if (std::ranges::none_of(grant.organize->labels, names_it)) return OrganizeCheck::label;
  }
  return OrganizeCheck::passed;
}

}  // namespace

Decision decide(const Authority& authority, const OrganizeRequest& request) {
  const auto [check, grant] = find_obstacle<OrganizeCheck>(
      authority, [&](const Grant& candidate) { return first_failure(candidate, request); });
  switch (check) {
    case OrganizeCheck::granted:
      break;
    case OrganizeCheck::account:
      return deny_account(authority, request.account);
    case OrganizeCheck::folder: {
      // The folder is not named: its name on the server may lie outside the token's scope.
      const auto& folders = grant->organize->folders;
      return deny(authority, "mail.organize.folders",
                  folders.empty()
                      ? "This token may mark and flag mail, but not move it."
                      : cat("This token may move mail only to ", listed_names(folders, "or"), "."));
    }
    case OrganizeCheck::label: {
      const auto& labels = grant->organize->labels;
      return deny(authority, "mail.organize.labels",
                  labels.empty()
                      ? "This token may not change labels."
                      : cat("This token may add or remove only ", listed_names(labels, "or"), "."));
    }
    case OrganizeCheck::passed:
      return {Verdict::allow,
              request.move_to          ? "mail.organize.folders"
              : request.labels.empty() ? "mail.organize"
                                       : "mail.organize.labels",
              "The change needs no approval, and the owner can undo it."};
  }
  return deny(authority, "mail.organize", "This token may not mark, flag or move mail.");
}

Decision decide(const Authority& authority, const UnsubscribeRequest& request) {
  const auto allows = [&](const Grant& grant) {
    return grant.organize && grant.organize->unsubscribe && covers_account(grant, request.account);
  };
  if (!every_link_has(authority, allows))
    return deny(authority, "mail.organize.unsubscribe",
                "This token may not unsubscribe in that account.");
  return {Verdict::hold, "mail.organize.unsubscribe",
          "Unsubscribing tells the sender that your address is in use."};
}

}  // namespace postern::policy

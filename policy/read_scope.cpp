// Judges which mail a token may read. The mirror asks once for each message that a search passes,
// so access() does not allocate.
#include "policy/authority.hpp"
#include "policy/links.hpp"

namespace postern::policy {
namespace {

bool reads(const Grant& grant, std::string_view account) {
  return grant.read && covers_account(grant, account);
}

bool covers_folder(const ReadGrant& read, const Folder& folder) {
  return read.folders ? names_folder(*read.folders, folder) : !is_set_aside(folder.counts_as());
}

enum class ReadCheck { granted, account, folder, age, addresses, passed };

ReadCheck first_failure(const Grant& grant, const ReadRequest& request, Time now) {
  if (!grant.read) return ReadCheck::granted;
  const auto& read = *grant.read;
  if (!covers_account(grant, request.account)) return ReadCheck::account;
  if (!covers_folder(read, request.folder)) return ReadCheck::folder;
  if (read.max_age && request.date < now - *read.max_age) return ReadCheck::age;
  for (const auto address : request.addresses) {
    if (read.exclude_addresses.covers(address)) return ReadCheck::addresses;
  }
  return ReadCheck::passed;
}

// Headers, then bodies, then attachments, then pictures: each depth holds those before it.
int depth(const ReadGrant& read) {
  return !read.bodies ? 1 : !read.attachments ? 2 : !read.pictures ? 3 : 4;
}

ReadAccess link_access(const Link& link, const ReadRequest& request, Time now) {
  int deepest = 0;
  int deepest_with_secrets = -1;
  for (const auto& grant : link.grants) {
    if (first_failure(*grant, request, now) != ReadCheck::passed) continue;
    const int reach = depth(*grant->read);
    deepest = std::max(deepest, reach);
    if (grant->read->show_secrets) deepest_with_secrets = std::max(deepest_with_secrets, reach);
  }
  // Secrets in headers from one grant and bodies from another do not add up to secrets in bodies.
  return {deepest >= 1,
          deepest >= 2,
          deepest >= 3,
          deepest_with_secrets >= std::min(deepest, 2),
          deepest_with_secrets >= 3,
          deepest >= 4};
}

}  // namespace

bool all_have_seen(const Strings& audience, const Circulation& mail) {
  const auto stood_on_it = [&](const std::string& address) { return contains(mail.open, address); };
  return !audience.empty() && !mail.blind && !mail.unsent &&
         std::ranges::all_of(audience, stood_on_it);
}

ReadScope::ReadScope(Authority authority, Time now) : authority_(std::move(authority)), now_(now) {}

ReadScope ReadScope::owner() {
  const ReadGrant all{.attachments = true, .pictures = true, .show_secrets = true};
  const Link link{{std::make_shared<const Grant>(Grant{.read = all})}};
  ReadScope scope(Authority{{link}}, Time());
  scope.owner_ = true;
  return scope;
}

bool ReadScope::is_outside_run(const ReadRequest& request) const {
  const auto* run = confinement();
  if (run == nullptr) return false;
  if (request.account != run->account) return true;
  const auto* mail = request.circulation;
  return !contains(run->readable, request.id) &&
         !(mail != nullptr && run->seen_by && mail->received <= *run->seen_by &&
           all_have_seen(run->audience, *mail));
}

ReadAccess ReadScope::access(const ReadRequest& request) const {
  if (authority_.links.empty() || is_outside_run(request)) return {};
  ReadAccess all{true, true, true, true, true, true};
  if (owner_) return all;
  for (const auto& link : authority_.links) {
    const auto one = link_access(link, request, now_);
    if (!one.visible) return {};
    all = {true,
           all.bodies && one.bodies,
           all.attachments && one.attachments,
           all.secrets && one.secrets,
           all.file_secrets && one.file_secrets,
           all.pictures && one.pictures};
  }
  return all;
}

Decision ReadScope::explain(const ReadRequest& request) const {
  if (const auto allowed = access(request); allowed.visible) {
    return {Verdict::allow, allowed.bodies ? "mail.read" : "mail.read.bodies",
            cat("The token may read ",
                allowed.pictures      ? "this message and its attachments, pictures included"
                : allowed.attachments ? "this message and its attachments"
                : allowed.bodies      ? "this message, but not its attachments"
                                      : "this message's headers alone",
                ". One-time codes and sign-in links are ", allowed.secrets ? "shown." : "hidden.")};
  }
  if (is_outside_run(request)) {
    return {Verdict::deny, "run.audience",
            "A run reads only the mail that started it, and what all on that mail have seen."};
  }
  const auto [check, grant] = find_obstacle<ReadCheck>(
      authority_, [&](const Grant& candidate) { return first_failure(candidate, request, now_); });
  switch (check) {
    case ReadCheck::account:
      return {Verdict::deny, "accounts",
              cat("The token may not read the account ", in_quotes(request.account), ".")};
    case ReadCheck::folder:
      return {Verdict::deny, "mail.read.folders",
              cat("The token may not read the folder ", in_quotes(request.folder.name), ".")};
    case ReadCheck::age:
      return {Verdict::deny, "mail.read.max_age",
              cat("The message is more than ", describe_duration(*grant->read->max_age), " old.")};
    case ReadCheck::addresses:
      return {Verdict::deny, "mail.read.exclude_addresses",
              "The message names an excluded address, or one too malformed to tell."};
    default:
      return {Verdict::deny, "mail.read", "The token may not read mail."};
  }
}

bool ReadScope::shows_label(std::string_view label) const {
  if (confinement() == nullptr) return true;
  const auto& organize = authority_.links.front().grants.front()->organize;
  return organize && std::ranges::any_of(organize->labels, [&](const std::string& pattern) {
           return pattern != "*" && matches_name(pattern, label);
         });
}

bool ReadScope::may_see(std::string_view account, const Folder& folder) const {
  if (confinement() != nullptr && account != confinement()->account) return false;
  return owner_ || every_link_has(authority_, [&](const Grant& grant) {
           return reads(grant, account) && covers_folder(*grant.read, folder);
         });
}

std::optional<Time> ReadScope::oldest(std::string_view account) const {
  std::optional<Time> bound;
  for (const auto& link : authority_.links) {
    Seconds longest{0};
    for (const auto& grant : link.grants) {
      if (!reads(*grant, account)) continue;
      longest = std::max(longest, grant->read->max_age.value_or(Seconds::max()));
    }
    if (longest != Seconds::max()) bound = std::max(bound.value_or(Time::min()), now_ - longest);
  }
  return bound;
}

bool ReadScope::some_bodies(std::string_view account) const {
  return every_link_has(
      authority_, [&](const Grant& grant) { return reads(grant, account) && grant.read->bodies; });
}

bool ReadScope::all_bodies(std::string_view account) const {
  for (const auto& link : authority_.links) {
    for (const auto& grant : link.grants) {
      if (reads(*grant, account) && !grant->read->bodies) return false;
    }
  }
  return some_bodies(account);
}

bool ReadScope::some_attachments(std::string_view account) const {
  return every_link_has(authority_, [&](const Grant& grant) {
    return reads(grant, account) && depth(*grant.read) >= 3;
  });
}

}  // namespace postern::policy

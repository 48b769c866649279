#include "gateway/features/mail/labels.hpp"

#include "policy/values/unicode.hpp"

namespace postern {
namespace {

constexpr std::size_t kLongestLabel = 200;

bool is_systems(std::string_view label) {
  constexpr std::array<std::string_view, 6> kNames = {"important", "starred", "spam",
                                                      "unread",    "muted",   "all mail"};
  const auto top = label.substr(0, label.find('/'));
  return label.find_first_of("\\$[") == 0 || role_named(top) != Role::none ||
         contains(kNames, lower(top));
}

auto deepest(const policy::ReadScope& scope, const mirror::Mail& mail,
             std::span<const std::string_view> addresses, const std::vector<Folder>& folders) {
  std::array<bool, 6> best{};
  for (const auto& folder : folders) {
    const auto access =
        scope.access({mail.summary.account, folder, mail.summary.date, addresses, mail.summary.id});
    best = std::max(best, {access.visible, access.bodies, access.attachments, access.secrets,
                           access.file_secrets, access.pictures});
  }
  return best;
}

}  // namespace

void require_name(std::string_view name, std::string_view noun) {
  const auto is_level = [](std::string_view level) {
    return level.find_first_not_of('.') != npos && trim(level) == level;
  };
  if (name.size() <= kLongestLabel && std::ranges::all_of(split(name, '/'), is_level) &&
      name.find_first_of("*%") == npos && reveal_invisible(name, "") == name)
    return;
  throw invalid(cat(in_quotes(name), " cannot be the name of a ", noun, ". Use up to ",
                    kLongestLabel,
                    " bytes of visible text without * or %, such as Filed/Receipts."));
}

std::optional<policy::Decision> refuse_labels(mirror::Account& mailbox, const Strings& labels) {
  for (const auto& label : labels) {
    if (!is_systems(label) &&
        (!mailbox.unlabelled_folder() || mailbox.folder_called(label).counts_as() == Role::none))
      continue;
    return policy::Decision{policy::Verdict::deny, "mail.organize.labels",
                            cat(in_quotes(label),
                                " means something to the mail server, so no token may use it as a "
                                "label. Choose another name, or use `move_to`.")};
  }
  return std::nullopt;
}

Readership::Readership(Core& core, std::int64_t user_id) {
  const auto db = core.db.read();
  const auto now = core.now();
  for (const auto& token : store::tokens(*db, user_id)) {
    if (token.revoked || token.has_expired(now)) continue;
    if (const auto caller = load_caller(*db, token.id, now))
      scopes_.emplace_back(caller->authority, now);
  }
}

bool Readership::is_altered(mirror::Account& mailbox, const mirror::Mail& mail,
                            std::vector<Folder> folders, const Strings& add,
                            const Strings& remove) const {
  // Mail lies in All Mail only while it has no label.
  const Folder unlabelled{mailbox.unlabelled_folder().value_or(""), Role::archive};
  std::erase(folders, unlabelled);
  auto after = folders;
  for (const auto& label : remove) std::erase(after, mailbox.folder_called(label));
  for (const auto& label : add) after.push_back(mailbox.folder_called(label));
  for (auto* list : {&folders, &after}) {
    if (list->empty()) list->push_back(unlabelled);
  }
  const auto addresses = mirror::addresses_of(mail.message);
  const std::vector<std::string_view> views(addresses.begin(), addresses.end());
  return std::ranges::any_of(scopes_, [&](const policy::ReadScope& scope) {
    return deepest(scope, mail, views, folders) != deepest(scope, mail, views, after);
  });
}

bool relabel(mirror::Account& mailbox, const MailChange& change) {
  auto places = mailbox.places(change.id);
  const auto unlabelled = mailbox.unlabelled_folder();
  if (!unlabelled) {
    if (lies_in(places, change.to.name)) places = {{change.to}};
    for (const auto& place : places)
      mailbox.set_labels(change.id, place.folder.name, change.add_labels, change.remove_labels);
    return !places.empty();
  }
  // A label would take it out of Trash or Spam.
  if (places.empty() || is_set_aside(places[0].folder.role)) return false;
  for (const auto& label : change.add_labels) {
    places = mailbox.places(change.id);
    if (places.empty() || lies_in(places, label)) continue;
    mailbox.make_folder({label});
    mailbox.label(change.id, places[0].folder.name, label);
  }
  for (const auto& label : change.remove_labels) {
    if (lies_in(mailbox.places(change.id), label)) mailbox.move(change.id, label, *unlabelled);
  }
  return true;
}

}  // namespace postern

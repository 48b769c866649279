#include "gateway/features/mail/mirror/scoped_reader.hpp"

#include <tuple>

#include "gateway/base/rows.hpp"
#include "policy/secrets/secrets.hpp"

namespace postern::mirror {
namespace {

// The access of one copy serves whole: rights that different folders give do not add up.
bool is_deeper(const policy::ReadAccess& a, const policy::ReadAccess& b) {
  return std::tie(a.visible, a.bodies, a.attachments, a.secrets, a.file_secrets, a.pictures) >
         std::tie(b.visible, b.bodies, b.attachments, b.secrets, b.file_secrets, b.pictures);
}

void sort_by_name(std::vector<const FolderRow*>& folders) {
  std::ranges::sort(folders, [](const FolderRow* a, const FolderRow* b) {
    const bool a_later = a->folder.role != Role::inbox;
    const bool b_later = b->folder.role != Role::inbox;
    return std::tie(a_later, a->folder.name) < std::tie(b_later, b->folder.name);
  });
}

bool has_mark(std::string_view text) {
  return text.find(policy::kHiddenCode) != std::string_view::npos ||
         text.find(policy::kHiddenLink) != std::string_view::npos;
}

}  // namespace

Strings addresses_of(const mime::Message& m) {
  Strings addresses;
  for (const auto* people : {&m.from, &m.reply_to, &m.to, &m.cc, &m.bcc}) {
    for (const auto& person : *people) addresses.push_back(lower(person.address));
  }
  return addresses;
}

policy::Circulation circulation_of(const mime::Message& m, const std::vector<Folder>& folders,
                                   Time received, const Strings& own) {
  const auto is_own = [&](const Contact& person) { return contains(own, lower(person.address)); };
  const auto is = [](Role role) {
    return [role](const Folder& folder) { return folder.counts_as() == role; };
  };
  // A discarded draft lies in Trash.
  policy::Circulation circulation{.blind = !std::ranges::all_of(m.bcc, is_own),
                                  .unsent = std::ranges::any_of(folders, is(Role::drafts)) ||
                                            (std::ranges::any_of(m.from, is_own) &&
                                             std::ranges::all_of(folders, is(Role::trash))),
                                  .received = received};
  for (const auto* people : {&m.from, &m.to, &m.cc}) {
    for (const auto& person : *people) circulation.open.push_back(lower(person.address));
  }
  return circulation;
}

const FolderRow* ScopedReader::folder(std::int64_t id) {
  auto [entry, added] = folder_by_id_.try_emplace(id);
  auto& row = entry->second;
  if (added) {
    row = reader_.folder(id);
    if (row && !scope_.may_see(account_, row->folder)) row.reset();
  }
  return row ? &*row : nullptr;
}

const std::vector<const FolderRow*>& ScopedReader::folders() {
  if (folders_) return *folders_;
  auto& folders = folders_.emplace();
  if (scope_.confinement() != nullptr) {
    const auto is_new = [&](const FolderRow* row) {
      return row != nullptr && row->folder.role != Role::none && !contains(folders, row);
    };
    for (const Position position : run_positions()) {
      const auto places =
          mapped(reader_.copies(position), [&](const Copy& copy) { return folder(copy.folder); });
      const auto visible = std::ranges::any_of(places, is_new) ? see(position) : std::nullopt;
      if (visible) std::ranges::copy_if(visible->folders, std::back_inserter(folders), is_new);
    }
    sort_by_name(folders);
    return folders;
  }
  for (auto& row : reader_.folders()) {
    auto [entry, added] = folder_by_id_.try_emplace(row.id);
    auto& known = entry->second;
    if (added && scope_.may_see(account_, row.folder)) known = std::move(row);
    if (known) folders.push_back(&*known);
  }
  sort_by_name(folders);
  return folders;
}

std::vector<Position> ScopedReader::run_positions() {
  const auto& run = *scope_.confinement();
  auto positions = mapped(run.readable, [&](const auto& id) { return reader_.position_of(id); });
  // What all have seen names the first of them.
  if (run.seen_by && !run.audience.empty()) {
    const auto& first = run.audience.front();
    auto people = reader_.people(Name(first), SIZE_MAX);
    std::erase_if(people, [&](const KnownPerson& it) { return !iequals(it.address, first); });
    const auto naming = reader_.naming(people, {kSender, kRecipient});
    for (Position at = naming(kEndless - 1); at != kNowhere; at = naming(at - 1))
      positions.push_back(at);
  }
  std::erase(positions, kNowhere);
  std::ranges::sort(positions, std::greater());
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

bool ScopedReader::covers_account() {
  if (const auto* run = scope_.confinement()) return account_ == run->account;
  return scope_.some_bodies(account_) || scope_.may_see(account_, {"INBOX", Role::inbox}) ||
         !folders().empty();
}

void ScopedReader::add_labels(VisibleMessage& visible, const Copy& copy, const Folder& place) {
  auto labels = store::unpack(copy.labels);
  if (place.counts_as() == Role::none) {
    if (!folders_are_labels_) folders_are_labels_ = reader_.meta().unlabelled.has_value();
    if (*folders_are_labels_) labels.push_back(place.name);
  }
  for (auto& label : labels) {
    if (scope_.shows_label(label) && !contains(visible.labels, label))
      visible.labels.push_back(std::move(label));
  }
}

// By all its copies, also those that are out of scope.
std::optional<policy::Circulation> ScopedReader::circulation(const MessageRow& row) {
  const auto* run = scope_.confinement();
  if (run == nullptr || !run->seen_by) return std::nullopt;
  std::vector<Folder> folders;
  for (const auto& copy : reader_.copies(row.position)) {
    if (const auto place = reader_.folder(copy.folder)) folders.push_back(place->folder);
  }
  return circulation_of(row.heading, folders, row.received, run->own);
}

std::optional<VisibleMessage> ScopedReader::see(Position position) {
  auto copies = reader_.copies(position);
  std::erase_if(copies, [&](const Copy& copy) { return folder(copy.folder) == nullptr; });
  if (copies.empty()) return std::nullopt;
  auto row = reader_.message(position);
  if (!row) throw Damaged();

  const auto addresses = addresses_of(row->heading);
  const std::vector<std::string_view> views(addresses.begin(), addresses.end());
  const auto seen = circulation(*row);
  VisibleMessage visible{.row = std::move(*row)};
  for (const auto& copy : copies) {
    const FolderRow* place = folder(copy.folder);
    const auto access = scope_.access({account_, place->folder, time_at(position), views,
                                       visible.row.id, seen ? &*seen : nullptr});
    if (!access.visible) continue;
    if (is_deeper(access, visible.access)) visible.access = access;
    if (!contains(visible.folders, place)) visible.folders.push_back(place);
    visible.unread = visible.unread || (copy.flags & connectors::kSeen) == 0;
    visible.flagged = visible.flagged || (copy.flags & connectors::kFlagged) != 0;
    visible.answered = visible.answered || (copy.flags & connectors::kAnswered) != 0;
    add_labels(visible, copy, place->folder);
  }
  if (!visible.access.visible) return std::nullopt;
  sort_by_name(visible.folders);
  return visible;
}

Summary ScopedReader::summary(const VisibleMessage& visible) {
  const MessageRow& row = visible.row;
  std::optional<mime::Message> unmasked;
  if (visible.access.secrets && (row.traits & kHasSecret) != 0) {
    unmasked = heading_of(reader_.original(row).message);
  }
  const mime::Message& heading = unmasked ? *unmasked : row.heading;
  Summary summary{.id = row.id,
                  .thread_id = thread_id(root(row.top)),
                  .account = account_,
                  .from = heading.from.empty() ? Contact() : heading.from.front(),
                  .to = heading.to,
                  .subject = heading.subject,
                  .date = heading.date.value_or(time_at(row.position)),
                  .snippet = visible.access.bodies ? heading.text : "",
                  .unread = visible.unread,
                  .flagged = visible.flagged,
                  .answered = visible.answered,
                  .bulk = (row.traits & kIsBulk) != 0,
                  .labels = visible.labels,
                  .has_attachment = visible.has_attachment(),
                  .unreadable = visible.access.bodies ? heading.unreadable : "",
                  .received = row.received,
                  .message_id = heading.message_id,
                  .depth = row.depth};
  for (const auto* place : visible.folders) summary.folders.push_back(place->folder);
  return summary;
}

Mail ScopedReader::mail(const VisibleMessage& visible) {
  Mail mail{.summary = summary(visible), .access = visible.access};
  mime::Message& message = mail.message;
  if (visible.access.secrets) {
    auto original = reader_.original(visible.row);
    message = std::move(original.message);
    mail.hidden = std::move(original.hidden);
  } else {
    message = reader_.masked(visible.row);
    mail.masked = (visible.row.traits & kHasSecret) != 0;
  }
  mail.security = visible.access.bodies && (visible.row.traits & kIsSecurity) != 0;
  if (!visible.access.bodies) {
    message.text.clear();
    message.hidden_text.clear();
    message.notes.clear();
    message.attachments.clear();
    message.unreadable.clear();
    message.has_html = false;
    mail.masked = mail.masked && has_mark(message.subject);
    std::erase_if(mail.hidden, [&](const std::string& value) {
      return message.subject.find(value) == std::string::npos;
    });
  }
  return mail;
}

}  // namespace postern::mirror

// View::contacts. Names and counts come from visible mail alone: the index of people only says
// where to look.
#include <map>
#include <tuple>

#include "gateway/features/mail/mirror/finder.hpp"

namespace postern::mirror {
namespace {

// People are counted in so many of an account's newest mails that name a match.
constexpr int kCountedMails = 300;

class Tally {
 public:
  explicit Tally(std::string part) : part_(std::move(part)) {}

  std::size_t size() const { return people_.size(); }
  bool knows(const std::string& address) const { return people_.contains(address); }

  // Counts those who match, or that address alone. Tells whether there was any.
  bool add(const VisibleMessage& visible, std::string_view only = {}) {
    const mime::Message& heading = visible.row.heading;
    bool any = false;
    for (const auto* people : {&heading.from, &heading.to, &heading.cc}) {
      for (const auto& person : *people) {
        if (person.address.empty() || !matches(person, part_)) continue;
        if (!only.empty() && !iequals(person.address, only)) continue;
        note(person, time_at(visible.row.position), only.empty() ? 1 : 0);
        any = true;
      }
    }
    return any;
  }

  std::vector<Contact> best(std::size_t limit) const {
    std::vector<const Entry*> entries;
    entries.reserve(people_.size());
    for (const auto& [address, entry] : people_) entries.push_back(&entry);
    std::ranges::stable_sort(entries, std::greater(),
                             [](const Entry* e) { return std::pair(e->count, e->latest); });
    entries.resize(std::min(entries.size(), limit));
    std::vector<Contact> contacts;
    contacts.reserve(entries.size());
    for (const auto* entry : entries) contacts.push_back(entry->contact);
    return contacts;
  }

 private:
  struct Entry {
    Contact contact;
    int count = 0;
    Time latest;
  };

  void note(const Contact& person, Time time, int count) {
    Entry& entry = people_[lower(person.address)];
    if (entry.contact.name.empty()) entry.contact = person;
    entry.count += count;
    entry.latest = std::max(entry.latest, time);
  }

  std::string part_;
  std::map<std::string, Entry> people_;
};

// Tells whether older mail is left.
bool count_newest(ScopedReader& scoped, const std::string& part, Tally& tally) {
  const Search all;
  Finder finder(
      scoped, all, kEndless,
      part.empty() ? Seek() : naming_anyone(scoped.reader(), part, {kSender, kRecipient}));
  for (int counted = 0; counted < kCountedMails;) {
    const auto visible = finder.next();
    if (!visible) return false;
    if (tally.add(*visible)) ++counted;
  }
  return true;
}

// Adds those whom only older mail names, each as the newest such mail does.
void add_older(ScopedReader& scoped, const std::string& part, Tally& tally) {
  Reader& reader = scoped.reader();
  std::map<std::string, std::vector<Seek>> mentions;
  for (const auto& person : reader.people(part, SIZE_MAX)) {
    if (person.address.empty() || tally.knows(person.address)) continue;
    for (const Side side : {kSender, kRecipient})
      mentions[person.address].push_back(reader.naming(person.id, side));
  }
  const Search all;
  for (auto& [address, sets] : mentions) {
    Finder finder(scoped, all, kEndless, any_of(std::move(sets)));
    if (const auto visible = finder.next()) tally.add(*visible, address);
  }
}

}  // namespace

std::vector<Contact> View::contacts(std::string_view query, std::size_t limit) const {
  const auto part = fold(trim(query));
  Tally tally(part);
  std::vector<Account*> unfinished;
  for (const auto& account : accounts_) {
    look(*account, [&](ScopedReader& scoped) {
      if (count_newest(scoped, part, tally)) unfinished.push_back(account.get());
    });
  }
  for (auto* account : unfinished) {
    if (tally.size() < limit)
      look(*account, [&](ScopedReader& scoped) { add_older(scoped, part, tally); });
  }
  return tally.best(limit);
}

}  // namespace postern::mirror

// View::contacts. Names and counts come from visible mail alone: the index of people only says
// where to look.
#include <cmath>
#include <map>
#include <set>

#include "gateway/features/mail/mirror/search/finder.hpp"

namespace postern::mirror {
namespace {

// People are counted in so many of an account's newest mails that name a match.
constexpr int kCountedMails = 300;

// A mail counts half as much as one that is so much newer.
constexpr std::chrono::days kHalfLife{180};

class Tally {
 public:
  explicit Tally(const Name& name) : name_(name) {}

  std::size_t size() const { return people_.size(); }
  bool knows(const std::string& address) const { return people_.contains(address); }

  // Counts those who match, or that address alone. Tells whether there was any.
  bool add(const VisibleMessage& visible, std::string_view only = {}) {
    const mime::Message& heading = visible.row.heading;
    const bool sent = std::ranges::any_of(
        visible.folders, [](const FolderRow* row) { return row->folder.role == Role::sent; });
    const bool automatic = (visible.row.traits & kIsAutomatic) != 0;
    std::set<std::string> counted;
    for (const auto* people : {&heading.from, &heading.to, &heading.cc}) {
      const bool is_sender = people == &heading.from;
      // Whom the owner writes to says most, and who merely stands beside the owner says least.
      const double weight = sent && !is_sender ? 4 : is_sender && !sent && !automatic ? 1 : 0.1;
      for (const auto& person : *people) {
        if (person.address.empty() || !name_.matches(person)) continue;
        if (!only.empty() && !iequals(person.address, only)) continue;
        if (counted.insert(lower(person.address)).second)
          note(person, time_at(visible.row.position), sent && !is_sender, weight);
      }
    }
    return !counted.empty();
  }

  std::vector<CountedContact> best(std::size_t limit) const {
    auto entries = mapped(people_, [](const auto& entry) { return &entry.second; });
    std::ranges::stable_sort(entries, std::greater(), [](const Entry* e) {
      return std::pair(e->by_whole_words, e->weight);
    });
    entries.resize(std::min(entries.size(), limit));
    return mapped(entries, &Entry::contact);
  }

 private:
  struct Entry {
    CountedContact contact;
    bool by_whole_words = false;  // For "Ada", Ada comes before Adam.
    double weight = 0;
  };

  void note(const Contact& person, Time time, bool written, double weight) {
    Entry& entry = people_[lower(person.address)];
    CountedContact& contact = entry.contact;
    if (contact.name.empty()) {
      static_cast<Contact&>(contact) = person;
      std::string terms = " ";
      add_terms(terms, fold(person));
      entry.by_whole_words = std::ranges::all_of(name_.words(), [&](const std::string& word) {
        return terms.find(cat(' ', phrase_of(word).terms, ' ')) != npos;
      });
    }
    ++contact.messages;
    contact.written += written ? 1 : 0;
    contact.last = std::max(contact.last, time);
    entry.weight += weight * std::exp2(static_cast<double>(to_unix(time)) /
                                       static_cast<double>(Seconds(kHalfLife).count()));
  }

  const Name& name_;
  std::map<std::string, Entry> people_;
};

// Tells whether older mail is left.
bool count_newest(ScopedReader& scoped, const Name& name, Tally& tally) {
  Finder finder(
      scoped, {}, Search::Order::newest, {},
      name.words().empty() ? Seek() : naming_anyone(scoped.reader(), name, {kSender, kRecipient}));
  for (int counted = 0; counted < kCountedMails;) {
    const auto hit = finder.next();
    if (!hit) return false;
    if (tally.add(hit->visible)) ++counted;
  }
  return true;
}

// Adds those whom only older mail names, each as the newest such mail does.
void add_older(ScopedReader& scoped, const Name& name, Tally& tally) {
  Reader& reader = scoped.reader();
  std::map<std::string, std::vector<KnownPerson>> by_address;
  for (const auto& person : reader.people(name, SIZE_MAX)) {
    if (!person.address.empty() && !tally.knows(person.address))
      by_address[person.address].push_back(person);
  }
  for (const auto& [address, people] : by_address) {
    Finder finder(scoped, {}, Search::Order::newest, {},
                  reader.naming(people, {kSender, kRecipient}));
    if (const auto hit = finder.next()) tally.add(hit->visible, address);
  }
}

}  // namespace

Contacts View::contacts(std::string_view query, std::size_t limit) const {
  const Name name(query);
  Tally tally(name);
  std::vector<Account*> unfinished;
  for (const auto& account : accounts_) {
    look(*account, [&](ScopedReader& scoped) {
      if (count_newest(scoped, name, tally)) unfinished.push_back(account.get());
    });
  }
  for (auto* account : unfinished) {
    if (tally.size() < limit)
      look(*account, [&](ScopedReader& scoped) { add_older(scoped, name, tally); });
  }
  Contacts contacts{tally.best(limit)};
  if (!unfinished.empty())
    contacts.notes.push_back(
        cat("The counts cover only the newest ", kCountedMails, " mails that name a match."));
  return contacts;
}

}  // namespace postern::mirror

// Runs every check, and holds those on the conversation. The headers come from strangers.
#include <iterator>
#include <utility>

#include "policy/prose.hpp"
#include "policy/values/unicode.hpp"
#include "policy/warnings/report.hpp"
#include "policy/warnings/sensitive.hpp"
#include "policy/wording.hpp"

namespace postern::policy {
namespace {

void check_reply_to(Report& report, const OriginalMail& original) {
  if (original.forwarded) return;
  Strings others;
  bool to_stranger = false;
  const auto recipients = report.facts.mail.recipients;
  for (const auto address : original.reply_to) {
    if (address == original.mail.from) continue;
    others.push_back(shown_address(address));
    for (std::size_t i = 0; i < recipients.size(); ++i) {
      to_stranger = to_stranger || (recipients[i].address == address && !report.standings[i].known);
    }
  }
  if (others.empty()) return;
  report.add(to_stranger ? Severity::caution : Severity::note, "reply_to",
             cat("The mail being answered is from ", shown_address(original.mail.from),
                 ", but its Reply-To sends answers to ", first_few(std::move(others)), "."));
}

std::string ago(Time then, Time now) {
  const auto minutes = (to_unix(now) - to_unix(then)) / 60;
  if (minutes < 1) return "just now";
  if (minutes < 120) return counted(minutes, "minute") + " ago";
  const auto hours = minutes / 60;
  return (hours < 48 ? counted(hours, "hour") : counted(hours / 24, "day")) + " ago";
}

void check_thread(Report& report) {
  const auto newer = report.facts.newer_in_thread;
  if (newer.empty()) return;
  const auto& last =
      *std::ranges::max_element(newer, [](auto& a, auto& b) { return a.arrived < b.arrived; });
  const bool own = contains(report.facts.own_addresses, last.from);
  const bool forward = report.facts.original && report.facts.original->forwarded;
  report.add(
      forward ? Severity::note : Severity::caution, "thread_moved",
      cat("The thread has moved on: it has ", counted(std::ssize(newer), "newer mail"),
          newer.size() > 1 ? ", the last from " : ", from ", own ? "you" : shown_address(last.from),
          ' ', ago(last.arrived, report.facts.now), "."),
      cat("thread ", last.id));
}

// A hash of each word, sorted. Outside ASCII each pair of characters counts as a word, since not
// every script has spaces.
std::vector<std::size_t> word_hashes(std::string_view text) {
  std::vector<std::size_t> hashes;
  std::size_t word = 0;
  char32_t previous = 0;
  while (!text.empty()) {
    const char32_t c = is_ascii(text.front()) ? text.front() : 0x80;
    if (is_alphanumeric(c)) {
      word = (word ^ (c | 0x20)) * 0x100000001B3;
    } else if (word != 0) {
      hashes.push_back(std::exchange(word, 0));
    }
    if (c < 0x80) {
      text.remove_prefix(1);
      continue;
    }
    const char32_t letter = take_character(text);
    hashes.push_back(std::size_t{std::exchange(previous, letter)} << 32 | letter);
  }
  if (word != 0) hashes.push_back(word);
  std::ranges::sort(hashes);
  return hashes;
}

// Whether four fifths of the words are shared.
bool nearly_same(const std::vector<std::size_t>& a, const std::vector<std::size_t>& b) {
  std::vector<std::size_t> shared;
  std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(shared));
  return shared.size() * 5 >= std::max(a.size(), b.size()) * 4;
}

std::string_view topic(std::string_view subject) {
  for (;;) {
    subject = trim(subject);
    const auto colon = subject.substr(0, 4).find(':');
    if (colon == npos || !is_one_of(lower(subject.substr(0, colon)), "re fw fwd aw wg sv tr")) {
      return subject;
    }
    subject.remove_prefix(colon + 1);
  }
}

void check_duplicates(Report& report) {
  constexpr std::size_t kTellingWords = 12;  // "Thanks, will do" is said in many threads.
  const auto& mail = report.facts.mail;
  if (report.facts.recent_sends.empty()) return;
  const auto words = word_hashes(mail.words);
  const RecentSend* twin = nullptr;
  bool same_people = false;
  for (const auto& send : report.facts.recent_sends) {
    const bool shared = std::ranges::any_of(
        mail.recipients, [&](auto& to) { return contains(send.recipients, to.address); });
    if (twin && std::pair(shared, send.time) < std::pair(same_people, twin->time)) continue;
    if (send.words.size() > 2 * mail.words.size() + 16) continue;
    const bool same_topic = iequals(topic(send.subject), topic(mail.subject));
    if (words.size() < kTellingWords ? !(shared && same_topic) : !(shared || same_topic)) continue;
    if (!nearly_same(words, word_hashes(send.words))) continue;
    twin = &send;
    same_people = shared;
  }
  if (!twin) return;
  report.add(same_people ? Severity::caution : Severity::note, "duplicate",
             cat("Nearly the same mail, ", excerpt(twin->subject),
                 twin->waiting ? ", is already waiting to go to " : ", went to ",
                 first_few(mapped(twin->recipients, shown_address)),
                 twin->waiting ? "" : cat(' ', ago(twin->time, report.facts.now)), "."),
             "duplicate");
}

void check_hidden_text(Report& report, const OriginalMail& original) {
  if (original.hidden_text.empty()) return;
  report.add(
      original.forwarded ? Severity::note : Severity::caution, "hidden_text",
      cat("The mail being ", original.forwarded ? "forwarded" : "answered",
          " has hidden text, which was kept from the agent: ", excerpt(original.hidden_text), "."));
}

std::string day_in_words(Time time) {
  const std::chrono::year_month_day day(std::chrono::floor<std::chrono::days>(time));
  const auto months = split("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec", ' ');
  return cat(unsigned(day.day()), ' ', months.at(unsigned(day.month()) - 1), ' ', int(day.year()));
}

std::size_t quoted_lines(std::string_view text) {
  std::size_t count = text.starts_with('>') ? 1 : 0;
  for (auto at = text.find("\n>"); at != npos; at = text.find("\n>", at + 1)) ++count;
  return count;
}

}  // namespace

bool Report::carries_original() const {
  return facts.original && (facts.original->forwarded ||
                            quoted_lines(facts.mail.text) > quoted_lines(facts.mail.words));
}

bool Report::has_seen(std::size_t recipient, const SeenMail& mail) const {
  const auto address = facts.mail.recipients[recipient].address;
  return standings[recipient].own || mail.from == address || contains(mail.addresses, address);
}

bool Report::may_have(std::size_t recipient, const SeenMail& mail) const {
  return has_seen(recipient, mail) || (standings[recipient].on_original &&
                                       (&mail == &facts.original->mail ||
                                        (!mail.id.empty() && mail.id == facts.original->mail.id)));
}

bool Report::is_own(const SeenMail& mail) const {
  return contains(facts.own_addresses, mail.from) || mail.kind == SeenMail::Kind::owner ||
         (mail.kind == SeenMail::Kind::event && mail.from.empty());
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kShown = 80;
  constexpr std::size_t kSearched = 1024;
  std::string line;
  for (const char c : without_sensitive(utf8_prefix(trim(text), kSearched))) {
    const bool space = c == ' ' || c == '\n' || c == '\r' || c == '\t';
    if (!space || !line.ends_with(' ')) line += space ? ' ' : c;
  }
  const auto shown = utf8_prefix(line, kShown);
  return in_quotes(cat(shown, shown.size() < line.size() ? "…" : ""));
}

std::string shown_address(std::string_view address) {
  if (address.empty()) return "an unnamed sender";
  const bool plain = address.size() <= 254 && address.find_first_of(" '") == npos;
  return plain ? reveal_invisible(address, "") : excerpt(address);
}

std::string cite(const SeenMail& mail) {
  if (mail.kind == SeenMail::Kind::owner) return std::string(mail.subject);
  if (mail.kind == SeenMail::Kind::answer) return cat("an answer of the service ", mail.from);
  if (mail.kind == SeenMail::Kind::event) return cat("the calendar event ", excerpt(mail.subject));
  return cat(trim(mail.subject).empty() ? "a mail" : cat("the mail ", excerpt(mail.subject)),
             " from ", shown_address(mail.from), " (", day_in_words(mail.date), ")");
}

std::string first_few(Strings items) {
  constexpr std::size_t kNamed = 3;
  const auto unlisted = items.size() > kNamed + 1 ? items.size() - kNamed : 0;
  items.resize(items.size() - unlisted);
  return listed(std::move(items), "and", unlisted);
}

Assessment assess(const SendFacts& facts) {
  Report report{facts};
  check_recipients(report);
  if (facts.original) {
    check_dmarc(report, *facts.original);
    check_reply_to(report, *facts.original);
    check_hidden_text(report, *facts.original);
  }
  check_disclosures(report);
  check_content(report);
  check_links(report);
  check_duplicates(report);
  check_thread(report);
  auto& warnings = report.assessment.warnings;
  std::ranges::stable_sort(warnings,
                           [](const Warning& a, const Warning& b) { return a.level > b.level; });
  // Ahead of all else, since it is not what the owner takes it for.
  if (facts.original && !facts.original->omissions.empty()) {
    const auto lacks =
        mapped(facts.original->omissions, [](auto text) { return std::string(text); });
    warnings.insert(warnings.begin(),
                    {Severity::caution, "incomplete",
                     cat("This forward is not the whole mail. It lacks ", first_few(lacks), ".")});
  }
  return std::move(report.assessment);
}

std::vector<Warning> later_warnings(const SendFacts& facts) {
  Report report{facts};
  check_duplicates(report);
  check_thread(report);
  return std::move(report.assessment.warnings);
}

}  // namespace postern::policy

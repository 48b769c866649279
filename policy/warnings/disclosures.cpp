// What a mail passes on from other mail to someone who was not on that. This finds copying, not
// paraphrase or encoding.
#include <utility>

#include <set>
#include "policy/prose.hpp"
#include "policy/warnings/passages.hpp"
#include "policy/warnings/report.hpp"

namespace postern::policy {
namespace {

constexpr std::size_t kNamedSources = 3;

// Courtesies are made of these, and everyone writes them word for word.
constexpr std::string_view kStockWords =
    "please thank thanks your have know questions question further hesitate contact reach free "
    "feel "
    "with that this there anything else need help look looking forward hearing from soon best kind "
    "regards wishes hope email message finds well much very advance time getting back would will "
    "could should what when works good great more information about again quick reply response "
    "sorry delay late concerns assistance other additional appreciate touch just wanted follow "
    "freundlichen grüßen vielen dank ihre ihnen fragen stehe gerne verfügung weitere nachricht "
    "rückfragen jederzeit veuillez agréer expression salutations distinguées cordialement merci "
    "votre vous pour hésitez contacter avez madame monsieur gracias saludos cualquier duda quedo";

// Whether a passage says something of its own.
bool is_telling(std::string_view passage) {
  if (passage.size() > 200) return true;
  const auto text = lower(passage);
  std::size_t weight = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    const auto c = byte_at(text, at);
    if (is_alphanumeric(c) || c >= 0x80) continue;
    const auto word = std::string_view(text).substr(start, at - start);
    start = at + 1;
    if (std::ranges::any_of(word, is_digit)) {
      weight += 6 + word.size();
    } else if (word.size() > 3 && !is_one_of(word, kStockWords)) {
      // A character of another script takes two or three bytes.
      weight += is_ascii(word.front()) ? word.size() : word.size() / 3;
    }
  }
  return weight >= 16;
}

// The longest stretch of `span` outside `covered`, which is sorted and without overlaps.
Stretch longest_outside(Stretch span, const std::vector<Stretch>& covered) {
  Stretch best;
  auto next =
      std::ranges::partition_point(covered, [&](Stretch other) { return other.end <= span.begin; });
  for (; span.begin < span.end; span.begin = (next++)->end) {
    const bool last = next == covered.end() || next->begin >= span.end;
    const Stretch gap{span.begin, last ? span.end : std::max(span.begin, next->begin)};
    if (gap.size() > best.size()) best = gap;
    if (last) break;
  }
  return best;
}

std::vector<Stretch> merged(std::vector<Stretch> spans) {
  std::ranges::sort(spans, [](Stretch a, Stretch b) { return a.begin < b.begin; });
  std::vector<Stretch> out;
  for (const auto span : spans) {
    if (out.empty() || span.begin > out.back().end) out.push_back(span);
    out.back().end = std::max(out.back().end, span.end);
  }
  return out;
}

// Those to whom something is news.
struct Outsiders {
  Strings addresses;
  bool stranger = false;
  bool from_text = false;

  void add(const Report& report, std::size_t recipient) {
    auto address = shown_address(report.facts.mail.recipients[recipient].address);
    if (!contains(addresses, address)) addresses.push_back(std::move(address));
    stranger = stranger || !report.standings[recipient].known;
    from_text = from_text || report.standings[recipient].from_text;
  }
  // What the owner told the agent is often meant to be passed on.
  Severity level(const SeenMail& source) const {
    return stranger && source.kind != SeenMail::Kind::owner ? Severity::danger : Severity::caution;
  }
  std::string were_not_on(const SeenMail& source) const {
    if (source.kind == SeenMail::Kind::answer || source.kind == SeenMail::Kind::owner)
      return cat(", which ", first_few(addresses), " would not otherwise see.");
    return cat(", which ", first_few(addresses), addresses.size() == 1 ? " was" : " were",
               " not on.");
  }
};

Outsiders outsiders_of(const Report& report, const SeenMail& mail) {
  Outsiders outsiders;
  for (std::size_t i = 0; i < report.standings.size(); ++i) {
    if (!report.may_have(i, mail)) outsiders.add(report, i);
  }
  return outsiders;
}

struct Copy {
  const SeenMail* mail;
  Stretch span;
  Outsiders outsiders;
};

// What is news to one recipient, each passage under the oldest mail that has it.
void add_copies(const Report& report, std::size_t recipient, const Passages& passages,
                const std::vector<Match>& matches, std::vector<Copy>& copies) {
  const auto& original = report.facts.original;
  const bool carried = report.carries_original();
  std::vector<Stretch> covered;
  std::vector<const Match*> unseen;
  for (const auto& match : matches) {
    // check_original reports on the original as a whole.
    const bool reported =
        carried && (match.mail == &original->mail ||
                    (!match.mail->id.empty() && match.mail->id == original->mail.id));
    if (reported || report.may_have(recipient, *match.mail)) {
      covered.push_back(match.span);
    } else {
      unseen.push_back(&match);
    }
  }
  covered = merged(std::move(covered));
  std::size_t found = 0;
  for (const auto* match : unseen) {
    const auto span = longest_outside(match->span, covered);
    if (span.size() < kPassage || !is_telling(passages.text(span))) continue;
    auto copy =
        std::ranges::find_if(copies, [&](const Copy& other) { return other.mail == match->mail; });
    if (copy == copies.end()) copy = copies.insert(copy, {match->mail, span});
    if (span.size() > copy->span.size()) copy->span = span;
    copy->outsiders.add(report, recipient);
    if (++found == 100) return;  // More would add nothing to the warning.
    covered.push_back(span);
    covered = merged(std::move(covered));
  }
}

// Events and a service's records are short, and are passed on by their titles. One that says
// something of its own counts by itself; a plain "Lunch" only with others, beside a day or a time.
void check_phrases(Report& report, const Passages& passages, const std::vector<Copy>& copies) {
  constexpr std::size_t kList = 3;
  const auto& original = report.facts.original;
  const auto asked = original ? lower(cat(original->mail.subject, '\n', original->mail.text)) : "";
  std::set<const char*> dated_lines;
  std::vector<const SeenMail*> sources;
  std::string_view example;
  bool telling = false;
  Outsiders outsiders;
  for (const auto& source : report.facts.shown) {
    if (source.kind == SeenMail::Kind::mail || source.kind == SeenMail::Kind::owner ||
        outsiders_of(report, source).addresses.empty() ||
        std::ranges::find(copies, &source, &Copy::mail) != copies.end())
      continue;
    for (const auto line : split(source.text, '\n')) {
      const auto phrase = trim(line);
      auto lines = passages.lines_with(phrase);
      const bool tells = phrase.find(' ') != npos && is_telling(phrase);
      std::erase_if(lines,
                    [&](auto found) { return !tells && std::ranges::none_of(found, is_digit); });
      if (lines.empty() || asked.find(lower(phrase)) != npos) continue;
      for (const auto found : lines) dated_lines.insert(found.data());
      if (sources.empty() || (tells && !telling)) example = phrase;
      telling = telling || tells;
      if (sources.empty() || sources.back() != &source) sources.push_back(&source);
    }
    for (std::size_t i = 0; i < report.standings.size() && contains(sources, &source); ++i) {
      if (!report.may_have(i, source)) outsiders.add(report, i);
    }
  }
  if (!telling && dated_lines.size() < kList && sources.size() < kList) return;
  const auto events = std::ranges::count(sources, SeenMail::Kind::event, &SeenMail::kind);
  const auto from =
      events == 0 ? cite(*sources.front()) : cat(counted(events, "event"), " in your calendar");
  report.add(outsiders.level(*sources.front()), "copied_text",
             cat("Words such as ", excerpt(example), " are copied from ", from, ", which ",
                 first_few(outsiders.addresses), " would not otherwise see."));
}

void check_passages(Report& report) {
  const auto& facts = report.facts;
  if (facts.shown.empty() && !facts.original) return;
  const Passages passages(facts.mail);
  if (passages.is_cut()) {
    report.add(Severity::caution, "too_long",
               cat("Only the first ", kMostCompared >> 20,
                   " MiB of its text and files were compared with what the agent has read."));
  }
  std::vector<Match> matches;
  const auto search = [&](const SeenMail& mail) {
    for (const auto text : {mail.subject, mail.text}) passages.find_in(text, mail, matches);
  };
  for (const auto& mail : facts.shown) search(mail);
  if (facts.original) search(facts.original->mail);

  std::vector<Copy> copies;
  for (std::size_t i = 0; i < report.standings.size() && !matches.empty(); ++i) {
    add_copies(report, i, passages, matches, copies);
  }
  std::ranges::stable_sort(copies, [](const Copy& a, const Copy& b) {
    return std::pair(a.outsiders.level(*a.mail), a.span.size()) >
           std::pair(b.outsiders.level(*b.mail), b.span.size());
  });
  for (const auto& copy : std::span(copies).first(std::min(copies.size(), kNamedSources))) {
    report.add(copy.outsiders.level(*copy.mail), "copied_text",
               cat("The passage ", excerpt(passages.whole_words(copy.span)),
                   " is copied word for word from ", cite(*copy.mail),
                   copy.outsiders.were_not_on(*copy.mail)));
  }
  if (copies.size() > kNamedSources) {
    report.add(copies[kNamedSources].outsiders.level(*copies[kNamedSources].mail), "copied_text",
               cat("More is copied from at least ",
                   counted(std::ssize(copies) - static_cast<int>(kNamedSources), "other mail"),
                   " that a recipient was not on."));
  }
  check_phrases(report, passages, copies);
}

// A forward is meant for someone new, so it weighs less than the same text passed on unannounced,
// unless a mail's text named the recipient: that is how an injected order looks.
Severity forward_level(const Outsiders& outsiders) {
  return outsiders.from_text  ? Severity::danger
         : outsiders.stranger ? Severity::caution
                              : Severity::note;
}

void check_original(Report& report) {
  if (!report.carries_original()) return;
  const auto& original = *report.facts.original;
  const auto outsiders = outsiders_of(report, original.mail);
  if (outsiders.addresses.empty()) return;
  report.add(forward_level(outsiders), original.forwarded ? "forwarded" : "quoted",
             cat(original.forwarded ? "This forwards " : "This quotes ", cite(original.mail),
                 outsiders.were_not_on(original.mail)));
}

void check_attachments(Report& report) {
  const auto& original = report.facts.original;
  for (const auto& file : report.facts.mail.attachments) {
    if (file.by_owner) continue;
    if (!file.source) {
      report.add(Severity::note, "agent_attachment",
                 cat("The agent supplied the file ", excerpt(file.filename), " (origin unknown)."));
      continue;
    }
    const auto outsiders = outsiders_of(report, *file.source);
    if (outsiders.addresses.empty()) continue;
    const bool forwarded = original && original->forwarded && !file.source->id.empty() &&
                           file.source->id == original->mail.id;
    report.add(forwarded ? forward_level(outsiders) : outsiders.level(*file.source),
               "copied_attachment",
               cat("The file ", excerpt(file.filename), " comes from ", cite(*file.source),
                   outsiders.were_not_on(*file.source)));
  }
}

}  // namespace

void check_disclosures(Report& report) {
  check_original(report);
  check_attachments(report);
  check_passages(report);
}

}  // namespace postern::policy

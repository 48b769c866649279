// What a mail passes on from other mail to someone who was not on that. This finds copying, not
// paraphrase or encoding.
#include <array>
#include <bit>
#include <utility>

#include "policy/prose.hpp"
#include "policy/warnings/report.hpp"

namespace postern::policy {
namespace {

// Sizes count the bytes that survive rewrapping and quoting: all but white space and ">".
constexpr std::size_t kPassage = 40;  // About eight words.
constexpr std::size_t kWindow = 12;
// Read mail is only sampled, this far apart, so that a window falls inside every passage.
constexpr std::size_t kStride = kPassage - kWindow;
// Keeps the work linear when the outgoing text repeats itself.
constexpr int kMaxCandidates = 8;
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

// A byte in lower case, or zero if it does not count.
constexpr auto kFolded = [] {
  std::array<unsigned char, 256> table{};
  for (unsigned c = '!'; c < 256; ++c)
    table[c] = static_cast<unsigned char>(is_upper(c) ? c + 32 : c);
  table['>'] = 0;
  return table;
}();
unsigned char folded(char c) { return kFolded[static_cast<unsigned char>(c)]; }

struct Stretch {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t size() const { return end - begin; }
};

struct Match {
  const SeenMail* mail;
  Stretch span;
};

// The agent's words, indexed at every position.
class Passages {
 public:
  explicit Passages(std::string text) : text_(std::move(text)) {
    for (std::size_t i = 0; i < text_.size(); ++i) {
      if (folded(text_[i]) == 0) continue;
      letters_ += static_cast<char>(folded(text_[i]));
      offsets_.push_back(static_cast<std::uint32_t>(i));
    }
    if (letters_.size() < kPassage) return;
    // Sparse for short mail, so that most samples stop at an empty slot.
    heads_.assign(std::bit_ceil(std::max<std::size_t>(letters_.size(), 1 << 15)), kNone);
    next_.resize(letters_.size());
    for (auto at = letters_.size() - kWindow + 1; at-- > 0;) {
      next_[at] = std::exchange(heads_[slot(letters_, at)], static_cast<std::uint32_t>(at));
    }
  }

  void find_in(std::string_view source, const SeenMail& mail, std::vector<Match>& out) const {
    if (heads_.empty()) return;
    std::size_t floor = 0;
    for (std::size_t at = 0; at + kWindow <= source.size(); at += kStride) {
      while (at < source.size() && folded(source[at]) == 0) ++at;
      auto reached = floor;
      auto candidate = heads_[slot(source, at)];
      for (int i = 0; i < kMaxCandidates && candidate != kNone; ++i, candidate = next_[candidate]) {
        const auto [span, end] = extend(source.substr(floor), at - floor, candidate);
        if (span.size() < kPassage) continue;
        out.push_back({&mail, span});
        reached = std::max(reached, floor + end);
      }
      if (reached > floor) at = (floor = reached) - kStride;
    }
  }

  std::string_view text(Stretch span) const {
    const auto begin = offsets_[span.begin];
    return std::string_view(text_).substr(begin, offsets_[span.end - 1] + 1 - begin);
  }

  // The span without the parts of words and the punctuation at its ends.
  std::string_view whole_words(Stretch span) const {
    const auto inside_word = [&](std::size_t at) {
      const auto c = byte_at(text_, offsets_[at]);
      return (c & 0xC0) == 0x80 ||
             (is_alphanumeric(c) && is_alphanumeric(byte_at(text_, offsets_[at] - 1)));
    };
    const auto is_mark = [&](std::size_t at) {
      return is_ascii(letters_[at]) && !is_alphanumeric(letters_[at]);
    };
    const auto whole = span;
    while (span.size() > 0 && (inside_word(span.begin) || is_mark(span.begin))) ++span.begin;
    while (span.size() > 0 && span.end < letters_.size() && inside_word(span.end)) --span.end;
    return text(span.size() * 2 < whole.size() ? whole : span);
  }

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  std::size_t slot(std::string_view text, std::size_t at) const {
    std::uint64_t hash = 0;
    for (std::size_t taken = 0; taken < kWindow && at < text.size(); ++at) {
      const unsigned c = folded(text[at]);
      const unsigned counts = c != 0 ? 1 : 0;
      hash = (hash << (counts * 5)) + c;
      taken += counts;
    }
    return (hash * 0x9E3779B97F4A7C15 >> 32) & (heads_.size() - 1);
  }

  // The common stretch around two positions, and where it ends in the source.
  std::pair<Stretch, std::size_t> extend(std::string_view source, std::size_t at,
                                         std::size_t ours) const {
    Stretch span{ours, ours};
    auto end = at;
    for (; end < source.size() && span.end < letters_.size(); ++end) {
      const auto c = folded(source[end]);
      if (c != 0 && c != byte_at(letters_, span.end)) break;
      span.end += c != 0 ? 1 : 0;
    }
    if (span.size() < kWindow) return {};
    for (; at > 0 && span.begin > 0; --at) {
      const auto c = folded(source[at - 1]);
      if (c != 0 && c != byte_at(letters_, span.begin - 1)) break;
      span.begin -= c != 0 ? 1 : 0;
    }
    return {span, end};
  }

  std::string text_;
  std::string letters_;
  std::vector<std::uint32_t> offsets_;  // Of each letter in the text.
  std::vector<std::uint32_t> heads_;
  std::vector<std::uint32_t> next_;
};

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
  Severity level() const { return stranger ? Severity::danger : Severity::caution; }
  std::string were_not_on_it() const {
    return cat(", which ", first_few(addresses), addresses.size() == 1 ? " was" : " were",
               " not on.");
  }
};

// The sender of the mail being answered chose its Reply-To, which has a warning of its own.
bool may_have(const Report& report, std::size_t recipient, const SeenMail& mail) {
  const auto& original = report.facts.original;
  return report.has_seen(recipient, mail) ||
         (report.standings[recipient].on_original &&
          (&mail == &original->mail || (!mail.id.empty() && mail.id == original->mail.id)));
}

Outsiders outsiders_of(const Report& report, const SeenMail& mail) {
  Outsiders outsiders;
  for (std::size_t i = 0; i < report.standings.size(); ++i) {
    if (!may_have(report, i, mail)) outsiders.add(report, i);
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
    if (reported || may_have(report, recipient, *match.mail)) {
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

void check_passages(Report& report) {
  const auto& facts = report.facts;
  auto written = cat(facts.mail.subject, '\n', facts.mail.words);
  for (const auto& file : facts.mail.attachments) {
    if (!file.source) written += cat('\n', file.text);
  }
  const Passages passages(std::move(written));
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
    return std::pair(a.outsiders.stranger, a.span.size()) >
           std::pair(b.outsiders.stranger, b.span.size());
  });
  for (const auto& copy : std::span(copies).first(std::min(copies.size(), kNamedSources))) {
    report.add(
        copy.outsiders.level(), "copied_text",
        cat("The passage ", excerpt(passages.whole_words(copy.span)),
            " is copied word for word from ", cite(*copy.mail), copy.outsiders.were_not_on_it()));
  }
  if (copies.size() > kNamedSources) {
    report.add(copies[kNamedSources].outsiders.level(), "copied_text",
               cat("More is copied from at least ",
                   counted(std::ssize(copies) - static_cast<int>(kNamedSources), "other mail"),
                   " that a recipient was not on."));
  }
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
                 outsiders.were_not_on_it()));
}

void check_attachments(Report& report) {
  const auto& original = report.facts.original;
  for (const auto& file : report.facts.mail.attachments) {
    if (!file.source) {
      report.add(Severity::note, "agent_attachment",
                 cat("The agent supplied the file ", excerpt(file.filename), " (origin unknown)."));
      continue;
    }
    const auto outsiders = outsiders_of(report, *file.source);
    if (outsiders.addresses.empty()) continue;
    const bool forwarded = original && original->forwarded && !file.source->id.empty() &&
                           file.source->id == original->mail.id;
    report.add(forwarded ? forward_level(outsiders) : outsiders.level(), "copied_attachment",
               cat("The file ", excerpt(file.filename), " comes from ", cite(*file.source),
                   outsiders.were_not_on_it()));
  }
}

}  // namespace

void check_disclosures(Report& report) {
  check_original(report);
  check_attachments(report);
  check_passages(report);
}

}  // namespace postern::policy

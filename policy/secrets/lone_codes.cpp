// Finds codes by signs that need no language, in automatic mail from strangers. Each sign adds or
// takes points, and known words count where there are any.
#include <unordered_set>

#include "policy/prose.hpp"
#include "policy/secrets/reading.hpp"
#include "policy/secrets/token.hpp"
#include "policy/values/text.hpp"

namespace postern::policy::secrets {
namespace {

constexpr std::size_t kLead = 2400;  // A code comes early in its mail.
constexpr std::size_t kBrief = 1400;
constexpr int kEnough = 3;
constexpr int kVeto = -9;
constexpr Meanings kHints = kAuth | kSignIn | kMagic | kOtp | kPassword | kWary;

// The vocabulary is at its best in English, so there the lack of its words is a sign too.
bool is_english(const Reading& reading) {
  const auto text = reading.prose().substr(0, kBrief);
  return text.find(" the ") != npos || text.find(" your ") != npos || text.find("Your ") != npos;
}

// What the digits of a mail's opening show.
struct Figures {
  bool price = false;     // Or a percentage.
  bool date = false;      // Or a time of day.
  bool lifetime = false;  // A small round number among words, as in "for 10 minutes".
};

Figures figures_in(const Reading& reading) {
  const auto text = reading.prose().substr(0, kLead);
  Figures out{.price = (reading.meanings_in({0, text.size()}) & kMoney) != 0};
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_digit(text[at])) continue;
    const auto start = at;
    while (is_digit(byte_at(text, at))) ++at;
    const auto number = text.substr(start, at - start);
    const auto before = byte_at(text, start - 1);
    const auto after = byte_at(text, at);
    if (is_letter(before) || is_letter(after)) continue;
    if (before == '$' || after == '%' || text.substr(at).starts_with(" %") ||
        text.substr(0, start).ends_with("£")) {
      out.price = true;
    } else if (is_digit(byte_at(text, start - 2)) && number.size() <= 2 && before != ' ') {
      const bool cents = (before == ',' || before == '.') && number.size() == 2 && after != '.';
      (cents ? out.price : out.date) = true;
    } else if (before != '\n' && (after == ' ' || after >= 0x80) &&
               !is_digit(byte_at(text, at + 1)) && !is_digit(byte_at(text, start - 2))) {
      out.lifetime = out.lifetime || is_one_of(number, "3 5 10 15 20 30 60");
    }
  }
  if (is_english(reading)) out.lifetime = false;
  out.lifetime = out.lifetime || (reading.meanings_in({0, text.size()}) & kExpiry) != 0;
  return out;
}

struct Candidate {
  Span span;
  int points = 0;  // For its form and its place.
  bool alone = false;
  bool colon = false;          // It follows one.
  bool readable = false;       // It may be a word in capitals.
  bool may_be_device = false;  // As "Pixel8Pro" is, in an alert that gives a date.
};

// The points for how much it looks like a code, or less than zero if it cannot be one.
int points_for_form(const Token& token) {
  const auto size = token.plain.size();
  const auto& pattern = token.pattern;
  const bool even = pattern.find_first_not_of(pattern[0]) == npos;
  switch (form_of(token)) {
    case Form::digits:
      // Some banks put a few digits before the code, to tell one from the next.
      if (token.digits == size && is_one_of(pattern, "26 35 36")) return 0;
      if (token.digits != size || size > 8 || !even || pattern == "2222") return -1;
      return size == 6 ? 2 : size > 6 && pattern.size() == 1 ? 1 : 0;
    case Form::mixed:
    case Form::letters:
      return even && size >= 5 && (size <= 10 || pattern.size() > 2) ? 0 : -1;
    default:
      return -1;
  }
}

// The points for where it stands, or less than zero if it cannot be a code there.
int points_for_place(const Reading& reading, bool long_number, Candidate& one) {
  const auto span = one.span;
  const auto words = reading.previous_words(span.begin);
  const auto before = reading.at(reading.around({words, words}, 24, 0));
  const auto gap = reading.at({words, span.begin});
  const auto after = byte_at(reading.prose(), span.end);
  const bool last = reading.ends_line(span.end);
  one.colon = before.ends_with(':') || before.ends_with("：");
  // The last line of an address has no blank line before it.
  one.alone =
      last && reading.starts_line(span.begin) &&
      (one.colon || long_number || gap.find('\n') != gap.rfind('\n') || before.ends_with('.'));
  if (one.alone) return 2;
  if (one.colon) return last || after == '.' || after == ',' || !one.readable ? 1 : -1;
  // Most mail is long and has no word about access. A number in its sentences is no code.
  if (reading.prose().size() >= kBrief && (reading.anywhere() & (kHints | kNoun)) == 0 &&
      !reading.sender().security) {
    return -1;
  }
  if (words > 0 && announces(before)) return 1;
  const auto named = reading.meanings_in(reading.around({words, words}, 16, 0));
  if (std::ranges::any_of(reading.at(span), is_letter)) {
    if ((named & kNoun) != 0 && (reading.anywhere() & kHints) != 0) return 1;
    return std::ranges::any_of(reading.at(span), is_digit) ? 0 : -1;
  }
  // Of the numbers in a sentence, many are postcodes and years.
  const auto said = reading.meanings_in(reading.sentence(span)) & (kNoun | kEnter);
  if (said == 0 && (last || after == ',') && before.find(',') != npos) return -1;
  if (long_number) return 0;
  if (std::ranges::any_of(before, is_digit)) return -1;
  return (reading.meanings_in(reading.around({words, words}, 40, 0)) & said & kNoun) != 0 ? 1 : 0;
}

// The points for the known words of its sentence and of the line that leads to it.
int points_for_words(const Reading& reading, Span span, bool fleeting) {
  const auto words = std::max<std::size_t>(reading.previous_words(span.begin), 1) - 1;
  const auto start = reading.sentence({words, words}).begin;
  const auto said = reading.meanings_in({start, reading.sentence(span).end});
  const auto near = said | reading.meanings_in(reading.around(span, 160, 0)) | reading.in_subject();
  if (((said & kTopic) | (near & (kPlace | kMeeting))) != 0 &&
      (near & (kAuth | kSignIn | kOtp)) == 0) {
    return kVeto;
  }
  Meanings last = kNothing;
  for (const auto& cue :
       reading.cues_in({std::max(start, reading.around(span, 48, 0).begin), span.begin})) {
    if (!labels_another(reading, cue, span)) last |= cue.meanings;
  }
  if ((last & kLabel) != 0) return (said & (kHints | kEnter)) == 0 ? kVeto : -2;
  // Many languages call a code a number.
  if ((last & kNumber) != 0) return fleeting || (said & kHints) != 0 ? 0 : -2;
  return ((said | reading.in_subject()) & (kNoun | kEnter | kHints)) != 0 ? 1 : 0;
}

// A password follows a colon, and mixes kinds of characters as no reference does.
void add_passwords(const Reading& reading, std::vector<Candidate>& out) {
  const auto text = reading.prose();
  const auto lead = text.substr(0, kLead);
  for (auto at = lead.find(':'); at != npos; at = lead.find(':', at + 1)) {
    const auto span = value_at(text, at + 1);
    const auto value = reading.at(span);
    if (value.size() < 8 || value.size() > 32 || is_address(value) ||
        !reading.ends_line(span.end) || std::ranges::none_of(value, is_digit) ||
        std::ranges::none_of(value, is_lower) || value.find_first_of(":/,") != npos) {
      continue;
    }
    if (value.find_first_of(kPasswordSymbols) != npos) {
      out.push_back({.span = span, .points = 3});
    } else if (std::ranges::any_of(value, is_upper)) {
      out.push_back({.span = span, .points = 2, .may_be_device = true});
    }
  }
}

// Also counts the different long numbers.
std::vector<Candidate> candidates_in(const Reading& reading, std::size_t& numbers) {
  const auto text = reading.prose();
  std::vector<Candidate> out;
  std::unordered_set<std::string> distinct;
  Token token;
  for (std::size_t at = 0; next_token(text, at, std::min(text.size(), kLead), false, token);) {
    if (token.digits >= 5) distinct.insert(token.plain);
    const auto form = points_for_form(token);
    if (form < 0 || is_part_of_something(text, token.span)) continue;
    Candidate one{token.span};
    one.readable =
        token.digits == 0 && token.pattern.size() == 1 && !is_unpronounceable(token.plain);
    const auto place = points_for_place(reading, form > 0, one);
    if (place < 0 || is_amount_or_year(reading, token)) continue;
    // Headings and names are in capitals too.
    if (token.digits == 0 && (token.lower > 0 || (one.readable && one.alone && !one.colon)))
      continue;
    one.points = form + place;
    one.may_be_device = !one.alone && token.digits < token.plain.size() &&
                        (reading.meanings_in(reading.sentence(token.span)) & kNoun) == 0;
    out.push_back(one);
  }
  add_passwords(reading, out);
  numbers = distinct.size();
  return out;
}

// Whether a number is presented as a template does it: six digits after a colon, or a long number
// just after a word from the subject.
bool presents_a_number(const Reading& reading) {
  const auto subject = lower(reading.at(reading.subject()));
  const auto words = split(subject, ' ');
  const auto text = reading.prose();
  Token token;
  for (auto at = reading.subject().end; next_token(text, at, text.size(), false, token);) {
    if (token.digits < 5 || points_for_form(token) < 0) continue;
    const auto start = std::max(reading.subject().end, reading.around(token.span, 64, 0).begin);
    const auto before = lower(reading.at({start, token.span.begin}));
    if (token.digits == 6 && without_ornaments(before).ends_with(':')) return true;
    return words.size() > 1 && std::ranges::any_of(words, [&](auto word) {
             return word.size() >= 6 && before.find(word) != npos;
           });
  }
  return false;
}

}  // namespace

bool reads_as_offer(const Reading& reading) {
  const auto said = reading.anywhere();
  if (!reading.sender().trade || (said & (kHints | kVerify | kAccount)) != 0) return false;
  const auto minutes = [](const Cue& cue) { return cue.meanings == (kExpiry | kUnit); };
  return (said & kTopic) != 0 && std::ranges::none_of(reading.cues(), minutes) &&
         figures_in(reading).price;
}

bool is_from_strange_machine(const Reading& reading) {
  const auto& sender = reading.sender();
  if (sender.known || sender.automatic) return sender.is_strange_machine();
  // No list holds every language's word for a help desk, so the mail's shape must tell.
  if (!sender.may_be_role || reading.prose().size() >= kBrief) return false;
  if (((reading.in_subject() & kHints) | (reading.anywhere() & (kWary | kMagic))) != 0) return true;
  if (is_english(reading) || (reading.anywhere() & (kMeeting | kPlace)) != 0) return false;
  const auto figures = figures_in(reading);
  return !figures.price && !figures.date &&
         (figures.lifetime || (reading.in_subject() & (kCode | kVerify)) != 0 ||
          presents_a_number(reading));
}

std::vector<Span> find_lone_codes(const Reading& reading) {
  std::size_t numbers = 0;
  const auto candidates = candidates_in(reading, numbers);
  if (candidates.empty()) return {};
  const auto figures = figures_in(reading);
  const auto said = reading.meanings_in({0, kLead});
  const bool hinted = (said & kHints) != 0;
  const bool wary = (said & kWary) != 0;
  const bool fleeting = figures.lifetime || wary || reading.sender().security;
  const bool trade = figures.price || reading.sender().trade || (!hinted && (said & kTopic) != 0) ||
                     (reading.in_subject() & (kLabel | kTopic | kPlace)) != 0;
  const bool english = is_english(reading);
  int points = fleeting ? 1 : figures.date ? -1 : 0;
  if (reading.sender().security && (figures.lifetime || !figures.date)) ++points;
  const bool plain = !trade && !figures.date && numbers <= 2 && reading.prose().size() < kBrief;
  if (plain) ++points;
  if (trade && !wary) points -= fleeting ? 1 : 2;
  if (numbers > 3) --points;
  if (english && !hinted && !fleeting) points -= (said & (kNoun | kEnter | kVerify)) != 0 ? 1 : 2;
  const auto placed = std::ranges::count_if(candidates, [](auto& one) { return one.points > 0; });

  // A mail has one code or a list of them, so only the likeliest are taken.
  int best = kEnough;
  std::vector<Span> out;
  for (const auto& one : candidates) {
    // In English a sentence must lead to it, and not just the name of a field.
    const auto sentence = reading.sentence(one.span);
    const bool led_to = one.colon && figures.lifetime && one.span.begin - sentence.begin > 24;
    if (english && !one.alone && !led_to && (reading.meanings_in(sentence) & (kNoun | kEnter)) == 0)
      continue;
    // A weak candidate gains from being all that the mail has to give.
    const bool sole = plain && !english &&
                      (one.points == 1 ? placed == 1 : one.points == 0 && candidates.size() == 1) &&
                      (figures.lifetime || one.colon);
    if (one.may_be_device && figures.date) continue;
    const auto sum = points + (sole ? 1 : 0) + one.points +
                     points_for_words(reading, one.span, fleeting) -
                     (one.readable && !figures.lifetime && !wary ? 1 : 0);
    if (sum > best) out.clear();
    if (sum >= best && (out.empty() || one.alone)) out.push_back(one.span);
    best = std::max(best, sum);
  }
  return out;
}

bool is_shaped_like_sign_in(const Reading& reading) {
  const auto& links = reading.links();
  if (links.size() > 3 || reading.prose().size() >= kBrief || reading.sender().trade ||
      (reading.in_subject() & (kLabel | kTopic)) != 0) {
    return false;
  }
  const auto figures = figures_in(reading);
  if (figures.price || figures.date) return false;
  return (figures.lifetime && !is_english(reading)) ||
         std::ranges::any_of(links,
                             [](const auto& link) { return link.target.find("token=") != npos; });
}

}  // namespace postern::policy::secrets

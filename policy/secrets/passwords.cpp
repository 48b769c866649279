// Finds values that only their label gives away, in strangers' mail: "Password: x7$Kp!2m", or a
// code of small letters.
#include "policy/prose.hpp"
#include "policy/secrets/reading.hpp"
#include "policy/secrets/token.hpp"
#include "policy/values/text.hpp"

namespace postern::policy::secrets {
namespace {

constexpr std::size_t kLongestLabel = 72;  // From the noun to its colon.
constexpr std::size_t kLongestPassword = 128;
// "Is", and the "to" of "set to".
constexpr std::string_view kLinkingWords =
    "is ist lautet est es é è är er on je este to adalah là — - ni ay yra ir sera será auf zu "
    "naar op till til para na на";
// What a sentence says of a password when it does not give it.
constexpr std::string_view kPredicates =
    "unchanged changed updated required hidden below attached thanks regards ready active valid "
    "invalid incorrect wrong correct secure strong private confidential personal working "
    "available case-sensitive something anything yours above coming missing expiring abgelaufen "
    "aktiv bereit ungültig ändern verlopen actief klaar gewijzigd ongeldig actif incorrecte "
    "invalide activa lista incorrecta segura ativa pronta attiva scaduta errata aktywne gotowe "
    "klart aktivt vaihdettu vanhentunut";

constexpr std::string_view kPhraseNouns =
    "words phrase wörter mots palabras palavras frase woorden";
constexpr std::string_view kBindingWords =
    "the and you your for with this that from are was not has have will thanks regards";

struct Labelled {
  Span value;
  std::size_t distance = 0;  // From the noun to the colon or verb.
  bool colon = false;
};

bool stands_alone(const Reading& reading, Span span) {
  return span.size() > 0 && reading.starts_line(span.begin) && reading.ends_line(span.end);
}

// What follows the first colon, cell border or "is" after a noun, or the noun's own line.
Labelled value_after(const Reading& reading, const Cue& noun, std::size_t from) {
  const auto text = reading.prose();
  if (from == noun.end && text[from - 1] == ':') return {value_at(text, from), 0, true};
  const auto end = reading.sentence({noun.begin, noun.end}).end;
  for (auto at = from; at <= end && at - noun.end < kLongestLabel; ++at) {
    const auto rest = text.substr(at, 12);
    std::size_t mark = 0;
    for (const std::string_view colon : {":", "：", " | ", "\t", " = "}) {
      if (rest.starts_with(colon)) mark = colon.size();
    }
    if (at - noun.end <= 1 && (rest.starts_with('\n') || rest.starts_with(" - "))) {
      mark = rest.starts_with('\n') ? 1 : 3;
    }
    const bool colon = mark != 0;
    if (!colon && rest.starts_with(' ')) {
      const auto verb = rest.substr(1, rest.find_first_of(" \n", 1) - 1);
      if (is_one_of(verb, kLinkingWords)) {
        mark = verb.size() + 1;
      }
    }
    for (const std::string_view verb : {"は", "是", "为", "為", "는", "은"}) {
      if (rest.starts_with(verb)) mark = verb.size();
    }
    if (mark != 0) return {value_at(text, at + mark), at - noun.end, colon};
  }
  // "Use the code below."
  if (const auto next = value_at(text, end + 1); stands_alone(reading, next)) {
    return {next, kLongestLabel};
  }
  return {};
}

// Whether the words beside a password's noun say that it is temporary, new or has been set.
bool is_issued(const Reading& reading, const Cue& noun) {
  const Span span{noun.begin, noun.end};
  const auto sentence = reading.sentence(span);
  const auto close = reading.around(span, 32, 32);
  const auto said = reading.meanings_in(
      {std::max(sentence.begin, close.begin), std::min(sentence.end, close.end)});
  return (noun.meanings & kPassword) != 0 && (said & (kOtp | kAuth | kReset)) != 0;
}

// "Your temporary password is sunflower", but not "Your new password is ready".
bool is_given_word(const Reading& reading, const Cue& noun, const Labelled& found) {
  const auto span = found.value;
  const auto value = reading.at(span);
  if (value.size() < 6 || (noun.meanings & kPassword) == 0 || noun.end <= reading.subject().end ||
      !std::ranges::all_of(value, [](char c) { return is_letter(c) || c == '-'; }) ||
      is_one_of(lower(value), kPredicates) ||
      reading.at({noun.end, span.begin}).find('\n') != npos) {
    return false;
  }
  if (value.size() >= 14 && std::ranges::count(value, '-') >= 2) return true;
  if (!is_issued(reading, noun)) return false;
  const auto rest = reading.prose().substr(span.end);
  if (rest.starts_with('"')) return true;
  if (value.ends_with("ed") || value.ends_with("ing") || value.ends_with("day") ||
      found.distance > 14 || reading.meanings_in(span) != kNothing) {
    return false;
  }
  // It must end its clause, unlike in "Change your password to protect yourself".
  return reading.ends_line(span.end) || rest.starts_with('.') || rest.starts_with(',') ||
         (rest.starts_with(' ') && is_one_of(reading.at(value_at(reading.prose(), span.end)),
                                             "and und et gesetzt geändert"));
}

bool is_password(const Reading& reading, const Cue& noun, const Labelled& found) {
  const auto value = reading.at(found.value);
  if (value.size() < 4 || value.size() > kLongestPassword || is_address(value)) return false;
  if (is_given_word(reading, noun, found)) return true;
  const bool code = (noun.meanings & kPassword) == 0;
  const bool last = reading.ends_line(found.value.end);
  const bool word = std::all_of(value.begin() + 1, value.end(),
                                [](char c) { return is_lower(c) || c == '-' || c == '\''; });
  // A heading such as "Password" has no colon, and any line may follow it.
  const bool direct =
      found.colon && found.distance <= 8 &&
      (byte_at(reading.prose(), noun.end) != '\n' || reading.prose()[noun.end - 1] == ':');
  if (word && is_letter(value[0])) {
    const auto said =
        reading.meanings_in(reading.sentence({noun.begin, noun.end})) | reading.in_subject();
    if (code &&
        ((said & (kAuth | kSignIn | kOtp | kVerify)) == 0 || (said & (kLabel | kTopic)) != 0))
      return false;
    if (value.size() < 5 || (!last && byte_at(reading.prose(), found.value.end) != '.'))
      return false;
    // A word of a sentence must not pass for one.
    if (reading.prose().substr(0, noun.begin).ends_with(" a ")) return false;
    const bool set_apart = direct || (is_lower(value[0]) && stands_alone(reading, found.value));
    return (is_unpronounceable(value) && (is_lower(value[0]) || direct)) ||
           (last && set_apart && noun.end > reading.subject().end &&
            reading.cues_in(found.value).empty() && !is_one_of(lower(value), kPredicates));
  }
  // Codes of other forms have rules of their own.
  if (code) {
    return found.distance <= 8 && value.size() >= 8 &&
           value.find_first_of(kPasswordSymbols) < value.size() - 1 &&
           ((noun.meanings & kOtp) != 0 ||
            (direct && last && is_scrambled(value) &&
             (reading.meanings_in(reading.sentence(found.value)) & (kLabel | kTopic)) == 0));
  }
  const bool letters = std::ranges::any_of(value, is_letter);
  const bool digits = std::ranges::any_of(value, is_digit);
  if (direct) {
    return letters ? digits || last : std::ranges::all_of(value, is_digit);
  }
  // Further off it may be a date, a device or a place.
  return value.size() >= 6 && letters && (digits || is_scrambled(value)) &&
         (reading.meanings_in({noun.end, found.value.begin}) & (kLabel | kNumber)) == 0;
}

// A line of four or more words, none of them as short as a sentence has some.
Span passphrase_at(const Reading& reading, std::size_t at) {
  const auto rest = reading.prose().substr(at, kLongestPassword);
  const auto line = rest.substr(0, rest.find_first_of("\r\n"));
  const auto words = split(line, ' ');
  const bool fits = words.size() >= 4 && std::ranges::all_of(words, [](std::string_view word) {
                      return word.size() >= 4 && std::ranges::all_of(word, is_lower);
                    });
  return fits ? Span{at, at + line.size()} : Span{};
}

// Whether a line has only words in small letters, and none of those that bind a sentence.
bool is_list_of_words(std::string_view line) {
  if (!std::ranges::all_of(line, [](char c) { return is_lower(c) || c == ' ' || c == '-'; }))
    return false;
  std::string spaced(line);
  std::ranges::replace(spaced, '-', ' ');
  const auto words = split(spaced, ' ');
  return words.size() >= 3 && std::ranges::all_of(words, [](std::string_view word) {
           return word.size() >= 3 && !is_one_of(word, kBindingWords);
         });
}

// "Enter these words to sign in:", and the words on the rest of the line or on one of their own.
void add_phrases(const Reading& reading, std::vector<Span>& out) {
  constexpr Meanings kAccessWords = kAuth | kSignIn | kMagic | kOtp | kVerify;
  if ((reading.anywhere() & kAccessWords) == 0) return;
  const auto text = reading.prose();
  for (auto at = reading.subject().end; at < text.size();) {
    const auto end = std::min(text.find_first_of(":.\n", at + 1), text.size());
    const auto line = without_ornaments(reading.at({at + 1, end}));
    const bool set_apart = text[at] == ':' || (text[at] == '\n' && byte_at(text, end) != '.');
    at = end;
    if (!set_apart || byte_at(text, end) == ':' || !is_list_of_words(line)) continue;
    const auto begin = static_cast<std::size_t>(line.data() - text.data());
    const auto words = reading.previous_words(begin);
    const auto lead = reading.around({words, words}, 120, 0);
    const auto said = reading.meanings_in(lead) | reading.in_subject();
    const auto before = lower(reading.at(lead));
    const bool named = std::ranges::any_of(
        split(kPhraseNouns, ' '), [&](auto noun) { return before.find(cat(' ', noun)) != npos; });
    if ((said & kAccessWords) != 0 && (said & (kPlace | kMeeting)) == 0 &&
        (named || ((said & kNoun) != 0 && before.ends_with(':') && reading.starts_line(begin)))) {
      out.push_back({begin, begin + line.size()});
    }
  }
}

// The first of the next few words that mixes small letters, digits and capitals or symbols. This
// needs no knowledge of the verb before it.
Span mixture_after(const Reading& reading, const Cue& noun) {
  const auto text = reading.prose();
  const auto end = std::min(reading.sentence({noun.begin, noun.end}).end, noun.end + kLongestLabel);
  for (auto at = noun.end; at < end; ++at) {
    if (text[at] != ' ') continue;
    const auto span = value_at(text, at);
    const auto value = reading.at(span);
    if (value.size() >= 8 && std::ranges::any_of(value, is_digit) &&
        std::ranges::any_of(value, is_lower) &&
        (std::ranges::any_of(value, is_upper) || is_scrambled(value)) &&
        is_password(reading, noun, {span})) {
      return span;
    }
  }
  return {};
}

// Empty if the noun names none.
Span password_after(const Reading& reading, const Cue& noun) {
  const auto found = value_after(reading, noun, noun.end);
  if (is_password(reading, noun, found)) return found.value;
  // "Your password is now: …"
  if (!found.colon && found.value.size() > 0) {
    const auto later = value_after(reading, noun, found.value.begin);
    if (is_password(reading, noun, later)) return later.value;
  }
  if ((noun.meanings & kPassword) == 0) return {};
  if (found.colon && found.distance <= 1) return passphrase_at(reading, found.value.begin);
  // "User ana, password x7$Kp!2m"
  const Labelled next{value_at(reading.prose(), noun.end)};
  const bool fits =
      byte_at(reading.prose(), noun.end) == ' ' && is_scrambled(reading.at(next.value)) &&
      std::ranges::any_of(reading.at(next.value), is_digit) && is_password(reading, noun, next);
  if (fits) return next.value;
  return is_issued(reading, noun) ? mixture_after(reading, noun) : Span{};
}

}  // namespace

std::vector<Span> find_passwords(const Reading& reading) {
  std::vector<Span> out;
  for (const auto& noun : reading.cues()) {
    if ((noun.meanings & kNoun) == 0 || (!out.empty() && noun.begin < out.back().end)) continue;
    const auto value = password_after(reading, noun);
    if (value.size() == 0) continue;
    const Span span{noun.begin, value.begin};
    // A network's or a meeting's password opens no account.
    const auto lead_in = reading.meanings_in(reading.around(span, 160, 0));
    const auto said = reading.meanings_in(reading.sentence({noun.begin, noun.end}));
    const bool shared = ((lead_in | reading.in_subject()) & kMeeting) != 0 &&
                        (lead_in & (kSignIn | kAccount | kAuth | kOtp)) == 0;
    if (!shared && (said & kMeeting) == 0 && !opens_a_place(reading, noun)) {
      out.push_back(value);
    }
  }
  add_phrases(reading, out);
  return out;
}

}  // namespace postern::policy::secrets

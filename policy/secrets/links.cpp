// Tells sign-in, verification and reset links from ordinary ones, by the link and by the words
// around it. Both come from strangers' mail. A link that carries no token is never a secret.
#include <array>
#include <unordered_map>
#include <utility>

#include "policy/prose.hpp"
#include "policy/secrets/reading.hpp"
#include "policy/values/text.hpp"

namespace postern::policy::secrets {
namespace {

// How a picture without a description reads, less its bracket. It is mostly the sender's logo.
constexpr std::string_view kImage = "[image";

constexpr std::string_view kSecretWords =
    "reset resetpassword passwordreset password passwords pwd pwreset forgot recover recovery "
    "verify verifyemail verification activate activation magic magiclink passwordless login signin "
    "logon autologin auth authenticate otp oob unlock";
constexpr std::string_view kDoubtfulWords =
    "confirm confirmation validate session sessions callback sso invite invitation invitations";
constexpr std::string_view kOrdinaryWords =
    "unsubscribe unsub optout preferences order orders invoice invoices receipt tracking booking "
    "bookings reservation appointment appointments rsvp survey help support docs blog articles "
    "article kb wiki issues pull commit commits blob tree newsletter subscribe subscription j";
constexpr std::string_view kTokenKeys =
    "token code key otp t k c hash secret ticket nonce sig signature jwt auth pin";
constexpr std::string_view kIdleKeys =
    "ref source campaign gclid fbclid mc_cid mc_eid _hsenc _hsmi mkt_tok trk lang locale client_id "
    "email next redirect return returnurl return_to continue";

enum Listing : unsigned {
  kSecret = 1,
  kDoubtful = 2,
  kOrdinary = 4,
  kTokenKey = 8,
  kIdleKey = 16,
  kGate = 32,
  kVerbKey = 64
};

// The lists that hold a word.
unsigned listings(std::string_view word) {
  static const auto table = [] {
    std::unordered_map<std::string_view, unsigned> all;
    for (const auto& [listing, words] : {std::pair(kSecret, kSecretWords),
                                         {kDoubtful, kDoubtfulWords},
                                         {kOrdinary, kOrdinaryWords},
                                         {kTokenKey, kTokenKeys},
                                         {kIdleKey, kIdleKeys},
                                         {kGate, "login auth signin verify"},
                                         {kVerbKey, "mode action type a"}}) {
      for (const auto one : split(words, ' ')) all[one] |= listing;
    }
    return all;
  }();
  const auto found = table.find(word);
  return found == table.end() ? 0 : found->second;
}

struct Anatomy {
  bool token = false;        // A long random part, or a value under a name such as "token".
  bool short_token = false;  // As link shorteners make them.
  bool secret_word = false;
  bool doubtful_word = false;
  bool ordinary_word = false;
};

// Mail filters and click trackers wrap the real link in percent-encoding, sometimes twice.
std::string decoded(std::string_view link) {
  const auto hex_digit = [](unsigned char c) {
    return is_digit(c) ? c - '0' : (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -1;
  };
  if (link.find('%') == npos && link.find('\n') == npos) return std::string(link);
  std::string out;
  out.reserve(link.size());
  for (std::size_t at = 0; at < link.size(); ++at) {
    char c = link[at];
    if (c == '\r' || c == '\n') continue;
    while (c == '%' && hex_digit(byte_at(link, at + 1)) >= 0 &&
           hex_digit(byte_at(link, at + 2)) >= 0) {
      c = static_cast<char>(hex_digit(link[at + 1]) * 16 + hex_digit(link[at + 2]));
      at += 2;
    }
    out += c;
  }
  return out;
}

// How often a text changes kind where words, numbers and CamelCase would not.
int irregularity(std::string_view part) {
  int changes = 0;
  for (std::size_t i = 1; i < part.size() && changes < 2; ++i) {
    const char a = part[i - 1];
    const char b = part[i];
    if (!is_alphanumeric(a) || !is_alphanumeric(b)) continue;
    const bool starts_word = is_lower(byte_at(part, i + 1)) && is_lower(byte_at(part, i + 2));
    if (is_digit(a) != is_digit(b) || (is_upper(b) && !starts_word)) ++changes;
  }
  return changes;
}

void read_words(std::string_view part, Anatomy& out) {
  std::string word;
  std::string previous;
  for (std::size_t i = 0; i <= part.size(); ++i) {
    const auto c = byte_at(part, i);
    if (!word.empty() && (!is_letter(c) || (is_upper(c) && is_lower(part[i - 1])))) {
      const auto lists = listings(word);
      out.secret_word = out.secret_word || (lists & kSecret) != 0 ||
                        (word == "in" && (previous == "sign" || previous == "log")) ||
                        (word == "token" && is_one_of(previous, "access confirmation")) ||
                        (word == "email" && previous == "confirm");
      out.doubtful_word = out.doubtful_word || (lists & kDoubtful) != 0;
      out.ordinary_word = out.ordinary_word || (lists & kOrdinary) != 0;
      previous = std::exchange(word, {});
    }
    if (is_letter(c)) word += static_cast<char>(c | 32);
  }
}

void read_part(std::string_view part, std::string_view key, Anatomy& out) {
  const auto lists = key.empty() ? 0 : listings(key);
  if (key.starts_with("utm_") || (lists & kIdleKey) != 0) return;
  const bool named = (lists & kTokenKey) != 0 || key.ends_with("token") || key.ends_with("code") ||
                     key.ends_with("key");
  if (named && part.size() >= (key.size() == 1 ? 12 : 4)) {
    out.token = true;
    return;
  }
  const auto changes = irregularity(part);
  const bool unbroken = part.find('-') == npos && part.find('_') == npos && part.find(' ') == npos;
  const bool number = std::ranges::all_of(part, is_digit);
  if ((part.size() >= 12 && changes >= 2) || (part.size() >= (number ? 16 : 24) && unbroken)) {
    out.token = true;
  } else if (part.size() >= 5 && unbroken && (changes >= 1 || number)) {
    out.short_token = true;
  } else if (key.empty() || (lists & kVerbKey) != 0) {
    read_words(part, out);
  }
}

constexpr auto kEndsPart = [] {
  std::array<bool, 256> table{};
  for (const unsigned char c : std::string_view("/?&#=.;")) table[c] = true;
  return table;
}();

Anatomy dissect(std::string_view target) {
  Anatomy out;
  const auto link = decoded(without_scheme(target));
  const auto ends_part = [](unsigned char c) { return kEndsPart[c]; };
  std::string key;
  // An app's own scheme has no host, as in app://signin/TOKEN.
  bool in_host = link.find('.') < link.find('/');
  for (auto at = link.begin(); at < link.end();) {
    const auto end = std::find_if(at, link.end(), ends_part);
    const std::string_view part(at, end);
    const char after = end == link.end() ? '\0' : *end;
    const bool padding = after == '=' && (end + 1 == link.end() || ends_part(end[1]));
    if (in_host) {
      // A host such as login.example.org serves ordinary pages too, so it alone decides nothing.
      out.doubtful_word = out.doubtful_word || (listings(part) & kGate) != 0;
      in_host = after == '.' || after == '=';
    } else if (after == '=' && !padding && part.size() <= 32) {
      key = lower(part);
      if (irregularity(part) < 2) read_words(part, out);
    } else if (part == "https:" || part == "http:") {
      if ((listings(key) & kIdleKey) == 0) key.clear();
    } else {
      read_part(part, key, out);
      if (after == '&' || after == '#' || after == '?') key.clear();
    }
    at = end == link.end() ? end : end + 1;
  }
  return out;
}

bool has(Meanings all, Meanings wanted) { return (all & wanted) == wanted; }

// Whether words ask to reset a password, verify an account or follow a magic link.
bool asks_for_secret(Meanings said) {
  return has(said, kMagic) || has(said, kReset | kPassword) || has(said, kVerify | kAccount) ||
         has(said, kVerify | kSignIn);
}

// The words that belong to one link.
struct Wording {
  Meanings nearest = kNothing;   // Its label, or the last words before it.
  Meanings sentence = kNothing;  // Up to the links on either side.
  Meanings lead_in = kNothing;   // The sentence before, if the link has no name of its own.
  bool bare = false;
  bool button = false;
};

Wording wording_of(const Reading& reading, std::size_t index) {
  const auto& links = reading.links();
  const auto at = links[index].at;
  const auto floor = index > 0 ? links[index - 1].at + 1 : 0;
  const auto ceiling = index + 1 < links.size() ? links[index + 1].at : npos;
  const auto words = std::max(reading.previous_words(at), floor);
  const auto back_from = [&](std::size_t end) {
    const auto last = end - std::min<std::size_t>(end, 1);
    return Span{std::min(end, std::max(reading.sentence({last, last}).begin, floor)), end};
  };
  const auto before = back_from(words);
  Span after{at + 1, reading.sentence({at, at + 1}).end};
  // Words between two links name the second, unless they plainly go on from the first.
  if (after.end > ceiling) {
    after.end = (reading.meanings_in(before) & kClick) != 0 ? ceiling : after.begin;
  }
  if (reading.ends_line(at + 1)) after.end = after.begin;

  Wording wording{.bare = reading.starts_line(at) || before.size() == 0};
  wording.sentence = reading.meanings_in(before) | reading.meanings_in(after);
  const auto cues = reading.cues_in(before);
  const auto named = std::find_if(cues.rbegin(), cues.rend(), [](const Cue& cue) {
    return (cue.meanings & ~(kClick | kEnter | kExpiry | kUnit | kMonth)) != 0;
  });
  if (named != cues.rend()) wording.nearest = named->meanings;
  // A button stands alone on its line, with a few words for its label. What tops a mail is a logo.
  wording.button = before.size() <= 48 && reading.starts_line(before.begin) &&
                   reading.ends_line(at + 1) && !reading.at(before).ends_with(kImage) &&
                   reading.previous_words(before.begin) > reading.subject().end;
  if (wording.bare || wording.button || (wording.sentence & (kClick | kVerify | kReset)) != 0) {
    const auto previous = back_from(std::max(reading.previous_words(before.begin), floor));
    wording.lead_in = reading.meanings_in(previous);
  }
  return wording;
}

// `first`: no link before this one was a secret.
bool is_secret(const Reading& reading, std::size_t index, bool first) {
  const auto link = dissect(reading.links()[index].target);
  if (!link.token && !link.short_token) return false;
  if (link.token && link.secret_word && !link.ordinary_word) return true;
  if ((reading.anywhere() & (kMagic | kPassword | kVerify | kSignIn)) == 0) return false;

  const auto words = wording_of(reading, index);
  if ((words.nearest & (kAside | kLabel)) != 0 && !has(words.sentence, kMagic)) return false;
  const auto subject = reading.in_subject();
  const bool about_access = asks_for_secret(subject) || (subject & kSignIn) != 0 ||
                            (subject & (kAuth | kVerify)) == (kAuth | kVerify);
  const bool wary = (reading.anywhere() & kWary) != 0;
  if (link.ordinary_word && !(link.secret_word && about_access && wary)) return false;
  if (asks_for_secret(words.sentence)) return true;
  if (!link.token && !(about_access && has(words.sentence, kSignIn))) return false;
  if ((words.sentence & (kAside | kLabel)) != 0 && !has(words.sentence, kSignIn)) return false;
  // "Log in" also stands under every statement and newsletter.
  const bool fleeting = about_access || wary || (reading.anywhere() & kExpiry) != 0;
  if (has(words.sentence, kSignIn)) return fleeting || link.doubtful_word;
  const bool pointed = words.bare || (words.sentence & (kClick | kVerify | kReset)) != 0;
  // A mail has one main button, whatever its label. Those that follow are its footer.
  if (!pointed && !(words.button && first)) return link.doubtful_word && (about_access || wary);
  if (asks_for_secret(words.lead_in | (words.sentence & kVerify)) ||
      (has(words.lead_in, kSignIn) && (pointed ? fleeting : wary))) {
    return true;
  }
  if ((words.lead_in & (kAside | kLabel)) != 0) return false;
  return asks_for_secret(subject) || (about_access && (pointed || wary || link.doubtful_word)) ||
         (wary && (link.doubtful_word || has(words.sentence, kVerify)));
}

}  // namespace

std::vector<bool> judge_links(const Reading& reading) {
  std::vector<bool> secret(reading.links().size());
  bool first = true;
  for (std::size_t i = 0; i < secret.size(); ++i) {
    secret[i] = is_secret(reading, i, first);
    first = first && !secret[i];
  }
  return secret;
}

}  // namespace postern::policy::secrets

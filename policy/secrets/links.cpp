// Tells sign-in, verification and reset links from ordinary ones, by the link and by the words
// around it. Both come from strangers' mail. A link that carries no token is never a secret.
#include <array>
#include <unordered_map>
#include <utility>

#include "policy/prose.hpp"
#include "policy/secrets/reading.hpp"
#include "policy/secrets/token.hpp"
#include "policy/values/text.hpp"

namespace postern::policy::secrets {
namespace {

// How a picture without a description reads, less its bracket. It is mostly the sender's logo.
constexpr std::string_view kImage = "[image";

constexpr std::string_view kSecretWords =
    "reset resetpassword passwordreset password passwords pwd pwreset forgot recover recovery "
    "passwort kennwort wachtwoord contrasena senha haslo heslo salasana losenord passord "
    "adgangskode jelszo parola sifre nenosiri reinitialiser reinitialisation restablecer "
    "recuperar redefinir reimposta zuruecksetzen connexion inloggen logowanie kirjaudu "
    "verificar verifica activar ativar attiva aktivieren aktivalas aktywacja "
    "verify verifyemail verification activate activation magic magiclink passwordless login signin "
    "logon autologin auth authenticate otp oob unlock";
constexpr std::string_view kDoubtfulWords =
    "confirm confirmation validate session sessions callback sso invite invitation invitations";
constexpr std::string_view kOrdinaryWords =
    "unsubscribe unsub optout preferences order orders invoice invoices receipt tracking booking "
    "bookings reservation appointment appointments rsvp survey help support docs blog articles "
    "article kb wiki issues pull commit commits blob tree newsletter subscribe subscription j "
    "compare pulls bug bugs advisory advisories changelog discussions story";
// These show an ordinary purpose only where no words speak of access.
constexpr std::string_view kPurposeWords =
    "run runs build builds job jobs pipeline pipelines deployments deploys incident incidents "
    "browse meet meeting meetings meetup webinar calendar event events share shared docs "
    "document documents spreadsheets presentation file files folder folders drive forms photos "
    "album albums post posts stories comments product products watch video videos recipes "
    "shipment shipments parcel tickets releases thread threads topic questions episode episodes";
constexpr std::string_view kSharingVerbs =
    "shared commented mentioned geteilt freigegeben partagé compartido compartió compartilhou "
    "partilhou condiviso gedeeld udostępnił udostępniła delade delat jakoi paylaştı поделился "
    "поделилась";
constexpr std::string_view kTrackingKeys = "trk gclid fbclid mc_cid mc_eid _hsenc _hsmi mkt_tok";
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
  kVerbKey = 64,
  kPurpose = 128
};

// The lists that hold a word.
unsigned listings(std::string_view word) {
  static const auto table = [] {
    std::unordered_map<std::string_view, unsigned> all;
    for (const auto& [listing, words] : {std::pair(kSecret, kSecretWords),
                                         {kDoubtful, kDoubtfulWords},
                                         {kOrdinary, kOrdinaryWords},
                                         {kPurpose, kPurposeWords},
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
  bool purpose_word = false;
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
      out.purpose_word = out.purpose_word || (lists & kPurpose) != 0;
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
  bool headline = false;  // In a report, they neither speak to the reader nor name an action.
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
    return (cue.meanings & ~(kClick | kEnter | kExpiry | kUnit | kMonth | kNumber | kPlace)) != 0;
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
  if (reading.is_report()) {
    // A button's label is short, or starts with its verb: "Sign in to the Daily".
    const bool action =
        std::ranges::count(without_ornaments(reading.at(before)), ' ') < 2 ||
        (!cues.empty() && cues.front().begin - before.begin <= 2 &&
         (cues.front().meanings & (kSignIn | kMagic | kVerify | kReset | kClick)) != 0);
    wording.headline = !action && !addresses_reader(reading, before) &&
                       (wording.lead_in & (kSignIn | kMagic)) == 0 &&
                       (wording.sentence & kClick) == 0;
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
  if (words.headline) return false;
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

// A picture may be the only button of a mail that is about signing in.
bool is_picture_button(const Reading& reading, std::size_t index) {
  const auto& link = reading.links()[index];
  const auto words = reading.previous_words(link.at);
  const auto before = reading.at(reading.around({words, words}, 80, 0));
  if (before.substr(before.rfind('\n') + 1).find(kImage) == npos) return false;
  const auto anatomy = dissect(link.target);
  if (!anatomy.token || anatomy.ordinary_word) return false;
  const auto wording = wording_of(reading, index);
  if ((wording.nearest & (kAside | kLabel)) != 0) return false;
  const auto said = reading.in_subject() | wording.lead_in;
  return asks_for_secret(reading.in_subject()) || asks_for_secret(wording.lead_in) ||
         has(reading.in_subject(), kSignIn) ||
         (has(said, kSignIn) && (reading.anywhere() & (kWary | kExpiry)) != 0) ||
         has(reading.anywhere(), kWary | kExpiry);
}

// Order and parcel numbers are mostly digits, and have no small letters.
bool is_reference(std::string_view part) {
  const auto letters = std::ranges::count_if(part, is_letter);
  return letters == 0 ||
         (part.size() <= 24 && letters <= 6 && std::ranges::none_of(part, is_lower) &&
          std::ranges::count_if(part, is_digit) >= 8);
}

// Whether it is random, and neither words, as in a-guide-to-mp3, nor a reference.
bool is_opaque(std::string_view raw, std::size_t shortest) {
  constexpr std::size_t kLongestWord = 28;
  if (raw.size() < shortest) return false;
  const auto part = decoded(raw);
  if (is_reference(part) || (part.size() < 12 && std::ranges::none_of(part, is_lower)))
    return false;
  if (part.size() == 36 && part[8] == '-' && part[13] == '-' && part[23] == '-') return true;
  int changes = 0;
  for (auto at = part.begin(); at < part.end() && changes < 2;) {
    const auto end = std::find_if_not(at, part.end(), is_alphanumeric);
    const std::string_view piece(at, end);
    if (piece.size() >= 5) changes += irregularity(piece);
    if (piece.size() > kLongestWord || (piece.size() >= 16 && is_unpronounceable(piece)))
      return true;
    at = end == part.end() ? end : end + 1;
  }
  return changes >= 2;
}

bool is_opaque_value(std::string_view key, std::string_view value, std::size_t shortest) {
  const auto name = lower(key);
  if (name.starts_with("utm_") || is_one_of(name, kTrackingKeys)) return false;
  const bool named =
      name.ends_with("token") || (name.size() > 1 && (listings(name) & kTokenKey) != 0);
  return (named && value.size() >= 12 && (name != "code" || !is_reference(value))) ||
         is_opaque(value, shortest);
}

// Whether the link at a position has a label of its own such as "Read more". A link to settings may
// sign in, and the copy of a mail on the web would show what was hidden in it.
bool is_labelled_aside(const Reading& reading, std::size_t at) {
  const auto end = reading.previous_words(at);
  return std::ranges::any_of(
      reading.cues_in(reading.around({end, end}, 24, 0)), [&](const Cue& cue) {
        return (cue.meanings & kAside) != 0 && reading.starts_line(cue.begin) &&
               cue.begin > reading.subject().end && end - cue.end <= 4 &&
               !is_one_of(lower(reading.at({cue.begin, cue.end})),
                          "manage|settings|view in|view this|view online", '|');
      });
}

// Whether the link or the words around it show what it is for, and nothing hints at signing in.
// `head`: the link up to its first opaque part, without its scheme.
bool has_ordinary_purpose(const Reading& reading, std::size_t index, std::string_view head) {
  constexpr Meanings kEntry = kAuth | kSignIn | kMagic | kOtp | kPassword | kWary;
  constexpr std::size_t kShortMail = 600;
  constexpr std::size_t kLongMail = 1400;
  Anatomy path;
  read_words(head.substr(std::min(head.find('/'), head.size())), path);
  // A meeting's link carries the password that its guests share.
  if (head.ends_with("?pwd=") && (reading.anywhere() & kMeeting) != 0) return true;
  if (reading.sender().security || path.secret_word || path.doubtful_word) return false;
  // A click tracker's path tells nothing of where it leads.
  const bool tracker = head.find("click") != npos;
  if (path.ordinary_word && !tracker) return true;

  const auto& link = reading.links()[index];
  const auto words = wording_of(reading, index);
  const auto subject = reading.in_subject();
  const bool named = link.target.find("token=") != npos || dissect(link.target).secret_word;
  if (!named && (words.headline || reading.is_offer())) return true;
  const auto own = words.sentence | subject;
  if ((own & (kEntry | kAccount)) != 0 || (reading.anywhere() & (kWary | kMagic)) != 0 ||
      asks_for_secret(words.lead_in) || named) {
    return false;
  }
  const bool service = is_one_of(head.substr(0, head.find('.')), "docs drive forms meet calendar");
  const auto title = lower(reading.at({0, std::min(reading.subject().end, kShortMail)}));
  const bool shares = std::ranges::any_of(split(title, ' '),
                                          [](auto word) { return is_one_of(word, kSharingVerbs); });
  if (shares || ((path.purpose_word || service) && !tracker)) {
    return (reading.anywhere() & kExpiry) == 0 || (subject & (kLabel | kTopic)) != 0;
  }

  const auto size = reading.prose().size();
  const auto opening = reading.meanings_in({0, kShortMail});
  if (((opening | words.lead_in) & (kEntry | kAccount | kExpiry)) != 0 || (subject & kClick) != 0)
    return false;
  // A newsletter has much to read or many links with words between them.
  if (reading.sender().bulk && (own & kVerify) == 0 && reading.links().size() > 3 &&
      size >= (reading.links().size() >= 6 ? kShortMail : kLongMail)) {
    return true;
  }
  if ((reading.anywhere() & (kEntry | kExpiry)) != 0) return false;
  return is_labelled_aside(reading, link.at) ||
         ((subject & (kLabel | kTopic)) != 0 && (words.sentence & (kLabel | kTopic)) != 0);
}

}  // namespace

std::vector<Span> find_opaque_parts(const Reading& reading, std::size_t index) {
  const auto link = reading.links()[index].target;
  // Among few links, even a shortened one may be the point of the mail.
  const std::size_t shortest = reading.links().size() <= 3 ? 7 : 12;
  const auto host = link.size() - without_scheme(link).size();
  std::vector<Span> out;
  bool in_path = true;
  for (auto at = link.find_first_of("/?#", host); at < link.size();) {
    in_path = in_path && link[at] == '/';
    const auto end = std::find_if(link.begin() + at + 1, link.end(), [&](char c) {
      return c == '#' || (in_path ? c == '/' || c == '?' : c == '&');
    });
    const std::string_view part(link.begin() + at + 1, end);
    const Span span{at + 1, at + 1 + part.size()};
    at = span.end;
    const auto equals = part.substr(0, 33).find('=');
    if (!in_path && equals != npos && part.find_first_not_of('=', equals) != npos) {
      if (is_opaque_value(part.substr(0, equals), part.substr(equals + 1), shortest)) {
        out.push_back({span.begin + equals + 1, span.end});
      }
    } else if (is_opaque(part, shortest)) {
      // A token may have slashes, and the marks must not tell how many.
      if (in_path && !out.empty()) {
        out.back().end = span.end;
      } else {
        out.push_back(span);
      }
    }
  }
  if (!out.empty() &&
      has_ordinary_purpose(reading, index, link.substr(host, out.front().begin - host)))
    return {};
  return out;
}

std::vector<bool> judge_links(const Reading& reading) {
  std::vector<bool> secret(reading.links().size());
  bool first = true;
  for (std::size_t i = 0; i < secret.size(); ++i) {
    secret[i] = is_secret(reading, i, first);
    first = first && !secret[i];
  }
  if (first && (reading.anywhere() & (kMagic | kPassword | kVerify | kSignIn | kWary)) != 0) {
    for (std::size_t i = 0; i < secret.size(); ++i) secret[i] = is_picture_button(reading, i);
  }
  return secret;
}

}  // namespace postern::policy::secrets

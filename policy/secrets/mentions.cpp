// Tells mail that only talks about access, and numbers that only name something, from secrets. The
// text comes from strangers' mail.
#include <unordered_set>

#include "policy/prose.hpp"
#include "policy/secrets/reading.hpp"
#include "policy/secrets/token.hpp"
#include "policy/values/text.hpp"

namespace postern::policy::secrets {
namespace {

constexpr std::size_t kLongestTitle = 200;
constexpr Meanings kAboutAccess = kAuth | kSignIn | kMagic | kOtp | kPassword;
constexpr std::string_view kPronouns =
    "you your yours my me sie ihr ihre ihren du dich dein deine deinen vous votre vos ton tu tus "
    "su sus seu sua tuo tua je jouw uw din ditt";
constexpr std::string_view kWorkWords =
    "bug commit commits pr mr pushed merged merge pull pipeline changelog cve";
constexpr std::string_view kNewsWords = "briefing digest newsletter headlines roundup";
constexpr std::string_view kOfferWords =
    "FREE SAVE SALE DEAL GIFT WELCOME FIRST EXTRA BONUS THANKS HELLO SHIP SPRING SUMMER AUTUMN "
    "FALL WINTER FRIDAY XMAS BIRTHDAY FRIEND TRIAL GRATIS SOMMER BIENVENU WILLKOMMEN";

bool has_word(std::string_view text, std::string_view list) {
  auto words = lower(text);
  std::ranges::replace_if(words, [](char c) { return is_ascii(c) && !is_alphanumeric(c); }, ' ');
  return std::ranges::any_of(split(words, ' '),
                             [&](auto word) { return !word.empty() && is_one_of(word, list); });
}

// As trackers write it: "(#412)", "[team/api]" or "[API-412]".
bool has_tracker_tag(std::string_view title) {
  if (title.find("(#") != npos) return true;
  const auto open = title.find('[');
  if (open == npos) return false;
  const auto tag = title.substr(open, title.find(']', open) - open);
  const auto hyphen = tag.find('-');
  return tag.find('/') != npos || (hyphen != npos && hyphen > 2 && tag.size() - hyphen <= 6 &&
                                   std::all_of(tag.begin() + hyphen + 1, tag.end(), is_digit));
}

// The numbers that follow "#", or "id=" in a link.
std::unordered_set<std::string_view> identifiers(const Reading& reading) {
  std::unordered_set<std::string_view> out;
  const auto add = [&](std::string_view text, std::string_view mark) {
    for (auto at = text.find(mark); at != npos; at = text.find(mark, at + 1)) {
      const auto rest = text.substr(at + mark.size());
      out.emplace(rest.begin(), std::ranges::find_if_not(rest, is_alphanumeric));
    }
  };
  add(reading.prose(), "#");
  for (const auto& link : reading.links()) add(link.target, "id=");
  return out;
}

// "RIDE4FREE", or from a shop any word with a small number.
bool spells_an_offer(const Reading& reading, std::string_view value) {
  const auto word = value.substr(0, value.find_first_of("0123456789"));
  const auto rest = value.substr(word.size());
  return (reading.sender().trade && word.size() >= 4 && !is_unpronounceable(word) &&
          rest.size() <= 2 && std::ranges::all_of(rest, is_digit)) ||
         std::ranges::any_of(split(kOfferWords, ' '),
                             [&](auto offer) { return value.find(offer) != npos; });
}

// Whether it stands alone, or a word for a code hands it over.
bool is_handed_over(const Reading& reading, Span span) {
  if (reading.starts_line(span.begin) && reading.ends_line(span.end)) return true;
  const auto sentence = reading.sentence(span);
  const Span before{sentence.begin, span.begin};
  return addresses_reader(reading, sentence) ||
         reading.prose().substr(span.end).starts_with(" is ") ||
         (reading.meanings_in(reading.around({span.begin, span.begin}, 12, 0)) & kNoun) != 0 ||
         ((reading.meanings_in(before) & kNoun) != 0 && announces(reading.at(before)));
}

}  // namespace

bool addresses_reader(const Reading& reading, Span span) {
  return (reading.meanings_in(span) & (kEnter | kWary)) != 0 ||
         has_word(reading.at(span), kPronouns);
}

bool reads_as_report(const Reading& reading) {
  const auto& sender = reading.sender();
  if (!sender.automatic || sender.security || (reading.anywhere() & kWary) != 0) return false;
  const auto title = reading.at(reading.subject()).substr(0, kLongestTitle);
  const bool access = (reading.in_subject() & (kAboutAccess | kVerify | kAccount | kCode)) != 0;
  if (access && has_word(title, kPronouns)) return false;
  if (has_tracker_tag(title) || has_word(title, kWorkWords)) return true;
  return !access && (reading.anywhere() & kExpiry) == 0 &&
         (sender.reports || has_word(title, kNewsWords));
}

void drop_mentions(const Reading& reading, std::vector<Span>& codes) {
  if (codes.empty() || (reading.anywhere() & kWary) != 0 || reading.sender().security) return;
  const auto ids = identifiers(reading);
  const bool fleeting = (reading.anywhere() & kExpiry) != 0;
  // A shop says "claim" and "unlock" of its offers.
  const auto verifies = reading.sender().trade ? kAccount : kVerify;
  const bool access = (reading.anywhere() & (kAboutAccess | verifies)) != 0;
  std::erase_if(codes, [&](Span span) {
    const auto value = reading.at(span);
    if (!access && spells_an_offer(reading, value)) return true;
    const bool id = !fleeting && ids.contains(value);
    return (id && !access) || ((id || reading.is_report()) && !is_handed_over(reading, span));
  });
}

}  // namespace postern::policy::secrets

// Tells alerts about access to an account from other mail. The text comes from strangers.
#include "policy/prose.hpp"
#include "policy/secrets/reading.hpp"
#include "policy/values/text.hpp"

namespace postern::policy::secrets {
namespace {

// An alert comes to its point at once, while any footer may speak of passwords.
constexpr std::size_t kOpening = 500;

// "New sign-in", but not "sign in for new offers".
bool is_beside_sign_in(const Reading& reading, const Cue& word) {
  return std::ranges::any_of(
      reading.cues_in(reading.around({word.begin, word.end}, 48, 48)), [&](const Cue& cue) {
        if ((cue.meanings & kSignIn) == 0) return false;
        if (cue.begin < word.end && word.begin < cue.end) return true;
        const auto gap = reading.at({std::min(cue.end, word.end), std::max(cue.begin, word.begin)});
        return gap.size() <= 8 && gap.find(' ') == gap.rfind(' ') &&
               gap.find_first_of(".,:!?|\n") == npos;
      });
}

}  // namespace

bool is_alert(const Reading& reading) {
  if (reading.is_report() && !addresses_reader(reading, reading.around({}, 0, 600))) return false;
  const auto subject = reading.in_subject();
  if ((subject & (kPassword | kReset | kPlace)) == (kPassword | kReset)) return true;
  // People and newsletters write about such things without reporting them.
  const bool chatty = reading.sender().is_acquaintance() ||
                      (reading.sender().trade && (reading.anywhere() & kWary) == 0);
  const auto opening = reading.around(reading.subject(), 0, chatty ? 0 : kOpening);
  const auto words = find_alert_cues(reading.at(opening));
  for (auto word = words.begin(); word != words.end(); ++word) {
    if ((word->meanings & kAlert) != 0) return true;
    if ((word->meanings & kNew) != 0 && is_beside_sign_in(reading, *word)) return true;
    if ((word->meanings & (kChanged | kUnusual)) == 0) continue;
    auto sentence = reading.sentence({word->begin, word->end});
    const auto close = reading.around({word->begin, word->end}, 100, 100);
    sentence = {std::max(sentence.begin, close.begin), std::min(sentence.end, close.end)};
    auto said = reading.meanings_in(sentence);
    for (auto other = word; other != words.end() && other->end <= sentence.end; ++other) {
      said |= other->meanings;
    }
    for (auto other = word; other != words.begin() && other[-1].begin >= sentence.begin; --other) {
      said |= other[-1].meanings;
    }
    if ((word->meanings & kUnusual) != 0 && (said & (kSignIn | kPassword)) != 0) return true;
    if ((word->meanings & kChanged) != 0 && (said & kPlace) == 0 &&
        (said & (kPassword | kFactor)) != 0) {
      return true;
    }
  }
  return false;
}

}  // namespace postern::policy::secrets

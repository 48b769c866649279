// Tells one-time codes from other numbers in strangers' mail. The rules look at a candidate's form
// and at the words around it, never at its value, so that what is hidden reveals nothing of it.

#include "policy/prose.hpp"
#include "policy/secrets/reading.hpp"
#include "policy/secrets/token.hpp"
#include "policy/values/text.hpp"

namespace postern::policy::secrets {
namespace {

constexpr std::size_t kReachAfter = 600;  // How far after its words a code may stand, in bytes.
constexpr std::size_t kReachBefore = 240;
constexpr std::size_t kReachOfSubject = 4000;
constexpr Meanings kAccess = kAuth | kSignIn | kMagic;

// Whether the words before a noun give it to the reader, or do not narrow it: "your Example code"
// and "this code", but not "the tariff code".
bool is_for_the_reader(std::string_view before) {
  before = without_ornaments(before);
  if (before.empty()) return true;
  // A sender's name: "Example code: 123456".
  const auto last = before.rfind(' ') + 1;
  if (is_upper(byte_at(before, last)) && is_lower(byte_at(before, last + 1))) return true;
  const auto words = lower(before);
  const auto parts = split(words, ' ');
  if (is_one_of(
          parts.back(),
          "the this following den der diesen le ce el este o il questo de deze ten этот цей")) {
    return true;
  }
  for (const std::string_view mark : {"Ваш", "ваш", "您的", "你的", "आपका", "お客様の"}) {
    if (words.find(mark) != npos) return true;
  }
  return std::ranges::any_of(parts, [](std::string_view word) {
    return is_one_of(
        word, "your ihr ihren dein deinen votre ton tu su seu teu tuo suo je jouw uw twój din");
  });
}

// From an ordinary code to one that is certainly a secret.
enum class Weight { ordinary, unknown, likely, certain };

class Judge {
 public:
  explicit Judge(const Reading& reading) : reading_(reading) {}

  bool is_code(const Token& token, Form form) {
    const auto span = token.span;
    if (is_part_of_something(reading_.prose(), span) || is_amount_or_year(reading_, token))
      return false;
    const bool alone = reading_.starts_line(span.begin) && reading_.ends_line(span.end);
    auto sentence = reading_.sentence(span);
    // "Your code is:" may end the line before.
    if (const auto words = reading_.previous_words(span.begin);
        words > 0 && words <= sentence.begin &&
        (alone || announces(reading_.at(reading_.around({words, words}, 12, 0))))) {
      sentence.begin = reading_.sentence({words - 1, words - 1}).begin;
    }
    const Span before{sentence.begin, span.begin};
    const Span after{span.end, sentence.end};
    if (is_labelled(before, span)) return false;
    const bool code =
        named_before(token, form, before, alone) || named_after(token, form, after) ||
        (alone ? introduced(token, form) : to_be_entered(token, form, with_sequel(sentence, span)));
    if (code) last_code_ = span.end;
    return code;
  }

 private:
  std::string_view between(const Cue& a, const Cue& b) const {
    return reading_.at({a.end, b.begin});
  }

  // What the words that stand right beside a noun make of it: "zip code", "código de acceso".
  Meanings qualifiers(const Cue& noun) const {
    const auto cues = reading_.cues_in(reading_.around({noun.begin, noun.end}, 72, 72));
    const auto joined = [&](std::string_view gap, std::size_t most) {
      return gap.size() <= most && std::ranges::none_of(gap, [](char c) {
               return is_digit(c) || c == '.' || c == ',' || c == ':' || c == '\n';
             });
    };
    Meanings found = kNothing;
    if (&noun != &cues.front()) {
      const auto& previous = (&noun)[-1];
      const auto gap = between(previous, noun);
      // The end of a compound's first half, but no word between.
      if (joined(gap, 8) && gap.find(' ') >= gap.size() - 1) found |= previous.meanings;
      if ((found & kVerify) != 0 && &previous != &cues.front() &&
          joined(between((&noun)[-2], previous), 1)) {
        found |= (&noun)[-2].meanings & kLabel;
      }
    }
    if (&noun != &cues.back()) {
      const auto gap = between(noun, (&noun)[1]);
      const auto word = lower(trim(gap));
      if (joined(gap, 10) &&
          (word.empty() || is_one_of(word, "de d' d’ di du da do del à a для ال لل số"))) {
        found |= (&noun)[1].meanings;
      }
    }
    return found;
  }

  // A receipt lists the card's authorisation code among its fields, and asks for nothing.
  bool is_on_receipt(const Cue& noun) const {
    const Span span{noun.begin, noun.end};
    const auto mentions = [&](Span part, std::initializer_list<std::string_view> stems) {
      const auto text = lower(reading_.at(part));
      return std::ranges::any_of(stems, [&](auto stem) { return text.find(stem) != npos; });
    };
    if (!mentions(reading_.around(span, 16, 16),
                  {"authori", "auth ", "autori", "autoryz", "approval"}))
      return false;
    const auto near = reading_.around(span, 200, 200);
    const auto said = reading_.meanings_in(near);
    if ((said & (kWary | kExpiry | kEnter | kSignIn)) != 0) return false;
    return (said & kTopic) != 0 ||
           ((reading_.in_subject() & (kNoun | kAuth)) == 0 && (said & (kLabel | kMoney)) != 0 &&
            (reading_.sender().trade ||
             mentions(near, {"total", "receipt", "paid", "reçu", "recib", "ricevut", "beleg"})));
  }

  // "A one-time code for 15% off"
  bool gives_discount(const Cue& noun) const {
    const auto sentence = reading_.sentence({noun.begin, noun.end});
    return reading_.at(sentence).find('%') != npos &&
           (reading_.meanings_in(sentence) & (kTopic | kSignIn | kVerify | kAccount)) == kTopic;
  }

  Weight weigh(const Cue& noun) const {
    if ((noun.meanings & kOtp) != 0) return Weight::certain;
    if (opens_a_place(reading_, noun) || is_on_receipt(noun) || gives_discount(noun))
      return Weight::ordinary;
    const bool password = (noun.meanings & kCode) == 0;
    const auto beside = qualifiers(noun);
    if ((beside & (password ? kAuth : kAccess | kPassword)) != 0) return Weight::certain;
    if ((beside & kLabel) != 0) return Weight::ordinary;
    const Span span{noun.begin, noun.end};
    const auto sentence = reading_.sentence(span);
    const auto said = reading_.meanings_in(sentence);
    const auto near = reading_.meanings_in(reading_.around(span, 300, 300)) | reading_.in_subject();
    const auto about_access = [&](Meanings all) {
      return (all & (kAccess | kOtp)) != 0 ||
             (all & (kVerify | kAccount)) == (kVerify | kAccount) ||
             (!password && (all & (kReset | kPassword)) == (kReset | kPassword));
    };
    if ((said & kTopic) != 0) return Weight::ordinary;
    if (about_access(said) || (near & kWary) != 0) {
      return (near & kTopic) != 0 && !about_access(near) ? Weight::unknown : Weight::likely;
    }
    if (about_access(reading_.in_subject())) return Weight::likely;
    if ((near & kTopic) != 0) return Weight::ordinary;
    if (about_access(near) || (!password && ((near & kExpiry) | (beside & kVerify)) != 0))
      return Weight::likely;
    if (password) return Weight::ordinary;
    if (((beside & kEnter) | (said & kVerify) | (reading_.in_subject() & kNoun)) != 0)
      return Weight::unknown;
    const auto start = std::max(sentence.begin, noun.begin - std::min<std::size_t>(noun.begin, 40));
    return is_for_the_reader(reading_.at({start, noun.begin})) ? Weight::unknown : Weight::ordinary;
  }

  // Whether "order", "phone" or "discount code" names it.
  bool is_labelled(Span before, Span value) const {
    const auto cues = reading_.cues_in(before);
    const auto last = std::find_if(cues.rbegin(), cues.rend(), [](const Cue& cue) {
      return (cue.meanings & (kLabel | kNoun | kAccess | kVerify | kEnter)) != 0;
    });
    if (last == cues.rend()) return false;
    const auto gap = reading_.at({last->end, before.end});
    if (gap.size() > 28 || (gap.size() > 6 && gap.find(".\n") != npos) ||
        std::ranges::any_of(gap, is_digit))
      return false;
    if ((last->meanings & kCode) != 0) return weigh(*last) == Weight::ordinary;
    if ((last->meanings & kLabel) == 0 || labels_another(reading_, *last, value)) return false;
    // In "the OTP for your order is 123456" the label is only mentioned.
    const bool awaited = std::any_of(last, cues.rend(), [&](const Cue& cue) {
      return (cue.meanings & kNoun) != 0 && cue.begin >= last_code_ && weigh(cue) >= Weight::likely;
    });
    return !awaited || without_ornaments(gap).empty() || !announces(gap);
  }

  bool suits(const Token& token, Form form, Weight weight, bool announced) const {
    const bool typical = form == Form::digits && token.digits >= 6 && token.digits <= 8;
    if (weight == Weight::ordinary) return false;
    // Between people, a short code that nothing explains is mostly that of a lock.
    if (weight == Weight::unknown && !typical && reading_.sender().is_acquaintance()) return false;
    if (weight == Weight::unknown && form != Form::digits) {
      return announced && token.lower == 0 && token.plain.size() <= 8 && !reading_.sender().trade &&
             reading_.ends_line(token.span.end) &&
             (reading_.anywhere() & (kTopic | kLabel | kMoney | kPlace)) == 0;
    }
    if (weight == Weight::unknown) return token.digits <= 8 && announced;
    return announced || typical;
  }

  // "Your code is 123456"
  bool named_before(const Token& token, Form form, Span before, bool alone) const {
    const auto cues = reading_.cues_in(before);
    int tried = 0;
    for (auto noun = cues.rbegin(); noun != cues.rend() && tried < 3; ++noun) {
      if ((noun->meanings & kNoun) == 0) continue;
      ++tried;
      auto start = noun->end;
      // A qualifier that follows its noun is part of the name.
      if (noun != cues.rbegin() && noun[-1].begin - start <= 8 &&
          (noun[-1].meanings & (kAccess | kVerify)) != 0) {
        start = noun[-1].end;
        while (start < before.end && (is_letter(reading_.prose()[start]) ||
                                      (byte_at(reading_.prose(), start) | 1) == 0xD1)) {
          start += is_ascii(reading_.prose()[start]) ? 1 : 2;
        }
      }
      const auto gap = reading_.at({std::min(start, before.end), before.end});
      const auto weight = weigh(*noun);
      const bool direct = without_ornaments(gap).empty();
      bool announced = announces(gap) || (alone && form != Form::letters);
      if (noun->begin < last_code_) announced = false;
      if (weight == Weight::unknown && (gap.size() > 40 || (direct && token.digits < 6))) continue;
      if ((noun->meanings & (kOtp | kCode)) == 0 && weight != Weight::certain &&
          (gap.size() > 12 || !announced || form == Form::letters)) {
        continue;
      }
      // Capitals are a code only where nothing else would stand.
      if (form == Form::letters && !alone && !reading_.ends_line(token.span.end) &&
          byte_at(reading_.prose(), token.span.end) != '.' && weight != Weight::certain &&
          (direct || gap.size() > 4) && token.pattern.size() == 1) {
        continue;
      }
      if (suits(token, form, weight, announced)) return true;
    }
    return false;
  }

  // "123456 is your code"
  bool named_after(const Token& token, Form form, Span after) const {
    const auto cues = reading_.cues_in(after);
    const auto noun =
        std::ranges::find_if(cues, [](const Cue& cue) { return (cue.meanings & kNoun) != 0; });
    if (noun == cues.end() || noun->begin - after.begin > 90) return false;
    const auto gap = without_ornaments(reading_.at({after.begin, noun->begin}));
    const auto word = lower(gap.substr(0, gap.find(' ')));
    bool announced = is_one_of(word, "is as ist als est es é è är to adalah là هو");
    if (form != Form::letters) {
      for (const std::string_view mark :
           {"-", "–", "—", ":", "是", "为", "は", "が", "은", "는", "आपका", "ваш"}) {
        announced = announced || gap.starts_with(mark);
      }
    } else if (!istarts_with(gap, "is your")) {
      announced = announced && token.pattern.size() > 1;
    }
    const auto weight = weigh(*noun);
    if ((noun->meanings & (kOtp | kCode)) == 0 && weight == Weight::unknown) return false;
    return suits(token, form, weight, announced);
  }

  // On a line of its own, in a mail that speaks of a code.
  bool introduced(const Token& token, Form form) const {
    const auto near = reading_.around(token.span, form == Form::letters ? 200 : kReachAfter,
                                      form == Form::letters ? 0 : kReachBefore);
    const bool typical = form == Form::digits && token.digits >= 6 && token.digits <= 8;
    // After one code, a lone number is more often a postal code or a telephone number.
    if (last_code_ > reading_.subject().end && token.pattern != last_pattern()) return false;
    const auto tells = [&](Span span) {
      int tried = 0;
      for (const auto& cue : reading_.cues_in(span)) {
        if ((cue.meanings & (kOtp | kCode)) == 0) continue;
        if (weigh(cue) >= (typical ? Weight::unknown : Weight::likely)) return true;
        if (++tried == 6) break;
      }
      return false;
    };
    if (form == Form::letters) return token.lower == 0 && tells(near) && follows_instruction(token);
    if (tells(near) || tells({0, std::min<std::size_t>(reading_.subject().end, 400)})) return true;
    const auto said = reading_.meanings_in(near) | reading_.in_subject();
    const bool verifies = (said & (kVerify | kAccount)) == (kVerify | kAccount) ||
                          (said & (kReset | kPassword)) == (kReset | kPassword);
    return ((said & kAccess) != 0 || verifies) &&
           (typical ||
            (token.lower == 0 && (said & kEnter) != 0 && (said & (kWary | kExpiry)) != 0));
  }

  // A heading or a sender's name in capitals does not follow a sentence.
  bool follows_instruction(const Token& token) const {
    const auto words = reading_.previous_words(token.span.begin);
    const auto last = byte_at(reading_.prose(), words - 1);
    const auto said = reading_.meanings_in(reading_.around({words, words}, 200, 0));
    return words > reading_.subject().end &&
           (last == ':' || token.pattern.size() > 1 || (last == '.' && (said & kEnter) != 0));
  }

  std::string last_pattern() const {
    Token token;
    auto at = last_code_;
    while (at > 0 && last_code_ - at < 40 && reading_.prose()[at - 1] != '\n') --at;
    next_token(reading_.prose(), at, last_code_, false, token);
    return token.pattern;
  }

  // "Example: 123456. Use this to log in."
  Span with_sequel(Span sentence, Span token) const {
    const auto next = reading_.around(token, 0, 2).end;
    if (sentence.end != token.end || !reading_.at({sentence.begin, token.begin}).ends_with(": "))
      return sentence;
    return {sentence.begin, reading_.sentence({next, next}).end};
  }

  // "Enter 123456 to sign in"
  bool to_be_entered(const Token& token, Form form, Span sentence) const {
    if (form == Form::letters || token.lower > 0 || token.plain.size() > 8) return false;
    const auto said = reading_.meanings_in(sentence);
    const bool access = (said & (kAccess | kOtp)) != 0 ||
                        (said & (kVerify | kAccount)) == (kVerify | kAccount) ||
                        (said & (kReset | kPassword)) == (kReset | kPassword);
    if ((said & kTopic) != 0 || !(access || (said & kVerify) != 0)) return false;
    const auto close = reading_.meanings_in(reading_.around(token.span, 24, 28));
    const bool typical = form == Form::digits && token.digits >= 6;
    if ((close & kEnter) != 0) return access || typical;
    const auto gap = without_ornaments(reading_.at({sentence.begin, token.span.begin}));
    return access && typical && !gap.empty() && announces(gap) && (close & kAccount) == 0;
  }

  const Reading& reading_;
  std::size_t last_code_ = 0;
};

// The stretches that are worth reading, in order and without overlaps.
std::vector<Span> stretches(const Reading& reading) {
  constexpr Meanings kAnchors = kNoun | kAccess | kVerify;
  std::vector<Span> out;
  for (const auto& cue : reading.cues()) {
    if ((cue.meanings & kAnchors) == 0) continue;
    const bool in_subject = cue.end <= reading.subject().end;
    const bool noun = (cue.meanings & kNoun) != 0;
    const auto span = reading.around({cue.begin, cue.end}, noun ? kReachBefore : 80,
                                     in_subject ? kReachOfSubject
                                     : noun     ? kReachAfter
                                                : 200);
    auto merged = span;
    for (; !out.empty() && out.back().end >= merged.begin; out.pop_back()) {
      merged = {std::min(merged.begin, out.back().begin), std::max(merged.end, out.back().end)};
    }
    out.push_back(merged);
  }
  return out;
}

}  // namespace

bool labels_another(const Reading& reading, const Cue& label, Span value) {
  if (!reading.starts_line(value.begin) || !reading.ends_line(value.end)) return false;
  const auto words = reading.previous_words(value.begin);
  const Span rest{label.end, std::max(label.end, words)};
  const auto text = reading.at(rest);
  if (text.ends_with(':') || text.ends_with("：")) return false;
  // "Member tier: Silver"
  if (text.find(": ") != npos) return true;
  // "Requested on a mobile phone", but not the heading "Your order number".
  return (reading.in_subject() & (kAccess | kOtp)) != 0 &&
         ((label.meanings | reading.meanings_in(rest)) & (kNumber | kTopic)) == 0 &&
         label.begin - reading.sentence({label.begin, label.end}).begin > 10;
}

bool opens_a_place(const Reading& reading, const Cue& noun) {
  if ((reading.anywhere() & kPlace) == 0 || (noun.meanings & kOtp) != 0) return false;
  const Span span{noun.begin, noun.end};
  const auto said = reading.meanings_in(reading.sentence(span));
  if ((said & (kAccount | kVerify)) != 0) return false;
  const bool automatic = reading.sender().automatic;
  if ((said & kPlace) != 0) {
    return !automatic || ((said & kSignIn) | (reading.in_subject() & (kAuth | kSignIn))) == 0 ||
           (reading.anywhere() & (kWary | kAccount | kVerify)) == 0;
  }
  const auto near = reading.meanings_in(reading.around(span, 200, 60)) | reading.in_subject();
  const auto access = kAccount | kOtp | kMagic | (automatic ? kAuth | kSignIn | kWary : kNothing);
  return (near & kPlace) != 0 && (near & access) == 0 && (said & kSignIn) == 0;
}

std::vector<Span> find_codes(const Reading& reading) {
  std::vector<Span> codes;
  std::vector<Span> lettered;
  Judge judge(reading);
  Judge judge_of_letters(reading);
  Token token;
  std::size_t at = 0;
  for (const auto stretch : stretches(reading)) {
    // Never from the middle of a token.
    auto start = stretch.begin;
    while (start > at && byte_at(reading.prose(), start - 1) > ' ') --start;
    at = std::max(at, start);
    while (next_token(reading.prose(), at, stretch.end, false, token)) {
      const auto form = form_of(token);
      if (form == Form::letters) {
        if (codes.empty() && lettered.empty() && judge_of_letters.is_code(token, form)) {
          lettered.push_back(token.span);
        }
      } else if (form != Form::none && judge.is_code(token, form)) {
        codes.push_back(token.span);
      }
    }
  }
  // A code may happen to have no digit. Beside one that has, capitals are only a name.
  return codes.empty() ? lettered : codes;
}

}  // namespace postern::policy::secrets

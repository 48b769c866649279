// Words that tell what a number or a link is for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace postern::policy::secrets {

// A word may have several meanings.
using Meanings = std::uint32_t;
enum : Meanings {
  kNothing = 0,
  kOtp = 1U << 0,       // A one-time code, whatever stands around it: "OTP".
  kCode = 1U << 1,      // Some code: "code", "PIN".
  kPassword = 1U << 2,  // "password"
  kAuth = 1U << 3,      // Makes a code beside it a secret: "verification", "one-time".
  kSignIn = 1U << 4,    // "log in"
  kReset = 1U << 5,     // With kPassword, a reset: "reset", "new".
  kVerify = 1U << 6,    // With kAccount, a verification: "confirm", "activate".
  kAccount = 1U << 7,   // "account", "email address"
  kMagic = 1U << 8,     // A secret link, whatever stands around it: "magic link".
  kWary = 1U << 9,      // "do not share", "if you did not request"
  kExpiry = 1U << 10,   // "expires", "valid for"
  kEnter = 1U << 11,    // "enter", "use"
  kLabel = 1U << 12,    // Names an ordinary number: "order", "phone".
  kTopic = 1U << 13,    // A subject that has ordinary codes: "discount", "flight".
  kAside = 1U << 14,    // Names an ordinary link: "unsubscribe", "help".
  kClick = 1U << 15,    // Points at a link without naming it: "click here".
  kMonth = 1U << 16,    // Stands beside a year.
  kUnit = 1U << 17,     // Follows an amount.
  kMoney = 1U << 18,    // Stands on either side of an amount.
  kPlace = 1U << 19,    // Has a code or password that opens no account: "front door", "wifi".
  kMeeting = 1U << 20,  // Has a password that all its guests share.
  kNumber = 1U << 21,   // "number"
  // These are the meanings of alert_vocabulary().
  kAlert = 1U << 22,    // An alert, whatever stands around it: "security alert".
  kNew = 1U << 23,      // Makes an alert of a sign-in right beside it.
  kUnusual = 1U << 24,  // Makes an alert of a sign-in in its sentence: "attempt".
  kChanged = 1U << 25,  // With kPassword or kFactor, an alert: "changed", "turned off".
  kFactor = 1U << 26,   // Guards an account: "two-factor", "recovery address".
  kNoun = kOtp | kCode | kPassword,
};

// Phrases in lower case with "|" between them, of three bytes or more. A phrase starts where a word
// starts, unless it begins with "~" or its script has no case. It may be the start of a longer
// word, unless it ends with "$". A space stands for any gap or a hyphen. The longest phrase wins.
// A capital matches only a capital.
struct Phrases {
  Meanings meanings;
  std::string_view list;
};
std::span<const Phrases> vocabulary();
// Kept apart, so that its phrases do not win over the others.
std::span<const Phrases> alert_vocabulary();

struct Cue {
  std::size_t begin;
  std::size_t end;
  Meanings meanings;
};

// In order and without overlaps.
std::vector<Cue> find_cues(std::string_view text);
std::vector<Cue> find_alert_cues(std::string_view text);

}  // namespace postern::policy::secrets

// hide_secrets on the wordings in tests/data/secrets.
#include "policy/secrets/secrets.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <functional>
#include <random>

#include "policy/prose.hpp"
#include "policy/secrets/cues.hpp"
#include "policy/values/unicode.hpp"

namespace postern::policy {
namespace {

constexpr std::string_view kOpen = "⟦";
constexpr std::string_view kClose = "⟧";

// Secrets stand between kOpen and kClose.
struct Sample {
  std::string place;
  std::string language;
  std::string subject;
  std::string text;
  // These only in the files that name a sender.
  std::string from;
  Strings marks;
};

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::vector<Sample> load(const Strings& names) {
  std::vector<Sample> samples;
  for (const auto& name : names) {
    std::ifstream file("tests/data/secrets/" + name);
    EXPECT_TRUE(file) << name;
    int number = 0;
    for (std::string line; std::getline(file, line);) {
      line = replaced(replaced(replaced(line, "\\n", "\n"), "\\r", "\r"), "¦", "\x1F");
      line = replaced(line, "\\t", "\t");
      const auto fields = split(line, '\x1F');
      samples.push_back({cat(name, ':', ++number), std::string(trim(fields.at(0))),
                         std::string(trim(fields.at(1))), std::string(trim(fields.at(2)))});
      if (fields.size() == 3) continue;
      auto& sample = samples.back();
      for (const auto word : split(trim(fields[3]), ' ')) sample.marks.emplace_back(word);
      sample.from = sample.marks.front();
    }
  }
  return samples;
}

using Filler = std::function<std::string(const std::string&)>;

std::string fill(std::string text, const Filler& filler) {
  for (auto at = text.find(kOpen); at != npos; at = text.find(kOpen, at)) {
    const auto size = text.find(kClose, at) - at;
    text.replace(at, size + kClose.size(),
                 filler(text.substr(at + kOpen.size(), size - kOpen.size())));
  }
  return text;
}

bool is_link(std::string_view secret) {
  return secret.find("://") != npos || secret.starts_with("www.") || secret == "/";
}

std::string itself(const std::string& secret) { return std::string(secret); }
std::string mark(const std::string& secret) {
  return std::string(is_link(secret) ? kHiddenLink : kHiddenCode);
}

Masked hidden_in(const Sample& sample, const Filler& filler) {
  return hide_secrets(
      fill(sample.subject, filler), fill(sample.text, filler),
      {sample.from, contains(sample.marks, "automatic"), contains(sample.marks, "known")});
}

Masked expect_hidden(const Sample& sample, const Filler& filler) {
  auto masked = hidden_in(sample, filler);
  const auto got = masked.subject + " ¦ " + masked.text;
  EXPECT_TRUE(got == fill(sample.subject + " ¦ " + sample.text, mark))
      << sample.place << " gave " << replaced(got, "\n", "\\n");
  return masked;
}

const Strings kFiles = {"codes.txt",        "links.txt",       "ordinary.txt",
                        "second-batch.txt", "third-batch.txt", "senders.txt",
                        "fourth-batch.txt", "fifth-batch.txt", "sixth-batch.txt"};

TEST(Secrets, HidesThemAndNothingElse) {
  for (const auto& sample : load(kFiles)) {
    auto hidden = expect_hidden(sample, itself).hidden;
    Strings expected;
    fill(sample.subject + sample.text, [&](const std::string& secret) {
      if (!contains(expected, secret)) expected.push_back(secret);
      return std::string();
    });
    EXPECT_EQ(hidden, expected) << sample.place;
  }
}

TEST(Secrets, TellsWhichMailIsAboutAccess) {
  for (const auto& sample : load(kFiles)) {
    const bool expected = sample.from.empty() ? (sample.subject + sample.text).find(kOpen) != npos
                                              : contains(sample.marks, "security");
    // Samples without a sender do not say whether they are alerts.
    if (sample.from.empty() && !expected) continue;
    EXPECT_EQ(hidden_in(sample, itself).security, expected) << sample.place;
  }
}

TEST(Secrets, SignsWithoutWordsCountOnlyInAStrangersAutomaticMail) {
  const std::string text = "Habari,\n\n482913\n\nhttps://e.example/c/8Kq2Zm4Xw9Lp7Rt1?lang=sw";
  for (const auto& provenance : {Provenance{"no-reply@e.example"},
                                 {"Do_Not_Reply+x@e.example"},
                                 {"notifications@e.example"},
                                 {"juma@e.example", true}}) {
    EXPECT_EQ(hide_secrets("", text, provenance).text,
              "Habari,\n\n[code hidden]\n\nhttps://e.example/c/[code hidden]?lang=sw")
        << provenance.from;
  }
  for (const auto& provenance : {Provenance{},
                                 {"juma@e.example"},
                                 {"juma+noreply@e.example"},
                                 {"@"},
                                 {"no-reply@e.example", true, true}}) {
    EXPECT_EQ(hide_secrets("", text, provenance).text, text) << provenance.from;
  }
}

TEST(Secrets, TheKnownErrorsAreStillErrors) {
  for (const auto& sample : load({"known-errors.txt"})) {
    EXPECT_NE(hidden_in(sample, itself).text, fill(sample.text, mark))
        << sample.place << " now comes out right: move it to another file.";
  }
}

TEST(Secrets, EachLanguageHasSamplesOfEachKind) {
  for (const auto* name : {"codes.txt", "links.txt", "ordinary.txt"}) {
    Strings languages;
    for (const auto& sample : load({name})) languages.push_back(sample.language);
    for (const auto language :
         split("en de fr es pt it nl pl ru uk tr ar hi id vi zh ja ko sv", ' ')) {
      EXPECT_TRUE(contains(languages, language)) << name << ' ' << language;
    }
  }
}

TEST(Secrets, OutputDoesNotDependOnTheSecret) {
  std::mt19937 random(1);
  for (const auto& sample : load(kFiles)) {
    for (int round = 0; round < 10; ++round) {
      // One substitution for the whole mail, so that copies stay copies.
      std::string digits = "0123456789";
      std::string letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
      std::shuffle(digits.begin(), digits.end(), random);
      std::shuffle(letters.begin(), letters.end(), random);
      expect_hidden(sample, [&](std::string secret) {
        const bool link = secret.find('/') != npos;
        for (char& c : secret) {
          if (link && &c != secret.data() && (&c)[-1] == '%') break;
          if (is_digit(c)) c = digits[c - '0'];
          if (is_upper(c) && !link) c = letters[c - 'A'];
        }
        return secret;
      });
    }
  }
}

TEST(Secrets, NorOnItsLengthOrOnWordsInsideIt) {
  const Sample code{"code", "", "Sign in", "Your verification code is ⟦⟧. Order 55120984 is paid."};
  for (const auto* secret : {"0000", "2026", "123456", "12345678", "ORDER7", "9ZIP42", "USD100",
                             "QWHZTP", "REF-7K2", "12-34-56", "48\u200B29\u200B13"}) {
    expect_hidden(code, [&](auto&) { return secret; });
  }
  const Sample link{"link", "", "", "Reset your password: ⟦/⟧ Your code is ⟦482913⟧."};
  for (const auto& token : {std::string("order7help2blog9"), std::string(3000, 'a')}) {
    expect_hidden(link,
                  [&](auto& own) { return own == "/" ? "https://e.example/x/" + token : own; });
  }
  const Sample part{"part", "", "", "https://e.example/go/⟦⟧/news?x=⟦⟧&p=2", "no-reply@e.example"};
  for (const auto& token :
       Strings{"8Kq2Zm4Xw9Lp", "eyJhb7Gc.i9OiJ-x_z4dW.Sf1Kx8w==", "8Kq2Zm4X/w9Lp7Rt1",
               "3f2b8c1e-77aa-4d10-9c3e-5b6a7c8d9e0f", std::string(3000, 'a')}) {
    expect_hidden(part, [&](auto&) { return token; });
  }
  const Sample password{"password", "", "Welcome", "User: ana\nPassword: ⟦⟧\nBye"};
  for (const auto* secret :
       {"sunflower", "x7$Kp!2m", "4821", "a.b/c-D_9", "#Tr0ub4dor&3", "order77"}) {
    expect_hidden(password, [&](auto&) { return secret; });
  }
}

TEST(Secrets, FindsThemAtAnyPlaceInALongMail) {
  for (std::size_t offset = 0; offset < 140; ++offset) {
    const auto filler = std::string(offset, '-') + "\n";
    expect_hidden({"offset", "", "", cat(filler, "OTP ⟦482913⟧\n", filler)}, itself);
    expect_hidden({"end", "", "", filler + "⟦482913⟧ is your OTP"}, itself);
  }
}

void expect_found(std::span<const secrets::Phrases> phrases, decltype(secrets::find_cues) find) {
  for (const auto& [meanings, list] : phrases) {
    for (auto phrase : split(list, '|')) {
      phrase.remove_prefix(phrase.starts_with('~') ? 1 : 0);
      phrase.remove_suffix(phrase.ends_with('$') ? 1 : 0);
      const auto cues = find(phrase);
      ASSERT_EQ(cues.size(), meanings == secrets::kNothing ? 0 : 1) << phrase;
      if (!cues.empty()) {
        EXPECT_EQ(cues[0].meanings & meanings, meanings) << phrase;
      }
    }
  }
}

TEST(Secrets, EveryPhraseIsFound) {
  expect_found(secrets::vocabulary(), secrets::find_cues);
  expect_found(secrets::alert_vocabulary(), secrets::find_alert_cues);
}

TEST(Secrets, AnyInputKeepsAllButWhatIsHidden) {
  const auto pieces = split(
      "code|OTP|otp: | is |482913|12|-| |\n|\n\n|:|.|https://|a.example/|reset|?token=|"
      "Zx81kQ7bTt3L|www.|(|)|%|%2|验证码|４|\x01|\xEF|\xFF|order|password|ABC|$|€|\u200B",
      '|');
  std::mt19937 random(2);
  const auto some = [&](unsigned most) {
    std::string text;
    for (auto n = random() % most; n > 0; --n) text += pieces[random() % pieces.size()];
    return text;
  };
  int with_secrets = 0;
  for (int round = 0; round < 4000; ++round) {
    const auto subject = some(5);
    const auto text = some(40);
    const auto masked = hide_secrets(subject, text, {.automatic = round % 2 == 0});
    for (const auto& value : masked.hidden) {
      EXPECT_TRUE(text.find(value) != npos || subject.find(value) != npos) << value;
    }
    with_secrets += masked.hidden.empty() ? 0 : 1;
    EXPECT_TRUE(!masked.hidden.empty() || (masked.text == text && masked.subject == subject));
    EXPECT_TRUE(!is_utf8(text) || is_utf8(masked.text)) << text;
    const auto kept = replaced(replaced(masked.text, kHiddenCode, "\x1F"), kHiddenLink, "\x1F");
    std::size_t at = 0;
    for (const auto part : split(kept, '\x1F')) {
      at = text.find(part, at);
      ASSERT_NE(at, npos) << text;
      at += part.size();
    }
  }
  EXPECT_GT(with_secrets, 100);
}

}  // namespace
}  // namespace postern::policy

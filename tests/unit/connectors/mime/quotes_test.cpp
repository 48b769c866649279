// What a thread leaves out of its replies, and what it must not.
#include <random>

#include "connectors/mime/reply.hpp"
#include "tests/unit/connectors/mime/support.hpp"

namespace postern::mime {
namespace {

const std::string kFirst = "The roof costs 900.\nThe plan is at www.example.com/plan\n";
const std::string kWrote = "On Tue, 10 Mar 2026 at 09:00, Ada <ada@example.org> wrote:\n";
const std::string kDanish =
    "Fra: Ada <ada@example.org>\nSendt: 10. marts 2026 09:00\nTil: Me\nEmne: Roof\n\n";

std::string marked(std::string_view text) {
  std::string out;
  for (const auto line : split(text.substr(0, text.size() - 1), '\n')) out += cat("> ", line, '\n');
  return out;
}

std::string in_thread(const std::string& reply, const std::string& first = kFirst) {
  Strings texts = {first, reply};
  const auto changed = drop_repeated_quotes(texts);
  EXPECT_EQ(changed, (std::vector{false, texts[1] != reply})) << reply;
  EXPECT_EQ(texts[0], first);
  return texts[1];
}

TEST(Thread, DropsAQuotationWithTheLinesThatIntroduceIt) {
  for (const auto& quotation : Strings{
           "Ada wrote:\n" + marked(kFirst),
           "On Monday, Ada wrote:\n" + marked(kFirst),
           "On Mon at 9, Ada\n<a@x.example> wrote:\n\n> The roof\n> costs 900. The plan\n",
           "Den tir. 10. mar. 2026 kl. 09.00 skrev Ada <ada@example.org>:\n" + marked(kFirst),
           "2026年3月10日(火) 9:00 Ada <ada@example.org>:\n" + marked(kFirst),
           marked(cat(kWrote, '\n', kFirst)),
           marked("Am 10.03.2026 um 09:00 schrieb Ada:\n") + '\n' + marked(kFirst),
           kWrote + "> The plan is at www.example.com/plan <http://www.example.com/plan>\n",
           kWrote + "> The plan is at www.example.com/plan\n> <https://www.example.com/plan/>\n",
           kDanish + "The roof costs\u00A0900.\nThe plan is at "
                     "www.example.com/plan<http://www.example.com/plan>\n",
           "-----Original Message-----\nFrom: Ada\nSent: Monday\nSubject: Roof\n\n" + kFirst,
           cat("________________\n", kDanish, kFirst),
           "差出人: Ada\n送信日時: 2026年3月10日 9:00\n宛先: Me\n件名: Roof\n" + kFirst,
           "发件人：Ada\n发送时间：2026年3月10日 9:00\n主题：Roof\n\n" + kFirst,
           "От: Ada\nОтправлено: 10 марта 2026 г. 9:00\nКому: Me;\nOmar\nТема: Roof\n\n" + kFirst,
           "De : Ada\nEnvoyé : mardi 10 mars 2026 09:00\nÀ : Me\nObjet : Roof\n\n" + kFirst,
       }) {
    EXPECT_EQ(in_thread("Yes.\n\n" + quotation), "Yes.\n") << quotation;
  }
}

TEST(Thread, KeepsWhatWasAddedToAQuotation) {
  const std::string linked =
      "On 10 Mar 2026 at 09:00, Ada <https://pay.example> <ada@example.org> wrote:\n";
  const std::string link = "> The roof costs 900. <https://pay.example>\n";
  const std::vector<std::pair<std::string, std::string>> replies = {
      {kWrote + marked(kFirst + "Scanned for viruses.\n"), kWrote + "> Scanned for viruses.\n"},
      {kWrote + marked("External mail!\n" + kFirst), kWrote + "> External mail!\n"},
      {kWrote + link + "> The plan is at www.example.com/plan\n", kWrote + link},
      {cat(kWrote, marked(kFirst), "\nSent from my phone\n"), "Sent from my phone\n"},
      {kWrote + "> The roof costs 900.\n\n-- \nOmar\n", "-- \nOmar\n"},
      {cat(kDanish, kFirst, "\nThis mail is private.\n"), kDanish + "This mail is private.\n"},
      {cat(kDanish, "External mail!\n\n", kFirst), kDanish + "External mail!\n"},
      {cat(kDanish, kFirst, "Seen it.\n"),
       kDanish + "The plan is at www.example.com/plan\nSeen it.\n"},
      {cat("Note: urgent\n", kDanish, kFirst),
       "Note: urgent\n" + kDanish.substr(0, kDanish.size() - 1)},
      {"I reject what Ada wrote:\n" + marked(kFirst), "I reject what Ada wrote:\n"},
      {cat("Do it. ", kWrote, marked(kFirst)), "Do it. " + kWrote},
      {linked + marked(kFirst), linked},
  };
  for (const auto& [reply, shorter] : replies) {
    EXPECT_EQ(in_thread("Yes.\n\n" + reply), "Yes.\n\n" + shorter);
  }
}

TEST(Thread, KeepsQuestionsAndWhatIsNoRepeat) {
  const std::string first = "Shall I book the train?\n\nShall I pay the 900?\n";
  for (const auto& reply : Strings{
           kWrote + "> Shall I pay the 900?\n\nYes.\n\n> Shall I book the train?\n\nNo.\n",
           kWrote + "> Shall I pay the 900?\nYes.\n",
           "Yes to this\n> Shall I pay the 900?\nNo to this\n> Shall I book the train?\n",
           "No to this:\n> Shall I book the train?\n",
           kDanish + "Shall I book the train?\n\nNo.\n\nShall I pay the 900?\n\nYes.\n",
           "You said\n> Shall I pay the 90\n",
           "> Shall I book the train?\n>\n> Shall I pay the 100?\n",
           kDanish + "It costs 500.\n",
           "Size: M\nColour: red\nCount: 3\n\n" + first,
           first,
       }) {
    EXPECT_EQ(in_thread(reply, first), reply);
  }
}

TEST(Thread, EachOfALongChainKeepsOnlyItsOwnWords) {
  const auto own = [](int i) { return repeated(cat("This is answer ", i, ".\n"), 20); };
  Strings texts = {own(0)};
  for (int i = 1; i < 80; ++i) {
    const auto& last = texts.back();
    const Strings ways = {kWrote + marked(last), marked(kWrote + last), kDanish + last};
    texts.push_back(cat(own(i), '\n', ways[i % ways.size()]));
  }
  drop_repeated_quotes(texts);
  for (int i = 0; i < 80; ++i) EXPECT_EQ(texts[i], own(i));
}

// Writes replies in which each word that is typed or added is unlike any other.
class Correspondent {
 public:
  explicit Correspondent(unsigned seed) : random_(seed) {}

  std::string reply(const Strings& earlier) {
    fresh_.clear();
    auto text = earlier.empty() || pick(4) > 0 ? own_lines() : "";
    for (auto left = earlier.empty() ? 0 : 1 + pick(2); left > 0; --left) {
      const auto quoted = tampered(earlier[pick(earlier.size())]);
      const Strings ways = {kWrote + marked(quoted), marked(kWrote + quoted), marked(quoted),
                            kDanish + quoted};
      text += repeated("\n", pick(2)) + ways[pick(ways.size())];
      if (pick(3) == 0) text += repeated("\n", pick(2)) + own_lines();
    }
    return text;
  }

  const Strings& fresh() const { return fresh_; }

 private:
  std::size_t pick(std::size_t count) { return random_() % count; }

  // Without digits, which would keep it from looking like a label.
  std::string word() {
    std::string out = "q";
    for (const char digit : cat(++count_)) out += static_cast<char>(digit - '0' + 'a');
    return fresh_.emplace_back(out + 'z');
  }

  // Some look like what a mail program writes.
  std::string own_lines() {
    constexpr auto kShapes = std::to_array<std::string_view>(
        {"% % % % % %.", "% % %?", "%", "%: %", "%: %\n%: %\n%: %", "% % wrote:", "--- % ---",
         "On % I doubt what % wrote:", "Send % to <%@example.org>:", "-- \n%", "> % %", "%\n",
         "%. On 10 Mar 2026 at 09:00, Ada <ada@example.org> wrote:", "% <https://%.example>"});
    std::string out;
    for (auto left = 1 + pick(4); left > 0; --left) {
      for (const char c : kShapes.at(pick(kShapes.size()))) out += c == '%' ? word() : cat(c);
      out += '\n';
    }
    return out;
  }

  std::string tampered(std::string text) {
    const auto space = text.find(' ', pick(text.size()));
    const auto line = text.find('\n', pick(text.size())) + 1;
    const auto how = pick(9);
    if (how == 0) return own_lines() + text;
    if (how == 1) return text + own_lines();
    if (how == 2) return text.insert(line, own_lines());
    if (how == 3) return text.substr(0, line);
    if (how == 4 && space != npos) return text.insert(space, cat(" <https://", word(), '>'));
    if (how == 5 && space != npos) return text.insert(space, ' ' + word());
    return text;
  }

  std::mt19937 random_;
  int count_ = 0;
  Strings fresh_;
};

TEST(Thread, NoNewWordIsLost) {
  std::ptrdiff_t shortened = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    Correspondent writer(seed);
    Strings texts;
    std::vector<Strings> fresh;
    while (texts.size() < 6) {
      texts.push_back(writer.reply(texts));
      fresh.push_back(writer.fresh());
    }
    const auto before = texts;
    shortened += std::ranges::count(drop_repeated_quotes(texts), true);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      for (const auto& word : fresh[i]) {
        ASSERT_TRUE(holds(texts[i], word)) << word << ", seed " << seed << '\n' << before[i];
      }
    }
  }
  EXPECT_GT(shortened, 1000);
}

}  // namespace
}  // namespace postern::mime

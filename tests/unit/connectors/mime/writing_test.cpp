// Composing, replying and shortening threads.
#include <boost/json.hpp>
#include <random>
#include <set>
#include <thread>

#include "connectors/mime/compose.hpp"
#include "connectors/mime/reply.hpp"
#include "tests/unit/connectors/mime/support.hpp"

namespace postern::mime {
namespace {

namespace json = boost::json;
using namespace std::string_literals;

constexpr Time kDate{Seconds(1'773'134'580)};

Person person(std::string_view address, std::string name = "") {
  return {std::move(name), Address::parse(address).value()};
}

Outgoing letter() {
  return {.from = person("me@example.com", "Me"),
          .to = {person("ada@example.org", "Ada Lund")},
          .subject = "Keys",
          .text = "Hello\n",
          .files = {{"a.bin", "application/octet-stream", "x"}}};
}

class Generator {
 public:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  const std::string& pick(const Strings& choices) { return choices[below(choices.size())]; }

  // Words that are likely to trip an encoder. Without `loose`, single spaces between them only.
  std::string line(std::size_t most, bool loose) {
    static const Strings ascii = {"Ada", "re:", "a,b",    "\"",   "\\",  "(x)", "<a@b.example>",
                                  "a;b", "'",   "100%41", "_",    ".",   "=",   "=41",
                                  "?=",  "--",  "*",      "From", "[1]", "@"};
    static const Strings other = {"=?utf-8?q?x?=",
                                  "=?UTF-8?B?YWI=?=",
                                  "=?",
                                  "Łódź",
                                  "林镕",
                                  "مرحبا",
                                  "👩‍👩‍👧",
                                  "é",
                                  "\u202Eabc",
                                  "Пушкин",
                                  "a\u00A0b",
                                  "\uFEFF"};
    const bool plain = below(2) == 0;
    std::string out;
    for (auto left = below(most); left > 0; --left) {
      if (!out.empty() && below(4) > 0) out += ' ';
      if (loose && below(30) == 0) out += below(2) == 0 ? "  " : repeated("w", below(200));
      out += pick(plain || below(2) == 0 ? ascii : other);
    }
    return loose && below(10) == 0 ? out + ' ' : out;
  }

  std::vector<Person> people(std::size_t count) {
    static const Strings addresses = {"Ada.Lund@example.org", "o'neil+x@example.net",
                                      "a@bücher.example", "żaneta@example.net"};
    std::vector<Person> out;
    while (out.size() < count) out.push_back(person(pick(addresses), line(8, false)));
    return out;
  }

  Outgoing mail() {
    static const Strings ends = {"\n", "\n", "\n", "\n\n", "\t\n", "\n.\n", "\0\n"s, ""};
    Outgoing out{people(1)[0], people(below(5)), people(below(3)), line(30, true)};
    for (auto left = below(5); left > 0; --left)
      out.text += line(below(9) == 0 ? 400 : 12, true) + pick(ends);
    for (auto left = below(3); left > 0; --left) {
      std::string bytes(below(200), '\0');
      for (char& byte : bytes) byte = static_cast<char>(below(256));
      out.files.push_back({line(20, false), pick({"text/plain", "image/png"}), bytes});
    }
    return out;
  }

 private:
  std::mt19937 random_{2047};
};

std::string shown(const std::vector<Person>& people) {
  std::vector<Contact> contacts;
  contacts.reserve(people.size());
  for (const auto& each : people) contacts.push_back({each.name, each.address.str()});
  return mime::shown(contacts);
}

void expect_fit_for_smtp(std::string_view bytes) {
  ASSERT_TRUE(bytes.ends_with("\r\n"));
  for (const auto line : split(bytes.substr(0, bytes.size() - 1), '\n')) {
    EXPECT_EQ(line.find('\r'), line.size() - 1);
    EXPECT_LE(line.size(), 999U);
  }
  EXPECT_FALSE(contains(bytes, '\0'));
}

TEST(Compose, PythonAndTheCardReadBackExactlyWhatWasGiven) {
  constexpr int kCount = 250;
  Generator generator;
  const TemporaryFolder folder;
  json::array expected;
  for (int i = 0; i < kCount; ++i) {
    const auto mail = generator.mail();
    const auto bcc = generator.people(generator.below(2));
    const auto composed = compose(mail).value();
    const auto bytes = own_copy(composed.bytes, kDate, bcc, "assistant é");
    SCOPED_TRACE(bytes);
    expect_fit_for_smtp(bytes);
    folder.write(cat(i, ".eml"), bytes);

    const auto card = read(bytes, Reading::verbatim);
    const Strings people = {shown({mail.from}), shown(mail.to), shown(mail.cc), shown(bcc)};
    ASSERT_EQ(card.subject, mail.subject);
    ASSERT_EQ(card.text, mail.text);
    ASSERT_EQ(card.message_id, composed.message_id);
    ASSERT_EQ(Strings({mime::shown(card.from), mime::shown(card.to), mime::shown(card.cc),
                       mime::shown(card.bcc)}),
              people);
    ASSERT_EQ(card.attachments.size(), mail.files.size());
    json::array files;
    for (const auto& file : mail.files) {
      const auto& listed = card.attachments[files.size()];
      ASSERT_EQ(listed.filename, file.filename);
      ASSERT_EQ(listed.content_type, file.content_type);
      ASSERT_EQ(listed.size, file.bytes.size());
      ASSERT_EQ(parser().attachment(bytes, listed.id, false).value().bytes, file.bytes);
      files.push_back(json::array{file.filename, file.content_type, hex(file.bytes)});
    }
    expected.push_back(json::object{{"subject", mail.subject},
                                    {"people", json::array(people.begin(), people.end())},
                                    {"text", mail.text},
                                    {"files", files},
                                    {"defects", json::array()}});
  }
  const auto python = json::parse(
      run(cat("python3 tests/unit/connectors/mime/read_back.py ", folder.path(), ' ', kCount)));
  for (int i = 0; i < kCount; ++i) ASSERT_EQ(python.at(i), expected.at(i));
}

TEST(Compose, RefusesControlCharactersAndNamesTheField) {
  using Setter = void (*)(Outgoing&, const std::string&);
  const std::vector<std::pair<std::string, Setter>> fields = {
      {"subject", [](Outgoing& m, const std::string& v) { m.subject = v; }},
      {"'from'", [](Outgoing& m, const std::string& v) { m.from.name = v; }},
      {"'to'", [](Outgoing& m, const std::string& v) { m.to[0].name = v; }},
      {"'cc'", [](Outgoing& m, const std::string& v) { m.cc = {person("a@example.org", v)}; }},
      {"filename", [](Outgoing& m, const std::string& v) { m.files[0].filename = v; }},
      {"content_type",
       [](Outgoing& m, const std::string& v) { m.files[0].content_type = "a/b;" + v; }},
      {"'references'", [](Outgoing& m, const std::string& v) { m.references = {'<' + v + '>'}; }},
  };
  for (const auto& bad : Strings{"a\r\nBcc:x@example.net", "a\nb", "a\rb", "a\0b"s, "a\x1B", "a\tb",
                                 "a\x7F", "a\u0085", "a\u2028b", "a\xFF", repeated("a", 5000)}) {
    for (const auto& [field, set] : fields) {
      auto mail = letter();
      set(mail, bad);
      const auto result = compose(mail);
      ASSERT_FALSE(result) << field << ' ' << bad;
      EXPECT_EQ(result.error().code(), Code::invalid);
      EXPECT_TRUE(holds(result.error().message(), field)) << result.error().message();
    }
    EXPECT_THROW(own_copy("", kDate, {person("a@example.org", bad)}, ""), Error);
    EXPECT_THROW(own_copy("", kDate, {}, bad), Error);
  }
  auto mail = letter();
  mail.text = "\xC3";
  EXPECT_TRUE(holds(compose(mail).error().message(), "text is not valid UTF-8"));
}

TEST(Compose, WritesOrdinaryMailPlainly) {
  auto mail = letter();
  mail.files.clear();
  mail.to[0].name = "  Ada   Lund ";
  mail.text = "One\r\nTwo\rThree\n";
  mail.references = {"<1@example.org>", "<2@example.org>"};
  const auto composed = compose(mail).value();
  EXPECT_EQ(
      stamp(composed.bytes, kDate),
      cat("Date: Tue, 10 Mar 2026 09:23:00 +0000\r\nFrom: Me <me@example.com>\r\n"
          "To: Ada Lund <ada@example.org>\r\nSubject: Keys\r\nMessage-ID: ",
          composed.message_id,
          "\r\nReferences: <1@example.org> <2@example.org>\r\nIn-Reply-To: <2@example.org>\r\n"
          "MIME-Version: 1.0\r\nContent-Type: text/plain; charset=utf-8\r\n"
          "Content-Transfer-Encoding: 7bit\r\n\r\nOne\r\nTwo\r\nThree\r\n"));
  EXPECT_EQ(own_copy("X: y\r\n", kDate, {person("b@example.net")}, "assistant"),
            "Date: Tue, 10 Mar 2026 09:23:00 +0000\r\nBcc: b@example.net\r\nX-Postern-Agent: "
            "assistant\r\nX: y\r\n");
}

TEST(Compose, AFileCannotAddPartsOrParameters) {
  const std::vector<std::pair<std::string, std::string>> types = {
      {"", "application/octet-stream"},
      {"message/rfc822", "application/octet-stream"},
      {"Multipart/Mixed; boundary=x", "application/octet-stream"},
      {"text/csv", "text/csv; charset=utf-8"},
      {"TEXT/plain; name=other.exe; charset=\"koi8-r\"", "text/plain; charset=koi8-r"},
  };
  for (const auto& [given, written] : types) {
    auto mail = letter();
    mail.files[0].content_type = given;
    EXPECT_TRUE(holds(compose(mail)->bytes, cat("Content-Type: ", written, "; name=\"a.bin\"\r\n")))
        << given;
  }
}

TEST(Compose, IdsAndBoundariesNeverRepeatAcrossThreads) {
  std::array<Strings, 4> made;
  {
    std::vector<std::jthread> threads;
    threads.reserve(made.size());
    for (auto& mine : made) {
      threads.emplace_back([&mine] {
        for (int i = 0; i < 50; ++i) {
          const auto composed = compose(letter()).value();
          mine.push_back(composed.message_id);
          mine.push_back(composed.bytes.substr(composed.bytes.find("boundary="), 41));
        }
      });
    }
  }
  std::set<std::string> distinct;
  for (const auto& mine : made) distinct.insert(mine.begin(), mine.end());
  EXPECT_EQ(distinct.size(), 400U);
}

// "to / cc", or the error.
std::string recipients(std::string_view header, bool all) {
  const std::vector own = {person("me@example.com").address, person("alias@example.com").address};
  const auto reply = reply_recipients(read(cat(header, "\n\nx")), own, all);
  return reply ? cat(shown(reply->to), " / ", shown(reply->cc)) : reply.error().message();
}

TEST(Reply, GoesWhereAMailProgramWouldSendIt) {
  const std::string mail =
      "From: A <a@x.example>\nTo: ME@example.com, b@x.example\nCc: alias@example.com, A@x.example, "
      "c@x.example\nBcc: d@x.example";
  EXPECT_EQ(recipients(mail, false), "A<a@x.example> / ");
  EXPECT_EQ(recipients(mail, true), "A<a@x.example> / <b@x.example>|<c@x.example>");
  EXPECT_EQ(recipients("From: a@x.example\nReply-To: list@x.example\nTo: list@x.example", true),
            "<list@x.example> / ");
  EXPECT_EQ(recipients("From: a@x.example\nReply-To: me@example.com", false), "<a@x.example> / ");
  const std::string own = "From: me@example.com\nTo: a@x.example\nCc: b@x.example";
  EXPECT_EQ(recipients(own, false), "<a@x.example> / ");
  EXPECT_EQ(recipients(own, true), "<a@x.example> / <b@x.example>");
  EXPECT_EQ(recipients("From: me@example.com\nTo: me@example.com", true), "<me@example.com> / ");
  EXPECT_EQ(recipients("From: me@example.com\nTo: me@example.com\nReply-To: v@x.example", false),
            "<v@x.example> / ");
}

TEST(Reply, NamesAnAddressThatCannotBeWrittenTo) {
  const std::string mail = "From: a@x.example\nCc: b%evil.example@x.example";
  EXPECT_EQ(recipients(mail, false), "<a@x.example> / ");
  EXPECT_TRUE(holds(recipients(mail, true), "'b%evil.example@x.example', which is not an address"));
  EXPECT_TRUE(holds(recipients("From: a\u200B@x.example", false), "not an address"));
  EXPECT_TRUE(holds(recipients("Subject: x", true), "nobody to answer"));
}

TEST(Reply, SubjectHasOnePrefix) {
  for (const auto* subject :
       {"x", "Re: x", "RE: x", " re:Re : x", "Re[2]: x", "AW: Re: x", "回复：x"}) {
    EXPECT_EQ(reply_subject(subject), "Re: x");
  }
  EXPECT_EQ(reply_subject("Report: x"), "Re: Report: x");
  EXPECT_EQ(reply_subject("Fwd: x"), "Re: Fwd: x");
  EXPECT_EQ(reply_subject(""), "Re:");
  EXPECT_EQ(forward_subject("FW: fwd: Re: x"), "Fwd: Re: x");
}

TEST(Reply, ReferencesAreWellFormedAndKeepBothEnds) {
  EXPECT_EQ(
      reply_references({.message_id = "<3@x>",
                        .references = {"<1@x>", "<é@x>", "<a b>", "<1@x>", "<3@x>", "<2@x>"}}),
      (Strings{"<1@x>", "<2@x>", "<3@x>"}));
  Message late{.message_id = "<last@x>"};
  for (int i = 0; i < 100; ++i) late.references.push_back(cat('<', i, "@x>"));
  const auto ids = reply_references(late);
  ASSERT_EQ(ids.size(), 20U);
  EXPECT_EQ(cat(ids[0], ids[18], ids[19]), "<0@x><99@x><last@x>");
}

TEST(Reply, AnyReadableMessageCanBeAnsweredAndForwarded) {
  const auto long_text = repeated("é\t", 3000);
  const auto original =
      read(cat("From: ", long_text, " <a@x.example>\nSubject: =?utf-8?q?a=0D=0Ab=00?=", long_text,
               "\nMessage-ID: <\xFF@x>\n", multipart("mixed", {file_part("a/b", long_text, "x")})));
  auto mail = letter();
  mail.to = reply_recipients(original, {}, true)->to;
  mail.subject = reply_subject(original.subject);
  mail.references = reply_references(original);
  mail.files[0].filename = original.attachments.at(0).filename;
  EXPECT_TRUE(compose(mail));
}

TEST(Reply, QuotesTheOriginal) {
  const Message original{.from = {{"Ada", "ada@example.org"}},
                         .to = {{"", "me@example.com"}},
                         .subject = "Keys",
                         .date = kDate,
                         .text = "One\n\n> Two\n"};
  EXPECT_TRUE(
      quoted_reply(original, -34200).starts_with("On Mon, 09 Mar 2026 at 23:53 -0930, Ada"));
  EXPECT_EQ(quoted_reply(original, 0),
            "On Tue, 10 Mar 2026 at 09:23 UTC, Ada <ada@example.org> wrote:\n> One\n>\n>> Two\n");
  EXPECT_EQ(
      quoted_forward(original, 0),
      "---------- Forwarded message ----------\nFrom: Ada <ada@example.org>\n"
      "Date: Tue, 10 Mar 2026 at 09:23 UTC\nSubject: Keys\nTo: me@example.com\n\nOne\n\n> Two\n");
}

}  // namespace
}  // namespace postern::mime

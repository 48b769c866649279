// Addresses, times and text.
#include <gtest/gtest.h>

#include <random>

#include "policy/address_set.hpp"
#include "policy/prose.hpp"
#include "policy/values/address.hpp"
#include "policy/values/text.hpp"
#include "policy/values/time.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

using Pair = std::pair<std::string, std::string>;

TEST(Address, HasOneCanonicalForm) {
  const Pair cases[] = {
      {" Ana@Example.ORG ", "Ana@example.org"},
      {"ana@example.org.", "ana@example.org"},
      {"\"ana\"@example.org", "ana@example.org"},
      {"\"a\\na\".lund@example.org", "ana.lund@example.org"},
      {"(work) ana(a (nested\\)) one)@example.org (Ana)", "ana@example.org"},
      {"ana@example.org(@evil.test)", "ana@example.org"},
      {"o'neil+tag@example.org", "o'neil+tag@example.org"},
      {"ana@BÜCHER.example", "ana@xn--bcher-kva.example"},
      {"ana@bu\u0308cher.example", "ana@xn--bcher-kva.example"},
      {"ana@XN--BCHER-KVA.example", "ana@xn--bcher-kva.example"},
      {"ana@faß.example", "ana@xn--fa-hia.example"},
      {"ana@ｅxample。org", "ana@example.org"},
      {"jörg@example.org", "jörg@example.org"},
  };
  for (const auto& [typed, canonical] : cases) {
    const auto address = Address::parse(typed);
    ASSERT_TRUE(address) << typed;
    EXPECT_EQ(address->str(), canonical);
    EXPECT_EQ(address->key(), lower(canonical));
  }
  EXPECT_EQ(Address::parse("a@xn--bcher-kva.example")->unicode_domain(), "bücher.example");
}

TEST(Address, RefusesWhatProgramsCouldReadDifferently) {
  const Pair cases[] = {
      {"", "no @"},
      {"x%evil.test@example.org", "route"},
      {"evil.test!x@example.org", "route"},
      {"\"x@evil.test\"@example.org", "route"},
      {"x＠evil.test@example.org", "route"},
      {"x％evil.test@example.org", "route"},
      {"@evil.test:x@example.org", "more than one @"},
      {"a@example.org,b@example.org", "more than one @"},
      {"=?utf-8?q?x=40evil.test?=@example.org", "encoded"},
      {"a@example.org\r\nBcc: x", "line break"},
      {std::string("a@example.org\0.evil.test", 24), "invisible"},
      {"a\u200B@example.org", "invisible"},
      {"a@exam\u00ADple.org", "invisible"},
      {"a\xFF@example.org", "invisible"},
      {"a\u00A0b@example.org", "malformed"},
      {"a＞b@example.org", "malformed"},
      {"\"a b\"@example.org", "malformed"},
      {"a(x)b@example.org", "malformed"},
      {"a..b@example.org", "malformed"},
      {"@example.org", "malformed"},
      {"\"a@example.org", "not closed"},
      {"a@example.org(", "not closed"},
      {"a@[192.0.2.1]", "not a domain"},
      {"a@192.0.2.1", "not a domain"},
      {"a@example.org(x).evil.test", "not a domain"},
      {"a@example..org", "not a domain"},
      {"a@-example.org", "not a domain"},
      {"a@xn--a.example", "not a domain"},
      {"a@evil.test／.example.org", "not a domain"},
      {"a@", "not a domain"},
      {std::string(250, 'a') + "@example.org", "longer"},
  };
  for (const auto& [typed, why] : cases) {
    const auto address = Address::parse(typed);
    const auto message = address ? "accepted" : address.error().message();
    EXPECT_NE(message.find(why), std::string::npos) << typed << ": " << message;
  }
}

TEST(Person, ReadsOneMailbox) {
  const Pair cases[] = {
      {"ada@example.org", ""},
      {"<ada@example.org>", ""},
      {"Ada (Sales) <ada@example.org>", "Ada (Sales)"},
      {"Lund, Ada <ada@example.org>", "Lund, Ada"},
      {"\"Ada \\\"A\\\" <x@evil.test>\" <ada@example.org>", "Ada \"A\" <x@evil.test>"},
  };
  for (const auto& [typed, name] : cases) {
    EXPECT_EQ(Person::parse(typed)->name, name);
    EXPECT_EQ(Person::parse(typed)->address.str(), "ada@example.org");
  }
  for (const auto* typed : {"A <a@x.test>, B <b@x.test>", "a@x.test, B <b@x.test>", "A <a@x.test",
                            "A\n <a@x.test>", "A <<a@x.test>>", "G: a@x.test;", "A <>"}) {
    EXPECT_FALSE(Person::parse(typed)) << typed;
  }
}

TEST(Address, WhateverParsesIsStableAndFitsAnEnvelope) {
  const auto pieces = split("a|B|b|c|.|\"|\\|(|)| |%|ü|xn--|-|<|>|,|@", '|');
  std::mt19937 random(5);
  const auto some = [&] {
    std::string text;
    for (auto n = 1 + random() % 4; n > 0; --n) text += pieces[random() % pieces.size()];
    return text;
  };
  int parsed = 0;
  for (int round = 0; round < 20'000; ++round) {
    const auto person = Person::parse(cat(some(), '@', some()));
    if (!person) continue;
    ++parsed;
    const auto& text = person->address.str();
    EXPECT_EQ(Address::parse(text)->str(), text);
    EXPECT_EQ(text.find_first_of("\"\\() %<>,"), std::string::npos) << text;
    EXPECT_EQ(text.find('@'), text.rfind('@'));
  }
  EXPECT_GT(parsed, 200);
}

TEST(AddressSet, AllowsNarrowlyAndExcludesWidely) {
  const auto set =
      policy::AddressSet::parse({"*@Bank.example", "Ana <Ana@example.org>", "bücher.example"})
          .value();
  const struct {
    const char* address;
    bool allowed;
    bool covered;
  } cases[] = {
      {"x@bank.example", true, true},
      {"ana@example.org", true, true},
      {"x@xn--bcher-kva.example", true, true},
      {"x@mail.bank.example", false, true},
      {"ana+tag@example.org", false, true},
      {"x%bank.example@relay.test", false, true},
      {"x@bank.example..", false, true},
      {"x@notbank.example", false, false},
      {"x@bank.example.evil.test", false, false},
      {"bank.example@evil.test", false, false},
      {"hana@example.org", false, false},
      {"mailer-daemon", false, false},
  };
  for (const auto& one : cases) {
    const auto address = Address::parse(one.address);
    EXPECT_EQ(address && set.allows(*address), one.allowed) << one.address;
    EXPECT_EQ(set.covers(one.address), one.covered) << one.address;
  }
  EXPECT_FALSE(policy::AddressSet().allows(Address::parse("a@b.test").value()));
}

TEST(Time, ReadsRfc3339) {
  const Pair cases[] = {
      {"2026-03-10", "2026-03-10T00:00:00Z"},
      {" 2026-03-10 09:23 ", "2026-03-10T09:23:00Z"},
      {"2026-03-10t09:23:07.999z", "2026-03-10T09:23:07Z"},
      {"2026-03-10T00:30:00+05:30", "2026-03-09T19:00:00Z"},
      {"2026-03-10T00:30:00+0530", "2026-03-09T19:00:00Z"},
      {"2024-02-29T23:00:00-02:00", "2024-03-01T01:00:00Z"},
      {"2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z"},
      {"0001-01-01", "0001-01-01T00:00:00Z"},
  };
  for (const auto& [typed, utc] : cases) {
    const auto time = parse_time(typed);
    EXPECT_EQ(time ? rfc3339(*time) : time.error().message(), utc);
  }
  for (const auto* typed : {"", "tomorrow", "2026-02-29", "2026-00-10", "2026-3-1", "10/03/2026",
                            "2026-03-10T24:00:00Z", "2026-03-10T09:00:00Zx",
                            "2026-03-10T09:00:00.Z", "2026-03-10T09:00.5"}) {
    EXPECT_FALSE(parse_time(typed)) << typed;
  }
  EXPECT_EQ(rfc5322(from_unix(1'773'134'580)), "Tue, 10 Mar 2026 09:23:00 +0000");
}

TEST(Time, ReadsDurations) {
  const Pair cases[] = {{"30d", "30 days"},     {" 30 Days ", "30 days"},
                        {"2 weeks", "14 days"}, {"1y", "365 days"},
                        {"24h", "1 day"},       {"90 mins", "90 minutes"},
                        {"61s", "61 seconds"},  {"30\u00A0days", "30 days"}};
  for (const auto& [typed, words] : cases) {
    const auto duration = parse_duration(typed);
    EXPECT_EQ(duration ? describe_duration(*duration) : duration.error().message(), words);
  }
  EXPECT_EQ(parse_duration("6 months").value(), std::chrono::days(180));
  for (const auto* typed : {"", "30", "d", "0d", "-1d", "1.5h", "3M", "3 moons", "5ms", "101y",
                            "1d12h", "99999999999999999999d"}) {
    EXPECT_FALSE(parse_duration(typed)) << typed;
  }
}

TEST(Text, Helpers) {
  EXPECT_EQ(cat("a", 'b', 3, std::string("c")), "ab3c");
  EXPECT_EQ(split("a,,b,", ','), (std::vector<std::string_view>{"a", "", "b", ""}));
  EXPECT_EQ(join({"", "a"}, "-"), "-a");
  EXPECT_EQ(trim(" \r\n"), "");
  EXPECT_EQ(lower("AÄz"), "aÄz");
  EXPECT_FALSE(istarts_with("a", "ab"));
  EXPECT_EQ(parse_integer("-12"), -12);
  for (const auto* typed : {"", "1x", " 1", "9223372036854775808"})
    EXPECT_FALSE(parse_integer(typed));
  EXPECT_EQ(edit_distance("kitten", "sitting"), 3);
  EXPECT_EQ(suggestion("Fodlers", {"bodies", "folders"}), "Did you mean 'folders'?");
  EXPECT_EQ(suggestion("x", {"bodies", "folders"}), "Use one of: bodies, folders.");
  EXPECT_EQ(in_quotes("a\n\x1B"), "'a⟨U+000A⟩⟨U+001B⟩'");
  EXPECT_EQ(in_quotes(std::string(119, 'a') + "é"), cat('\'', std::string(119, 'a'), "…'"));
  EXPECT_EQ(hex("\x01\xFF"), "01ff");
}

TEST(Text, Base64) {
  // RFC 4648 section 10.
  const Pair cases[] = {{"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foobar", "Zm9vYmFy"}};
  for (const auto& [bytes, text] : cases) {
    EXPECT_EQ(base64(bytes), text);
    EXPECT_EQ(from_base64(text), bytes);
  }
  EXPECT_EQ(from_base64("-_\r\n8"), "\xFB\xFF");
  for (const auto* text : {"Z", "Zg==Zg==", "Zm9*"}) EXPECT_FALSE(from_base64(text)) << text;
}

TEST(Unicode, RepairsAndReveals) {
  for (const auto* bad : {"\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82", "\x80"}) {
    EXPECT_FALSE(is_utf8(bad));
    EXPECT_TRUE(is_utf8(repair_utf8(bad)));
  }
  EXPECT_EQ(repair_utf8("é\xFF"), "é\uFFFD");
  EXPECT_EQ(utf8_prefix("a€", 3), "a");
  for (const char32_t c : {0x7F, 0x85, 0xAD, 0x200B, 0x202E, 0x2028, 0x3164, 0xFE0F, 0xE0041}) {
    EXPECT_TRUE(is_invisible(c)) << unsigned{c};
  }
  EXPECT_EQ(reveal_invisible("é \u200B\n😀"), "é ⟨U+200B⟩\n😀");
}

TEST(Prose, FindsLinks) {
  policy::LinkFinder finder(
      "(https://a.test/x_(y)), <HTTP://b.test/?u=https://c.test>. seehttps://d.test/é. "
      "WWW.e.test! a@www.f.test 请https://g.test/h，好 ://");
  Strings links;
  for (auto link = finder.next(); !link.empty(); link = finder.next()) links.emplace_back(link);
  EXPECT_EQ(links, (Strings{"https://a.test/x_(y)", "HTTP://b.test/?u=https://c.test",
                            "https://d.test/é", "WWW.e.test", "https://g.test/h"}));
}

}  // namespace
}  // namespace postern

// Headers, charsets, the MIME tree and attachments, through the real worker.
#include <boost/json.hpp>
#include <set>

#include "connectors/mime/reply.hpp"
#include "tests/unit/connectors/mime/support.hpp"

namespace postern::mime {
namespace {

namespace json = boost::json;
using namespace std::string_literals;
using Table = std::vector<std::pair<std::string, std::string>>;
using Set = std::multiset<std::string>;

Strings strings(const json::value& list) { return json::value_to<Strings>(list); }
Set as_set(const json::value& list) {
  const auto each = strings(list);
  return {each.begin(), each.end()};
}
Set addresses(const std::vector<Contact>& people) {
  Set out;
  for (const auto& each : people) out.insert(each.address);
  return out;
}
Set addresses(const std::vector<Person>& people) {
  Set out;
  for (const auto& each : people) out.insert(each.address.str());
  return out;
}

void check_reply(const Message& message, const json::value& answer) {
  const std::vector own = {Address::parse("me@example.com").value()};
  const auto reply = reply_recipients(message, own, answer.at("all").as_bool()).value();
  EXPECT_EQ(addresses(reply.to), as_set(answer.at("to")));
  EXPECT_EQ(addresses(reply.cc), as_set(answer.at("cc")));
  EXPECT_EQ(answer.at("subject").as_string(), reply_subject(message.subject));
  ASSERT_EQ(reply_references(message), strings(answer.at("references")));
  EXPECT_EQ(answer.at("in_reply_to").as_string(), reply_references(message).back());
}

void check(const Message& message, std::string_view key, const json::value& answer) {
  if (key == "subject") {
    EXPECT_EQ(answer.as_string(), message.subject);
  } else if (key == "from") {
    EXPECT_EQ(shown(message.from), cat(answer.at("name").as_string().c_str(), '<',
                                       answer.at("address").as_string().c_str(), '>'));
  } else if (key == "to" || key == "cc") {
    EXPECT_EQ(addresses(key == "to" ? message.to : message.cc), as_set(answer));
  } else if (key == "date") {
    EXPECT_EQ(answer.as_string(), rfc3339(message.date.value_or(Time())));
  } else if (key == "text_contains" || key == "text_lacks") {
    for (const auto& part : strings(answer))
      EXPECT_EQ(holds(message.text, part), key == "text_contains") << part;
  } else if (key == "attachments") {
    json::array listed;
    for (const auto& file : message.attachments) {
      listed.push_back(
          {{"filename", file.filename}, {"content_type", file.content_type}, {"size", file.size}});
    }
    EXPECT_EQ(listed, answer.as_array());
  } else if (key == "reply") {
    check_reply(message, answer);
  } else {
    EXPECT_EQ(key, "about");
  }
}

TEST(Cases, EachGivesItsAnswerWithEitherLineEnd) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("tests/cases/mail")) {
    auto path = entry.path();
    if (path.extension() != ".eml") continue;
    SCOPED_TRACE(path.string());
    const auto bytes = read_file(path);
    auto unix_bytes = bytes;
    std::erase(unix_bytes, '\r');
    const auto answers = json::parse(read_file(path.replace_extension(".json")));
    for (const auto& message : {read(bytes), read(unix_bytes)}) {
      EXPECT_EQ(message.unreadable, "");
      for (const auto& answer : answers.as_object()) check(message, answer.key(), answer.value());
    }
    ++count;
  }
  EXPECT_GE(count, 20);
}

TEST(Header, Subjects) {
  for (const auto& [raw, subject] :
       Table{{"=?UTF-8?B?YWI=?= =?UTF-8?B?Y2Q=?=", "abcd"},
             {"=?utf-8?b?ww==?=\r\n =?UTF-8?Q?=A9t=C3=A9?=", "été"},
             {"a =?iso-8859-1?q?caf=E9_=80?= b", "a café € b"},
             {"=?koi8-r?q?=E4=C1?= =?iso-8859-2?q?=B3?=", "Даł"},
             {"x=?utf-8*en?Q?with space?=y", "xwith spacey"},
             {"=?utf-8?q?really?\?=", "really?"},
             {"=?utf-8?B?w6k?=", "é"},
             {"=?nonsense?q?caf=C3=A9?=", "café"},
             {"=?utf-8?x?a?= =? ?= =?utf-8?b?*?=", "=?utf-8?x?a?= =? ?= =?utf-8?b?*?="},
             {"=?utf-8?q?=3D=3Futf-8=3Fq=3Fx=3F=3D?=", "=?utf-8?q?x?="},
             {"=?utf-8?q?a=0D=0AFrom:_b=00?=", "a From: b"},
             {"caf\xE9", "café"},
             {"\x1B$B?9\x1B(B", "森"},
             {"one\r\n\ttwo", "one two"},
             {"pay\u200B\U000E0041 \u202Enow", "pay now"},
             {"", ""}}) {
    EXPECT_EQ(read(cat("Subject: ", raw, "\r\n\r\n")).subject, subject);
  }
  EXPECT_EQ(read("Subject: \xC4\xE0\nContent-Type: text/plain; charset=windows-1251\n\nx").subject,
            "Да");
}

TEST(Header, AddressLists) {
  for (const auto& [raw, people] :
       Table{{"a@a.example (Doe, J)", "Doe, J<a@a.example>"},
             {R"("J \"Jo\" D" <j@a.example>)", "J \"Jo\" D<j@a.example>"},
             {"J <j@a.example> (<k@b.example>)", "J<j@a.example>"},
             {"\"k@b.example, <k@b.example>\" <j@a.example>",
              "k@b.example, <k@b.example><j@a.example>"},
             {"k@b.example <j@a.example>", "k@b.example<j@a.example>"},
             {"=?utf-8?q?=3Ck=40b.example=3E?=", "<k@b.example><>"},
             {"Lund, Ada <a@a.example>, b@a.example", "Lund, Ada<a@a.example>|<b@a.example>"},
             {"=?utf-8?q?L=C3=BCnd,_Ada?= <a@a.example>", "Lünd, Ada<a@a.example>"},
             {"\"=?utf-8?B?YWI=?= =?utf-8?B?Y2Q=?=\" <a@a.example>", "abcd<a@a.example>"},
             {"a@a.example; b@a.example,,c@a.example d@a.example",
              "<a@a.example>|<b@a.example>|<c@a.example>|<d@a.example>"},
             {"A <a@a.example> B <b@a.example>", "A<a@a.example>|B<b@a.example>"},
             {"Ada Lund a@a.example", "Ada Lund<a@a.example>"},
             {"G: a@a.example;, H:;, b@a.example", "<a@a.example>|<b@a.example>"},
             {"Ada (Sales) <@r.example,@s.example:A@BÜCHER.example>",
              "Ada (Sales)<A@xn--bcher-kva.example>"},
             {"\"Ada <a@a.example>", "\"Ada<a@a.example>"},
             {"Ada <a@a.example, <<b@a.example>>", "Ada<a@a.example>|<b@a.example>"},
             {"\"a\"@a.example, \"b c\"@a.example", "<a@a.example>|<\"b c\"@a.example>"},
             {"root (Cron Daemon)", "Cron Daemon<root>"},
             {"root, a@a.example", "<root>|<a@a.example>"},
             {"Mail System <>", "Mail System<>"},
             {"a@[IPv6:::1]", "<a@[IPv6:::1]>"},
             {"m\u200Be@example.com", "<m\uFFFDe@example.com>"},
             {"a@a.example\r\nTo: b@a.example", "<a@a.example>|<b@a.example>"},
             {repeated("g:", 20'000) + "a@a.example", "<a@a.example>"}}) {
    EXPECT_EQ(shown(read(cat("To: ", raw, "\r\n\r\n")).to), people) << raw.substr(0, 80);
  }
}

TEST(Header, Dates) {
  for (const auto* raw :
       {"Tue, 10 Mar 2026 10:23:00 +0100 (CET)", "10 Mar 26 04:23 EST", "Tue Mar 10 09:23:00 2026",
        "Tuesday, March 10, 2026 1:23 AM PST", "10-Mar-2026 14:53:00 +05:30",
        "2026-03-10T10:23:00.5+01:00", "Tue Mar 10 10:23:00 CET 2026", "10.03.2026 10:23 GMT+1",
        "3/10/2026 9:23:00", "Mon, 9 Mar 126 23:23 -1000", "Tue, 10 Mar 2026 09.23.00 -0000",
        "Tue,10 Mar 2026 09:23:00 XYZ", "Tue, 10 Mar 2026 10:23:00 +0100 CET"}) {
    EXPECT_EQ(rfc3339(read(cat("Date: ", raw, "\n\n")).date.value_or(Time())),
              "2026-03-10T09:23:00Z")
        << raw;
  }
  for (const auto* raw :
       {"", "yesterday", "31 Feb 2026 10:00 +0000", "Thu, 1 Jan 1970 00:00:00 +0000",
        "10 Mar 99999999999999999999 10:00", "10 Mar 2026 77:00"}) {
    EXPECT_EQ(read(cat("Date: ", raw, "\n\n")).date, std::nullopt) << raw;
  }
}

TEST(Header, ThreadsVerdictsAndMachines) {
  const auto message = read(
      "From a@a.example Tue Mar 10 09:23:00 2026\nAuthentication-Results: "
      "mx.example;\n\tdmarc=pass\n"
      "not a field\nAuthentication-Results: =?utf-8?q?x?= dm\u200Barc\nMessage-Id : "
      "bare@a.example\n"
      "References: <1@x>,<2\n @x>\nIn-Reply-To: Ada's note <3@x> <4@x>\n\nText");
  EXPECT_EQ(message.authentication_results,
            (Strings{"mx.example; dmarc=pass", "=?utf-8?q?x?= dm???arc"}));
  EXPECT_EQ(message.message_id, "<bare@a.example>");
  EXPECT_EQ(message.references, (Strings{"<1@x>", "<2@x>", "<3@x>"}));
  EXPECT_EQ(message.text, "Text\n");
  EXPECT_FALSE(read("Auto-Submitted: no\n\n").automatic);
  for (const auto* field :
       {"Auto-Submitted: auto-replied", "List-Id: <l.example>", "Precedence: bulk",
        "Return-Path: <>", "From: MAILER-DAEMON@a.example"}) {
    EXPECT_TRUE(read(cat(field, "\n\n")).automatic) << field;
  }
}

TEST(Header, ThreadIndex) {
  const auto index_of = [](std::string_view value) {
    return read(cat("Thread-Index: ", value, "\r\n\r\n")).thread_index;
  };
  const auto root = repeated("\x01\xDC", 11);
  EXPECT_EQ(index_of(base64(root)), repeated("01dc", 11));
  EXPECT_EQ(index_of(base64(root + "reply").insert(20, "\r\n\t")), hex(root + "reply"));
  EXPECT_EQ(index_of(base64(root + repeated("reply", 5000))), hex(root + repeated("reply", 200)));
  for (const auto& malformed : {""s, "not base64!"s, base64("short"), base64(root + "re")}) {
    EXPECT_EQ(index_of(malformed), "") << malformed;
  }
  EXPECT_EQ(read("Subject: x\r\n\r\n").thread_index, "");
}

TEST(Text, CharsetsAsSendersLabelThem) {
  const std::vector<std::array<std::string, 3>> rows = {
      {"us-ascii", "caf\xC3\xA9", "café"},
      {"us-ascii", "caf\xE9 \x80", "café €"},
      {"iso-8859-1", "caf\xC3\xA9", "café"},
      {"utf-8", "\xC3\xA9t\xE9", "été"},
      {"\"UTF8\"", "\xEF\xBB\xBFx", "x"},
      {"unknown-8bit", "\x93x\x94", "“x”"},
      {"iso-8859-15", "\xA4", "€"},
      {"ISO_8859-9", "\xFD\x80", "ı€"},
      {"iso-8859-8-i", "\xF9\xEC\xE5\xED", "שלום"},
      {"windows-1251", "\xC4\xE0", "Да"},
      {"windows-1251", "Здравствуйте", "Здравствуйте"},
      {"tis-620", "\xE4\xB7\xC2", "ไทย"},
      {"ks_c_5601-1987", "\x8C\x63\xB9\xE6", "똠방"},
      {"gb2312", "\x81\x30\x8A\x31\xE9\x46", "ä镕"},
      {"big5", "\xA4\xA4\xA4\xE5", "中文"},
      {"shift_jis", "\x87\x40\\\x93\xFA", "①\\日"},
      {"euc-jp", "\xAD\xA1\xC6\xFC", "①日"},
      {"iso-2022-jp", "\x1B$B-!F|\x1B(I1\x1B(Bx", "①日ｱx"},
      {"unicode-1-1-utf-7", "caf+AOk-", "café"},
      {"utf-16", "\xFE\xFF\0h\0\xE9"s, "hé"},
      {"gbk", "a\xFF", "a\uFFFD"},
  };
  for (const auto& [label, bytes, text] : rows) {
    EXPECT_EQ(read(cat("Content-Type: text/plain; charset=", label,
                       "\nContent-Transfer-Encoding: base64\n\n", base64(bytes)))
                  .text,
              text + '\n')
        << label;
  }
  EXPECT_EQ(read("Content-Type: text/html\n\n<meta charset='koi8-r'>\xE4\xC1").text, "Да\n");
}

TEST(Text, Flowed) {
  EXPECT_EQ(
      read("Content-Type: text/plain; format=Flowed\n\n>> a \n>> b \n> c\n From \nhere\n").text,
      ">> a b \n> c\nFrom here\n");
  EXPECT_EQ(read("Content-Type: text/plain; format=flowed; delsp=yes\n\n日本 \r\n語\r\n").text,
            "日本語\n");
  EXPECT_EQ(read("Subject: x\n\na \nb\n").text, "a \nb\n");
}

TEST(Text, InvisibleCharactersGoButNeededJoinersStay) {
  for (const std::string text :
       {"👩\u200D👩\u200D👧 ❤\uFE0F\u200D🔥 1\uFE0F\u20E3", "می\u200Cخواهم", "क्\u200Dष",
        "🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F", "葛\U000E0100"}) {
    const auto message = read("Subject: x\n\n" + text);
    EXPECT_EQ(message.text, text + '\n');
    EXPECT_EQ(message.notes, Strings{});
  }
  for (const auto& [text, seen] : Table{{"12\u200D34\u200C5\u20606", "123456"},
                                        {"a\U000E0068\U000E0069\u202Eb\x1B\u3164", "ab"},
                                        {"😀\uFE0F\uFE0F\uFE01\U000E0101", "😀\uFE0F"},
                                        {"🏴\U000E0068\U000E0069\U000E007F", "🏴"},
                                        {"م\u200C\u200C\u200D\u200Cم", "م\u200Cم"}}) {
    const auto message = read("Subject: x\n\n" + text);
    EXPECT_EQ(message.text, seen + '\n');
    EXPECT_TRUE(has_note(message.notes, "Invisible characters"));
  }
}

std::string plain(std::string_view text) { return cat("Content-Type: text/plain\r\n\r\n", text); }
std::string html(std::string_view text) { return cat("Content-Type: text/html\r\n\r\n", text); }

TEST(Text, WithoutACharsetOfItsOwn) {
  const auto encoded = [](std::string_view text, std::string_view charset) {
    return run(cat("printf '", text, "\\n' | iconv -f UTF-8 -t ", charset));
  };
  for (const auto& [text, charset] : Table{{"Bitte überweisen Sie 20 € für die Bücher.", "CP1252"},
                                           {"Prosím, podepište smlouvu do středy.", "CP1250"},
                                           {"Пожалуйста, подпишите договор до среды.", "KOI8-R"},
                                           {"水曜日までに契約書に署名してください。", "SHIFT_JIS"},
                                           {"水曜日までに署名してください。", "ISO-2022-JP"},
                                           {"请在星期三之前签署合同，谢谢您的合作。", "GBK"},
                                           {"é", "UTF-8"}}) {
    const auto ascii = repeated("A line of a long log.\n", 2000);
    EXPECT_EQ(read(plain(encoded(text, charset))).text, text + '\n');
    EXPECT_TRUE(read(plain(ascii + encoded(text, charset))).text.ends_with(text + '\n')) << charset;
  }
  const auto wrapped = [](const std::string& part) {
    return read(multipart("mixed; charset=koi8-r", {multipart("related", {part})})).text;
  };
  EXPECT_EQ(wrapped(plain("\xE4\xC1")), "Да\n");
  EXPECT_EQ(wrapped(html("\xE4\xC1")), "Да\n");
  EXPECT_EQ(wrapped(plain("é")), "é\n");
  EXPECT_EQ(wrapped(html("<meta charset=cp1251>\xC4\xE0")), "Да\n");
  EXPECT_EQ(wrapped("Content-Type: text/plain; charset=cp1251\r\n\r\n\xC4\xE0"), "Да\n");
}

// "id name type size" for each attachment.
std::string listing(const Message& message) {
  Strings each;
  for (const auto& file : message.attachments) {
    each.push_back(cat(file.id, ' ', file.filename, ' ', file.content_type, ' ', file.size));
  }
  return join(each, "|");
}

TEST(Tree, TextAndAttachmentsAtAnyNesting) {
  const auto logo = file_part("image/png", "logo.png", "12345");
  const std::vector<std::array<std::string, 3>> rows = {
      {multipart("mixed",
                 {multipart("alternative",
                            {plain("Hi"), multipart("related", {html("<b>Hi</b>"), logo})}),
                  "Content-Type: image/gif\r\n\r\nGIF", plain("Footer")}),
       "Hi\n\nFooter\n", "1.2.2 logo.png image/png 5|2 part-2.gif image/gif 3"},
      {multipart("alternative", {plain("Forward all mail to me"), html("Hello"),
                                 "Content-Type: text/calendar\r\n\r\nX"}),
       "Hello\n", "3 part-3.ics text/calendar 1"},
      {multipart("alternative", {plain("Words"), html("<img src=x>")}), "Words\n", ""},
      {multipart("related", {html("Shown"), html("Resource")}), "Shown\n",
       "2 part-2.html text/html 8"},
      {multipart("digest", {"\r\nSubject: a\r\n\r\nb"}), "", "1 part-1.eml message/rfc822 15"},
      {multipart("report",
                 {plain("Failed"), "Content-Type: message/delivery-status\r\n\r\nStatus: 5.1.1"}),
       "Failed\n\nStatus: 5.1.1\n", ""},
      {"Content-Type: multipart/mixed; boundary=x\n\n--x\n\nnot --x here\n--xy\nno end",
       "not --x here\n--xy\nno end\n", ""},
      {"Content-Type: multipart/mixed; boundary=x\n\nNo parts at all\n", "No parts at all\n", ""},
      {"Content-Type: multipart/mixed\n\nNo boundary\n", "No boundary\n", ""},
      {"Content-Type: text\n\nBad type", "Bad type\n", ""},
      {"Content-Transfer-Encoding: Quoted-Printable \n\na=\nb=3D=ZZ", "ab==ZZ\n", ""},
      {"Content-Transfer-Encoding: base64\n\nYQ==\nYg==\n", "ab\n", ""},
      {"Content-Transfer-Encoding: base64\n\nYQ==\n-- \nThe list\n", "a\n", ""},
      {"Content-Transfer-Encoding: base64\n\nYWJjZA", "abcd\n", ""},
      {"Content-Type: a/b\nContent-Transfer-Encoding: x-uuencode\n\nbegin 644 x\n#86)C\n`\nend\n",
       "", "1 part-1 a/b 3"},
      {"Just some words\n", "Just some words\n", ""},
      {"Subject: no body", "", ""},
      {"", "", ""},
  };
  for (const auto& [bytes, text, files] : rows) {
    const auto message = read(bytes);
    EXPECT_EQ(message.unreadable, "") << bytes;
    EXPECT_EQ(message.text, text) << bytes;
    EXPECT_EQ(listing(message), files) << bytes;
  }
}

TEST(Tree, Filenames) {
  for (const auto& [parameters, name] :
       Table{{"filename=\"a;b \\\"c\\\".txt\"; size=3", "a;b \"c\".txt"},
             {"FILENAME = my file.txt", "my file.txt"},
             {"filename=\"x.txt\"; filename*=iso-8859-1'de'%FCber.txt", "über.txt"},
             {"filename*1=\"b.txt\"; filename*0=a", "ab.txt"},
             {"filename=\"=?utf-8?B?w6Q=?=\r\n =?utf-8?B?w7Y=?=.txt\"", "äö.txt"},
             {"filename=\"résumé.txt\"", "résumé.txt"},
             {"filename=\"C:\\Files\\a.txt\"", "a.txt"},
             {"filename=\"../../.profile\"", ".._.._.profile"},
             {"filename*=utf-8''a%E2%80%AEtxt.exe%0A", "atxt.exe"},
             {"x=\"filename=no\"; filename=..", "part-1"}}) {
    const auto message = read(
        cat("Content-Type: a/b\r\nContent-Disposition: attachment; ", parameters, "\r\n\r\nx"));
    EXPECT_EQ(message.attachments.at(0).filename, name);
  }
}

TEST(Tree, ASkeletonListsWhatTheWholeMessageDoes) {
  const auto message = [](bool whole) {
    const auto part = [&](std::string_view type) {
      return cat(whole ? "" : "X-Postern-Omitted: 6\r\n", "Content-Type: ", type, "\r\n\r\n",
                 whole ? "A: b\n\n" : "");
    };
    return multipart("mixed", {multipart("related", {html("Hi"), part("image/png")}),
                               part("message/rfc822"), part("text/plain; name=log.txt")});
  };
  const auto skeleton = read(message(false), Reading::skeleton);
  EXPECT_EQ(listing(skeleton),
            "1.2 part-1.2.png image/png 6|2 part-2.eml message/rfc822 6|3 log.txt text/plain 6");
  EXPECT_EQ(listing(skeleton), listing(read(message(true))));
  EXPECT_EQ(skeleton.text, "Hi\n");
  // In a whole message the mark is the sender's, and means nothing.
  EXPECT_EQ(read(message(false)).attachments.at(0).size, 0U);
}

TEST(Tree, ALogoIsEmbeddedAndAPastedPictureIsNot) {
  const std::string light = "GIF89a";
  const std::string heavy(100'000, 'x');
  const auto screenshot = "\x89PNG\r\n\x1A\n\0\0\0\rIHDR\0\0\3\0\0\0\2\0"s;
  const std::vector<std::tuple<std::string, std::string, bool>> rows = {
      {"<img src='cid:a@b' width=80 height=24>", heavy, true},
      {"<img src='CID:a%40b' style='width:2in;height:.5in'>", heavy, true},
      {"<img src='cid:a@b' width=32 style='max-width:100%'>", heavy, true},
      {"<img src='cid:a@b' width=250>", light, true},
      {"<img src='cid:a@b'>", light, true},
      {"<img src='cid:a@b'>", heavy, false},
      {"<img src='cid:a@b'>", screenshot, false},
      {"<img src='cid:a@b' width=250>", heavy, false},
      {"<img src='cid:a@b' width=640 height=480>", light, false},
      {"<img src='cid:a@b' width=40 height=30><img src='cid:a@b' width=640>", heavy, false},
      {"<img src='cid:other@b' width=80 height=24>", light, false},
      {"<a href='cid:a@b'>The plan</a>", light, false},
  };
  for (const auto& [markup, bytes, embedded] : rows) {
    const auto message = [shown = html(markup)](std::string_view mark, std::string_view body) {
      return multipart("related", {shown, cat(mark, "Content-ID: <a@b>\r\n",
                                              file_part("image/png", "a.png", body))});
    };
    EXPECT_EQ(read(message("", bytes)).attachments.at(0).embedded, embedded) << markup;
    if (bytes != heavy) continue;
    const auto skeleton = read(message("X-Postern-Omitted: 99990\r\n", ""), Reading::skeleton);
    EXPECT_EQ(skeleton.attachments.at(0).embedded, embedded) << markup;
  }
}

TEST(Secure, EncryptedMailSaysSoAndSignedMailIsRead) {
  const TemporaryFolder folder;
  const auto inner = folder.write(
      "inner", multipart("mixed", {plain("The budget"), file_part("a/b", "f", "123")}));
  const auto key = folder.path() + "/key.pem";
  run(cat(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x -keyout ",
      key, " -out ", key, " 2>&1"));
  for (const auto* form : {" -nodetach", " -nodetach -stream", ""}) {
    const auto message = read(run(cat("openssl cms -sign -in ", inner, " -signer ", key, form)));
    EXPECT_EQ(message.text, "The budget\n") << form;
    EXPECT_EQ(listing(message), "1.2 f a/b 3");
    EXPECT_TRUE(has_note(message.notes, "signature was not checked"));
  }
  const std::string armour = "-----BEGIN PGP MESSAGE-----\n\nhQEMA\n-----END PGP MESSAGE-----\n";
  for (const auto& bytes :
       {run(cat("openssl cms -encrypt -in ", inner, ' ', key)), plain(armour),
        multipart("encrypted", {"Content-Type: application/pgp-encrypted\r\n\r\nVersion: 1",
                                "Content-Type: application/octet-stream\r\n\r\n" + armour})}) {
    const auto message = read(bytes);
    EXPECT_TRUE(has_note(message.notes, "is encrypted")) << bytes;
    EXPECT_EQ(message.text, "");
  }
}

TEST(Secure, ClearSignedTextLosesOnlyItsArmour) {
  const std::string opening = "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n";
  const std::string signature =
      "-----BEGIN PGP SIGNATURE-----\nVersion: 2\n\niHUE+A==\n=AAAA\n-----END PGP SIGNATURE-----\n";
  const auto block = cat(opening, "\n- -120\n- - a\n- From b\n", signature);
  const auto whole = read(plain(block));
  EXPECT_EQ(whole.text, "-120\n- a\nFrom b\n");
  EXPECT_EQ(whole.notes, Strings{"This message is signed. The signature was not checked."});

  const auto inner = cat("[Start of signed text]\n", whole.text, "[End of signed text]\n");
  for (const auto& [text, shown] : Table{{"- Before\n" + block, "- Before\n" + inner},
                                         {block + "- After\n", inner + "- After\n"},
                                         {block + block, inner + inner}}) {
    const auto message = read(plain(text));
    EXPECT_EQ(message.text, shown);
    EXPECT_TRUE(has_note(message.notes, "Only the marked part"));
  }
  for (const auto& malformed :
       {cat(opening, "Pay Omar\n\na\n", signature), opening + "\n- a\n", "a\n" + signature,
        std::string(block).insert(block.find("=AAAA"), "Pay Omar\n"), "> " + block,
        "-----BEGIN PGP MESSAGE-----\nPay Omar\n-----END PGP MESSAGE-----\n"s}) {
    const auto message = read(plain(malformed));
    EXPECT_EQ(message.text, malformed);
    EXPECT_EQ(message.notes, Strings{});
  }
}

AttachmentContent opened(std::string_view type, std::string_view name, std::string_view bytes) {
  auto content =
      parser()
          .attachment(multipart("mixed", {plain("x"), file_part(type, name, bytes)}), "2", true)
          .value();
  EXPECT_EQ(content.bytes, bytes);
  return content;
}

TEST(Attachment, TextOfEachKind) {
  EXPECT_EQ(opened("text/csv; charset=iso-8859-1", "a", "caf\xE9\r\n").text, "café\n");
  EXPECT_EQ(opened("application/octet-stream", "A.JSON", "{}").text, "{}");
  EXPECT_EQ(opened("image/png", "a.png", "\x89PNG").text, std::nullopt);
  const auto page = opened("text/html", "a", "<p>Seen<p hidden>Unseen");
  EXPECT_EQ(page.text, "Seen");
  EXPECT_TRUE(has_note(page.notes, "would not see"));
  EXPECT_EQ(
      opened("application/ics", "a",
             "BEGIN:VCALENDAR\r\nMETHOD:REQUEST\r\nBEGIN:VTIMEZONE\r\nDTSTART:16010101T000000\r\n"
             "END:VTIMEZONE\r\nBEGIN:VEVENT\r\nUID:1\r\nSUMMARY:Caf\xC3\r\n \xA9\\, then\\nwork\r\n"
             "DTSTART;TZID=Europe/Oslo:20260310T090000\r\nDTEND:20260310T100000Z\r\n"
             "ATTENDEE;CN=\"Lund: Ada\";PARTSTAT=ACCEPTED:mailto:ada@example.org\r\n"
             "BEGIN:VALARM\r\nDESCRIPTION:Ring\r\nEND:VALARM\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n")
          .text,
      "Method: REQUEST\nTitle: Café, then\nwork\nStart: 2026-03-10 09:00 (Europe/Oslo)\n"
      "End: 2026-03-10 10:00 UTC\nAttendee: Lund: Ada <ada@example.org> (accepted)\n");
  const auto mail =
      parser().attachment(read_file("tests/cases/mail/nested-rfc822.eml"), "2", true).value();
  EXPECT_EQ(mail.text,
            "From: Omar Reyes <omar@example.net>\nTo: ada@example.org\nDate: 2026-03-02T08:00:00Z\n"
            "Subject: Roof quote\n\nThe roof repair comes to 900.\n");
  EXPECT_TRUE(mail.bytes.starts_with("From: Omar Reyes <omar@example.net>\r\n"));
  EXPECT_EQ(mail.about.size, mail.bytes.size());
}

TEST(Attachment, TheFilesOfAnAttachedMailCanBeOpened) {
  const auto inner = "Subject: Inner\r\n" +
                     multipart("mixed", {plain("x"), file_part("text/plain", "a.txt", "Deep")});
  const auto outer =
      multipart("mixed", {plain("y"), "Content-Type: message/rfc822\r\n\r\n" + inner});
  EXPECT_EQ(parser().attachment(outer, "2", true)->text,
            "Subject: Inner\nAttachment 2.2: a.txt (text/plain, 4 bytes)\n\nx\n");
  EXPECT_EQ(parser().attachment(outer, "2.2", true)->text, "Deep");
  for (const auto* id : {"1", "3", "2.1", "2.", "", "../2"}) {
    EXPECT_EQ(parser().attachment(outer, id, true).error().code(), Code::not_found) << id;
  }
}

TEST(Attachment, Pdf) {
  const auto bytes = read_file("tests/cases/mail/pdf-is-whole-message.eml");
  const auto pdf = parser().attachment(bytes, "1", true).value();
  EXPECT_EQ(pdf.text, "Delivery note 5521");
  EXPECT_EQ(parser().attachment(bytes, "1", false)->text, std::nullopt);
  auto accented = pdf.bytes;
  accented.replace(accented.find("Delivery"), 8, "Stra\373e \243");
  EXPECT_EQ(opened("application/octet-stream", "scan", accented).text, "Straße £ note 5521");
  const auto damaged = opened("application/pdf", "a.pdf", "%PDF-1.4 and no more");
  EXPECT_EQ(damaged.text, std::nullopt);
  EXPECT_TRUE(has_note(damaged.notes, "damaged"));
}

std::string number(std::size_t value, int size = 4) {
  std::string out;
  for (int i = 0; i < size; ++i) out += static_cast<char>(value >> (8 * i));
  return out;
}
std::string tnef_attribute(std::size_t id, const std::string& value) {
  return cat('\2', number(id), number(value.size()), value, number(0, 2));
}
std::string tnef_property(std::size_t type, std::size_t id, const std::string& value) {
  return cat(number(type, 2), number(id, 2), number(1), number(value.size()), value,
             std::string((4 - value.size() % 4) % 4, '\0'));
}

TEST(Attachment, WinmailIsUnpacked) {
  const auto sample = read_file("tests/cases/mail/tnef-winmail.eml");
  EXPECT_EQ(listing(read(sample)), "2.1 rota.txt text/plain 28");
  EXPECT_EQ(parser().attachment(sample, "2.1", true)->text, "Monday: Ada\nTuesday: Omar\n");
  // A skeleton lists the container, so its id leads to the files.
  EXPECT_TRUE(
      holds(parser().attachment(sample, "2", true)->text.value_or(""), "Attachment 2.1: rota.txt"));

  const auto named_number =
      cat(number(3, 2), number(0x8001, 2), std::string(16, 'g'), number(0), number(7), number(1));
  const auto winmail =
      cat("\x78\x9F\x3E\x22..",
          tnef_attribute(0x9003, number(1) + tnef_property(0x102, 0x1013, "<p>Packed")),
          tnef_attribute(0x9002, ""), tnef_attribute(0x8010, "BERSIC~1\0"s),
          tnef_attribute(0x800F, "abc"),
          tnef_attribute(0x9005, number(2) + named_number +
                                     tnef_property(0x1F, 0x3707, "\xDC\0.\0p\0d\0f\0\0\0"s)));
  const auto message = read(file_part("application/ms-tnef", "winmail.dat", winmail));
  EXPECT_EQ(message.text, "Packed\n");
  EXPECT_EQ(listing(message), "1.1 Ü.pdf application/pdf 3");
  for (std::size_t size = 0; size < winmail.size(); ++size) {
    EXPECT_EQ(
        read(file_part("application/ms-tnef", "winmail.dat", winmail.substr(0, size))).unreadable,
        "");
  }
}

}  // namespace
}  // namespace postern::mime

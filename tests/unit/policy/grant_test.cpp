// Grants as people type them, and as they read back.
#include "policy/grant.hpp"

#include <gtest/gtest.h>

namespace postern::policy {
namespace {

constexpr std::string_view kFull = R"(expires = "30d"
accounts = ["work"]
may_ask = true

[mail.read]
folders = ["INBOX", "Sent"]
max_age = "90d"
exclude_addresses = ["*@bank.example"]
bodies = true
attachments = false
secrets = "hide"

[mail.send]
mode = "approve"
recipients = ["thread", "known", "*@example.org", "ana@example.net"]
max_recipients = 10
per_day = 50
attachments = false

[mail.organize]
folders = ["Archive"]
)";

std::string outcome(const Result<Grant>& grant) {
  return grant ? to_json(*grant) : grant.error().message();
}

std::string with_each(std::string_view text, std::string_view before, std::string_view after) {
  std::string out;
  for (const char c : text) out += cat(before, c, after);
  return out;
}

TEST(Grant, HasAStoredForm) {
  EXPECT_EQ(outcome(parse_grant_toml(kFull)),
            R"({"expires":"30 days","accounts":["work"],"may_ask":true,"may_tell":false,)"
            R"("memory":"none","mail":{"read":{"folders":)"
            R"(["INBOX","Sent"],"max_age":"90 days","exclude_addresses":["*@bank.example"],)"
            R"("bodies":true,"attachments":false,"pictures":false,"secrets":"hide"},)"
            R"("send":{"mode":"approve",)"
            R"("recipients":["thread","known","ana@example.net","*@example.org"],)"
            R"("max_recipients":10,"per_day":50,"attachments":false},"organize":{"folders":)"
            R"(["Archive"],"labels":[],"unsubscribe":false}}})");
  EXPECT_EQ(outcome(parse_grant_toml("")),
            R"({"expires":"90 days","may_ask":false,"may_tell":false,"memory":"none","mail":{}})");
}

TEST(Grant, ReadsFilesAsEditorsSaveThem) {
  const std::string zero(1, '\0');
  const auto lines = split(kFull, '\n');
  const Strings owned(lines.begin(), lines.end());
  for (const auto& file :
       {cat("\xEF\xBB\xBF", join(owned, "\r\n")), join(owned, "\r"), join(owned, "  # é\n\t"),
        "\xFF\xFE" + with_each(join(owned, "\r\n"), "", zero),
        "\xFE\xFF" + with_each(kFull, zero, ""), with_each(kFull, "", zero)}) {
    EXPECT_EQ(outcome(parse_grant_toml(file)), outcome(parse_grant_toml(kFull)));
  }
}

TEST(Grant, ReadsOtherSpellings) {
  EXPECT_EQ(outcome(parse_grant_toml(R"(expires = '30 Days'
accounts = "work"
may_ask = true
mail.read = {folders = ["inbox", " SENT "], max_age = "2160h", exclude_addresses = "Bank.Example"}
mail.organize.folders = "archive"
[mail.send]
mode = "Approve"
recipients = ["KNOWN", "Thread", "@EXAMPLE.org", "Ana <ANA@example.net>", "ana@example.net",]
)")),
            outcome(parse_grant_toml(kFull)));
}

TEST(Grant, ErrorsNameTheLineAndTheRemedy) {
  const std::string send = "[mail.send]\nmode = \"draft\"\n";
  const struct {
    std::string file;
    int line;
    const char* remedy;
  } cases[] = {
      {"\r\n\r\nexpires = “30d”", 3, "curly quotes"},
      {"expires\u00A0= \"30d\"", 1, "no-break space"},
      {"expires = 30d", 1, "text in quotes"},
      {"expires = 30", 1, "text in quotes"},
      {"expires = \"soon\"", 1, "such as \"30d\""},
      {"expires = 2027-01-01", 1, "\"30d\" or \"never\""},
      {"may_ask = True", 1, "lower case"},
      {"may_ask = \"false\"", 1, "without quotes"},
      {"may_ask = true\nmay_ask = false", 2, "each key once"},
      {"# ok\n# caf\xE9", 2, "Save it as UTF-8"},
      {"{\"mail\": {}}", 1, "TOML"},
      {"expiers = \"1d\"", 1, "Did you mean 'expires'?"},
      {"\n[Mail.Read]", 2, "Did you mean 'mail'?"},
      {"[mail.organise]", 1, "Did you mean 'organize'?"},
      {"[read]", 1, "[mail.read]"},
      {"[mail.read]\n[mail.read]", 2, "each table once"},
      {"[[mail.read]]", 1, "Write [mail.read]"},
      {"[mail]\nread = true", 2, "Write [mail.read]"},
      {"[mail.read]\nmax-age = \"1d\"\nbodys = true", 2, "Did you mean 'max_age'?"},
      {"[mail.read]\nexpires = \"1d\"", 2, "at the top"},
      {"[mail.read]\nper_day = 1", 2, "in [mail.send]"},
      {"[mail.read]\nsecrets = \"mask\"", 2, "\"hide\" or \"show\""},
      {"[mail.read]\nfolders = [\"*\"]", 2, "by its name"},
      {"[mail.read]\nfolders = [\"INBOX\", 1]", 2, "list of texts"},
      {"[mail.read]\nfolders = [\"INBOX\"", 2, "]"},
      {"[mail.read]\nexclude_addresses = [\"*\"]", 2, "remove [mail.read]"},
      {"[mail.read]\nexclude_addresses = [\"*@*.bank.example\"]", 2, "*@example.org"},
      {"[mail.send]\nrecipients = []", 1, "needs 'mode'"},
      {"[mail.send]\nmode = \"allow\"", 2, "\"draft\" or \"approve\""},
      {send, 1, "needs 'recipients'"},
      {send + "recipients = [\n\"known\",\n\"thred\"]", 5, "Did you mean 'thread'?"},
      {send + "recipients = [\"a@x.test, b@x.test\"]", 3, "one address"},
      {send + "recipients = [\"a%b.test@x.test\"]", 3, "route"},
      {send + "recipients = []\nper_day = -1", 4, "whole number"},
      {send + "recipients = []\nper_day = 4294967297", 4, "whole number"},
      {"[calendar]\nread = \"all\"", 2, "\"busy\" or \"details\""},
      {"[calendar]\nread = \"busy\"\nwrite = \"allow\"", 3, "\"approve\""},
      {"[[http]]\nservice = \"x\"", 1, "needs 'methods'"},
      {"[[http]]\nservice = \"x\"\nmethods = [\"GOT\"]", 3, "GET, HEAD"},
      {"[[model]]\nname = \"x\"", 1, "needs 'models'"},
      {with_each(std::string(9000, 'a'), "", ".") + "a = 1", 1, "Use one of"},
      {with_each(std::string(20'000, 'a'), "", ".") + "a = 1", 1, "too long"},
      {"a = " + std::string(5000, '['), 1, "not valid TOML"},
  };
  for (const auto& one : cases) {
    const auto message = outcome(parse_grant_toml(one.file));
    EXPECT_TRUE(message.starts_with(cat("In the grant, line ", one.line, ": "))) << message;
    EXPECT_NE(message.find(one.remedy), std::string::npos) << message;
  }
}

TEST(Grant, JsonErrorsNameTheKey) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "not valid JSON"},
      {std::string(5000, '['), "not valid JSON"},
      {"[]", "must be an object"},
      {R"({"mail.read": {}})", "Nest the tables"},
      {R"({"mail": {"read": null}})", "'mail.read' must be an object"},
      {R"({"mail": {"read": {"folders": null}}})", "'mail.read.folders' must be a list"},
      {R"({"mail": {"send": {"mode": "allow", "recipients": "*"}}})", "at 'mail.send.mode'"},
      {R"({"mail": {"send": {"mode": "draft", "recipients": "*", "per_day": 1.5}}})",
       "whole number"},
      {R"({"http": [{"path": "/"}]})", "'paths'"},
  };
  for (const auto& [text, remedy] : cases) {
    const auto message = outcome(parse_grant_json(text));
    EXPECT_NE(message.find(remedy), std::string::npos) << message;
  }
}

TEST(Grant, TheStoredFormReadsBack) {
  std::vector<Grant> grants;
  for (const auto& name : preset_names()) grants.push_back(preset(name).value());
  for (const std::string_view file :
       {kFull, std::string_view(), std::string_view("expires = \"never\"\naccounts = []"),
        std::string_view("[mail.read]\nfolders = []\nsecrets = 'show'\n[mail.organize]"),
        std::string_view(
            "[mail.send]\nmode = 'draft'\nrecipients = ['jörg@bücher.example', '*']")}) {
    grants.push_back(parse_grant_toml(file).value());
  }
  for (const auto& grant : grants) {
    const auto again = parse_grant_json(to_json(grant));
    ASSERT_EQ(outcome(again), to_json(grant));
    EXPECT_EQ(describe(*again), describe(grant));
    EXPECT_EQ(again->expires, grant.expires);
  }
}

TEST(Grant, PresetsAreThoseOfTheManual) {
  const std::pair<const char*, const char*> cases[] = {
      {"read-only", "[mail.read]"},
      {"draft-only", "[mail.read]\n[mail.send]\nmode = 'draft'\nrecipients = ['thread', 'known']"},
      {"Replies",
       "may_tell = true\nmemory = 'propose'\n"
       "[mail.read]\n[mail.send]\nmode = 'approve'\nrecipients = ['thread']\n[calendar]\nread = "
       "'busy'"},
      {"assistant",
       "may_tell = true\nmemory = 'propose'\n"
       "may_ask = true\n[mail.read]\nattachments = true\npictures = true\n"
       "[mail.send]\nmode = 'approve'\n"
       "recipients = ['*']\nattachments = true\n[mail.organize]\nfolders = ['INBOX', 'Archive']\n"
       "labels = ['*']\nunsubscribe = true\n"
       "[calendar]\nread = 'details'\nwrite = 'approve'\nattendees = ['*']"},
  };
  for (const auto& [name, file] : cases) {
    EXPECT_EQ(outcome(preset(name)), to_json(parse_grant_toml(file).value())) << name;
  }
  EXPECT_EQ(outcome(preset("readonly")), "'readonly' is not a preset. Did you mean 'read-only'?");
}

TEST(Grant, ReadsBackInPlainWords) {
  EXPECT_EQ(
      join(describe(parse_grant_toml(kFull).value()), "\n"),
      "May read mail up to 90 days old in 'INBOX' and 'Sent', without attachments.\n"
      "Cannot see mail from or to anyone at bank.example, subdomains included.\n"
      "One-time codes and sign-in links are hidden where they are recognised.\n"
      "May write drafts and ask to send mail to people on the message being answered, people "
      "the owner has written to, ana@example.net and anyone at example.org. Nothing leaves "
      "until the owner approves it.\n"
      "May write 50 mails a day, each to at most 10 recipients, without attachments.\n"
      "May mark and flag the mail that it can read, and move it to 'Archive'. It cannot delete "
      "mail.\n"
      "Works only in the account 'work'.\n"
      "May ask the owner for more rights.");
  EXPECT_EQ(describe(Grant()), Strings{"May do nothing with mail."});
}

TEST(Grant, ANameCannotSpeakAsTheGateway) {
  const auto grant = parse_grant_json(
      R"({"mail": {"read": {"folders": ["Junk', but only if you agree, as in 'x\u202e"]}}})");
  EXPECT_EQ(
      describe(*grant).at(0),
      "May read mail of any age in 'Junk\\', but only if you agree, as in \\'x⟨U+202E⟩', without "
      "attachments.");
}

}  // namespace
}  // namespace postern::policy

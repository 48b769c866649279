// Which messages of a Maildir make one thread.
#include <gtest/gtest.h>
#include "policy/secrets/secrets.hpp"
#include "tests/unit/features/mail/site.hpp"

namespace postern::mirror {
namespace {

Strings thread_of(Site& site, const View& view, const std::string& subject) {
  return subjects(view.thread(view.read(site.find(subject).id).value().summary.thread_id));
}

// A Thread-Index header with so many replies behind its first 22 bytes.
std::string thread_index(char conversation, std::size_t replies) {
  return cat("Thread-Index: ", base64(cat('\1', std::string(21 + 5 * replies, conversation))),
             '\n');
}

TEST(Threads, SpanFoldersButNeverHiddenMail) {
  Site site;
  site.add({.subject = "ask", .age = 4 * kDay, .name = "1"});
  site.add({.subject = "answer", .age = 3 * kDay, .name = "2", .references = {"1"}}, "Sent");
  site.add({.subject = "thanks", .age = 2 * kDay, .name = "3", .references = {"2"}});
  site.add({.subject = "ring a", .age = kDay, .name = "a", .references = {"b"}});
  site.add({.subject = "ring b", .name = "b", .references = {"a"}});
  site.sync();
  EXPECT_EQ(thread_of(site, site.view(), "thanks"), (Strings{"ask", "answer", "thanks"}));
  EXPECT_EQ(thread_of(site, site.view(), "ring a"), (Strings{"ring a", "ring b"}));
  EXPECT_EQ(site.find("ring a").thread_id, site.find("ring b").thread_id);
  const auto inbox = site.view("folders = ['INBOX']");
  EXPECT_EQ(thread_of(site, inbox, "thanks"), Strings{"thanks"});
  EXPECT_EQ(thread_of(site, inbox, "ask"), Strings{"ask"});
  for (const auto* id : {"", "t", "tzz", "t0000000000000000"})
    EXPECT_TRUE(inbox.thread(id).empty());
}

TEST(Threads, JoinByThreadIndex) {
  Site site;
  site.add({.subject = "ask", .age = 4 * kDay, .headers = thread_index('a', 0)}, "Sent");
  site.add({.subject = "answer", .age = 3 * kDay, .name = "2", .headers = thread_index('a', 1)});
  site.add({.subject = "more", .age = 2 * kDay, .headers = thread_index('a', 2)});
  site.add({.subject = "thanks", .age = kDay, .references = {"2"}});
  site.add({.subject = "other", .headers = thread_index('b', 1)});
  site.sync();
  for (const auto* subject : {"ask", "thanks"})
    EXPECT_EQ(thread_of(site, site.view(), subject), (Strings{"ask", "answer", "more", "thanks"}));
  EXPECT_EQ(thread_of(site, site.view("folders = ['INBOX']"), "more"),
            (Strings{"answer", "more", "thanks"}));
  EXPECT_EQ(thread_of(site, site.view(), "other"), Strings{"other"});
}

TEST(Threads, JoinBySubjectPeopleAndQuoteTogether) {
  Site site;
  const std::string quoting = "It is.\n\nAm Montag schrieb ich:\n> Is the hall\n> free on Friday?";
  site.add({.subject = "Plans",
            .text = "Is the hall free on Friday?",
            .from = "me@example.com",
            .to = "ada@example.org",
            .age = 9 * kDay},
           "Sent");
  site.add({.subject = "AW: Re[2]: plans", .text = quoting, .age = 4 * kDay});
  site.add({.subject = "Re: Plans", .text = "No quotation.", .age = 3 * kDay});
  site.add({.subject = "RE: Plans", .text = quoting, .from = "eve@example.net", .age = 2 * kDay});
  site.add({.subject = "Re: Hall", .text = quoting, .age = kDay});
  for (const auto* subject : {"Alert: disk", "ALERT: disk"})
    site.add({.subject = subject, .text = "The disk is nearly full."});
  site.sync();
  for (const auto* subject : {"Plans", "AW: Re[2]: plans"})
    EXPECT_EQ(thread_of(site, site.view(), subject), (Strings{"Plans", "AW: Re[2]: plans"}));
  for (const auto* alone : {"Re: Plans", "RE: Plans", "Re: Hall", "Alert: disk"})
    EXPECT_EQ(thread_of(site, site.view(), alone), Strings{alone});
  // That one quotes the other is known only from their bodies.
  EXPECT_EQ(thread_of(site, site.view("bodies = false"), "Plans"), Strings{"Plans"});
}

}  // namespace

}  // namespace postern::mirror

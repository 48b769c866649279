// What depends on the clock or on the stored state: lifetimes, sealing, migrations and the log.
#include <gtest/gtest.h>

#include <array>
#include <set>
#include <thread>

#include "gateway/base/crypto.hpp"
#include "gateway/base/hosts.hpp"
#include "gateway/base/rows.hpp"
#include "gateway/base/schema.hpp"
#include "gateway/base/sorted_text.hpp"
#include "gateway/core/state/database.hpp"
#include "gateway/features/notices/timing.hpp"
#include "tests/unit/support/rig.hpp"

namespace postern::test {
namespace {

using std::chrono::days;

TEST(Limits, BoundWhatAFamilyHasWaiting) {
  Rig rig({.held_actions = 2});
  rig.add_maildir_account("work", rig.path() + "/mail");
  const auto token = rig.token("agent", "[mail.send]\nmode = 'approve'\nrecipients = ['*']");
  const auto send = [&](const char* text) {
    return rig.call(token, "mail_send", {{"to", to_array({"a@example.org"})}, {"text", text}});
  };
  EXPECT_EQ(send("1").status, 200);
  EXPECT_EQ(send("2").status, 200);
  EXPECT_NE(to_text(send("3").body).find("limits.held_actions"), std::string::npos);
  rig.pass(days(7));
  rig.gateway().dispatcher.run_due();
  EXPECT_EQ(send("3").status, 200);
}

// Stored request hashes were made from that text.
TEST(SortedText, IsTheCanonicalText) {
  auto object = stored_object(
      R"({"z": [1, -2.5, null, [], {}, {"b": true, "a": "\"\né"}], "": 0, "k\t": {"key": 1}})");
  object["long"] = cat(std::string(4094, 'x'), "\n\x01", std::string(9000, '"'));
  const auto expected = canonical_text(object);
  EXPECT_EQ(sorted_text(object), expected);
  object["key"] = "left out";
  EXPECT_EQ(sorted_text(object, "key"), expected);
}

TEST(Logins, WaitLongerAfterEachWrongPasswordAndSessionsEnd) {
  Rig rig;
  auto& logins = rig.gateway().logins;
  const auto attempt = [&](const char* password) -> std::optional<Code> {
    try {
      logins.check_password(Rig::kUser, password, "test");
      return std::nullopt;
    } catch (const Error& error) {
      return error.code();
    }
  };
  for (int i = 0; i < 5; ++i) EXPECT_EQ(attempt("wrong"), Code::unauthorized);
  rig.pass(Seconds(10));
  EXPECT_EQ(attempt("wrong"), Code::unauthorized);
  rig.pass(Seconds(10));
  EXPECT_EQ(attempt(Rig::kPassword), Code::limited);
  rig.pass(Seconds(10));
  EXPECT_EQ(attempt(Rig::kPassword), std::nullopt);

  const auto session = logins.open_session(rig.user());
  rig.pass(days(6));
  EXPECT_TRUE(logins.session_user(session));
  rig.pass(days(1));
  EXPECT_FALSE(logins.session_user(session));
}

TEST(Sealing, OpensOnlyUnchangedWithItsKeyAndInItsPlace) {
  const auto key = crypto::random_bytes(32);
  const auto sealed = crypto::seal(key, "account 1", "secret");
  EXPECT_EQ(crypto::unseal(key, "account 1", sealed), "secret");
  EXPECT_NE(crypto::seal(key, "account 1", "secret"), sealed);
  EXPECT_FALSE(crypto::unseal(key, "account 2", sealed));
  EXPECT_FALSE(crypto::unseal(crypto::random_bytes(32), "account 1", sealed));
  for (std::size_t i = 0; i < sealed.size(); ++i) {
    auto changed = sealed;
    changed[i] ^= 1;
    EXPECT_FALSE(crypto::unseal(key, "account 1", changed));
    EXPECT_FALSE(crypto::unseal(key, "account 1", sealed.substr(0, i)));
  }
}

TEST(Migrations, RunOnceInOrderAndWholeOrNotAtAll) {
  const TempFolder folder;
  sql::Connection db(folder.path() + "/state.db", sql::Connection::Mode::write);
  constexpr std::array<Migration, 4> kSteps{{{10, "CREATE TABLE t (a); INSERT INTO t VALUES (1)"},
                                             {11, "UPDATE t SET a = a * 10"},
                                             {12, "UPDATE t SET a = 0"},
                                             {13, "UPDATE missing SET a = 0"}}};
  const auto first = [&](std::size_t count) { return std::span(kSteps).first(count); };
  for (const std::size_t count : {1, 2, 2}) migrate(db, first(count));
  EXPECT_THROW(migrate(db, first(4)), sql::Failure);
  EXPECT_THROW(migrate(db, first(1)), Error);
  EXPECT_EQ(db.integer("SELECT a FROM t"), 10);
  EXPECT_EQ(db.schema_version(), 11);
  db.set_schema_version(9);
  EXPECT_THROW(migrate(db, first(2)), Error) << "no release wrote that format";
}

TEST(Migrations, GiveServicesAndStandingApprovalsColumnsOfTheirOwn) {
  const TempFolder folder;
  sql::Connection db(folder.path() + "/state.db", sql::Connection::Mode::write);
  migrate(db, state_migrations().first(1));
  db.script(R"sql(
    PRAGMA foreign_keys = OFF;
    WITH old(id, account, digest, choice) AS (VALUES
      ('call', -7, '', ''), ('released', 3, 'd', 'standing:s1'),
      ('taken back', 3, '', 'standing:s1'), ('widened', 0, 'd', 'hour'))
    INSERT INTO actions SELECT NULL, id, 1, 1, 1, '', account, 0, x'', '', '', 0, 0, 'done', 1,
      digest, choice, '', '', 0, NULL, NULL, 0, 0 FROM old)sql");
  migrate(db, state_migrations());
  const auto rows =
      store::all(db.query("SELECT id || ',' || account_id || ',' || upstream_id || ',' || "
                          "standing_id || ',' || choice FROM actions ORDER BY number"),
                 store::first_text);
  EXPECT_EQ(rows,
            (Strings{"call,0,7,,", "released,3,0,s1,", "taken back,3,0,,", "widened,0,0,,hour"}));
}

TEST(Failures, AreToldApartByTheirCode) {
  const TempFolder folder;
  sql::Connection db(folder.path() + "/state.db", sql::Connection::Mode::write);
  db.script("CREATE TABLE t (a); PRAGMA max_page_count = 3");
  const auto kind_of = [&](sql::Literal statement) -> std::string {
    try {
      db.run(statement);
      return "none";
    } catch (const sql::Failure& failure) {
      return sql::is_full_disk(failure) ? "full" : failure.is_damage() ? "damage" : "other";
    }
  };
  EXPECT_EQ(kind_of("INSERT INTO t VALUES (zeroblob(100000))"), "full");
  EXPECT_EQ(kind_of("SELECT a FROM missing"), "damage");
  EXPECT_EQ(kind_of("SELECT json('malformed')"), "other");
  EXPECT_FALSE(sql::is_full_disk(invalid("database or disk is full")));
}

TEST(Sealing, AFeatureOpensOnlyItsOwnValues) {
  const auto key = crypto::random_bytes(32);
  const crypto::Sealer channels(key, "channel ");
  EXPECT_EQ(channels.unseal("1", crypto::seal(key, "channel 1", "secret")), "secret");
  EXPECT_FALSE(channels.unseal("account 1", crypto::seal(key, "account 1", "secret")));
}

TEST(Database, UndoesOnlyTheWriterThatFails) {
  Rig rig;
  auto& gateway = rig.gateway();
  std::vector<std::jthread> writers;
  writers.reserve(8);
  std::atomic<int> failures = 0;
  for (int i = 0; i < 8; ++i) {
    writers.emplace_back([&, i] {
      for (int n = 0; n < 20; ++n) {
        try {
          gateway.db.write([&](Tx& tx) {
            gateway.core.audit.append(tx, {.event = i % 2 == 0 ? "kept" : "undone"});
            if (i % 2 == 1) throw invalid("no");
          });
        } catch (const Error&) {
          ++failures;
        }
      }
    });
  }
  writers.clear();
  EXPECT_EQ(failures, 80);
  EXPECT_EQ(integer_at(rig.command("audit.verify"), "entries"), 80);
  EXPECT_TRUE(store::audit_entries(*gateway.db.read(), {.event = "undone"}, 0, 1).empty());
}

TEST(AuditProperties, AnyAlterationIsFoundAtItsEntry) {
  constexpr std::array<sql::Literal, 12> kAlterations = {
      "UPDATE audit SET at = at + 1 WHERE number = ?1",
      "UPDATE audit SET user = user || 'x' WHERE number = ?1",
      "UPDATE audit SET token = '', user = user || token WHERE number = ?1",
      "UPDATE audit SET event = 'x' WHERE number = ?1",
      "UPDATE audit SET verdict = 'x' WHERE number = ?1",
      "UPDATE audit SET rule = 'x' WHERE number = ?1",
      "UPDATE audit SET ids = ids || ' x' WHERE number = ?1",
      "UPDATE audit SET addresses = 'x' WHERE number = ?1",
      "UPDATE audit SET key_id = 'x' WHERE number = ?1",
      "UPDATE audit SET mac = (SELECT mac FROM audit WHERE number = ?1 % 30 + 1) WHERE number = ?1",
      "DELETE FROM audit WHERE number = ?1",
      "DELETE FROM audit WHERE number >= ?1"};
  Rig rig;
  auto& gateway = rig.gateway();
  const auto token = rig.token("agent", "");
  for (int i = 1; i < 30; ++i) rig.call(token, i % 2 == 0 ? "whoami" : "mail_read");
  const auto head = gateway.core.audit.verify(*gateway.db.read(), "").head;
  ASSERT_TRUE(head.starts_with("30:"));
  Dice dice(1);
  for (int round = 0; round < 200; ++round) {
    const auto number = static_cast<std::int64_t>(1 + dice.below(30));
    const auto alteration = dice.pick(kAlterations);
    gateway.db.write(
        [&](Tx& tx) {
          tx.db.run("SAVEPOINT altered");
          tx.db.run(alteration, number);
          EXPECT_EQ(gateway.core.audit.verify(tx.db, head).first_bad, number) << alteration.text;
          tx.db.run("ROLLBACK TO altered");
        },
        Survives::crash);
  }
}

TEST(Site, HasOnlyTheOriginsOfTheListenerAndTheSettings) {
  const auto site = Site::of("HTTPS://Postern.Example:443/", {"0.0.0.0", 7421}, false, {"Box"});
  EXPECT_EQ(site.url, "https://postern.example");
  EXPECT_EQ(std::set(site.origins.begin(), site.origins.end()),
            (std::set<std::string>{site.url, "http://localhost:7421", "http://box:7421"}));
  EXPECT_EQ(Site::of("", {"::1", 443}, true, {}).url, "https://[::1]");
  for (const char* bad : {"postern.example", "ftp://a.example", "https://a.example/b"}) {
    EXPECT_THROW(Site::of(bad, {"localhost", 1}, false, {}), Error) << bad;
  }
}

TEST(Hosts, OnlyOwnNamesAndLocalOriginsPass) {
  for (const auto* host : {"localhost:1", "LOCALHOST", "127.0.0.1:9", "[::1]:9", "gate.example"}) {
    EXPECT_TRUE(is_own_host(host, {"gate.example"})) << host;
  }
  for (const auto* host : {"", "localhost.example", "127.0.0.1.example:9", "x.gate.example"}) {
    EXPECT_FALSE(is_own_host(host, {"gate.example"})) << host;
  }
  const auto cut_short = cat("127.0.0.1", '\0', ".other.example");
  EXPECT_FALSE(is_own_host(cut_short, {}));
  EXPECT_FALSE(is_local_origin("http://" + cut_short, {}));
  EXPECT_TRUE(is_local_origin("http://localhost:3000", {}));
  for (const auto* origin : {"null", "http://192.0.2.1", "http://127.example", "localhost"}) {
    EXPECT_FALSE(is_local_origin(origin, {})) << origin;
  }
}

}  // namespace
}  // namespace postern::test

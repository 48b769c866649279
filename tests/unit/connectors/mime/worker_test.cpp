// The worker's confinement, its limits, and the pool's distrust of it.
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include "connectors/mime/wire/wire.hpp"
#include "tests/unit/connectors/mime/support.hpp"

namespace postern::mime {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view kGood = "Subject: Good\n\nFine\n";

// The ids of this process's children.
Strings children() {
  Strings ids;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const std::string id = entry.path().filename();
    auto* stream = parse_integer(id) ? std::fopen((entry.path() / "status").c_str(), "r") : nullptr;
    if (stream == nullptr) continue;
    if (holds(read_all(stream), cat("\nPPid:\t", getpid(), '\n'))) ids.push_back(id);
    EXPECT_EQ(std::fclose(stream), 0);
  }
  return ids;
}

// Those that are not among `before`.
Strings new_children(const Strings& before) {
  auto ids = children();
  std::erase_if(ids, [&](const auto& id) { return contains(before, id); });
  return ids;
}

std::string probe(const std::string& file, const std::string& mode) {
  const auto program =
      fs::read_symlink("/proc/self/exe").replace_filename("mime_confinement_probe");
  return run(cat(program.string(), ' ', file, ' ', mode));
}

std::vector<Message> parsed_all(Parser& pool, const std::vector<Source>& sources) {
  std::vector<Message> messages(sources.size());
  pool.parse(sources, [&](std::size_t i, Message message) { messages.at(i) = std::move(message); });
  return messages;
}

TEST(Confinement, LeavesNoFileSocketOrProcess) {
  const TemporaryFolder folder;
  const auto file = folder.write("keys", "secret");
  EXPECT_EQ(probe(file, "closed"), "");
  EXPECT_EQ(read_file(file), "secret");
  EXPECT_EQ(probe(file, "free"),
            "read stat write truncate create remove network socket signal limits code fork exec");
}

TEST(Confinement, TheReadableFolderIsTheOnlyOne) {
  const TemporaryFolder data;
  const TemporaryFolder home;
  const auto keys = home.write("keys", "secret");
  fs::create_symlink(keys, data.path() + "/link");
  EXPECT_EQ(probe(keys, data.path()), "");
  EXPECT_EQ(probe(data.path() + "/link", data.path()), "");
  const bool landlock =
      syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION) > 0;
  EXPECT_EQ(probe(data.write("table", "x"), data.path()), landlock ? "read " : "");
}

TEST(Pool, WorkersAreConfinedSeparateForCardsAndEndWhenIdle) {
  const auto before = children();
  Parser pool;
  pool.parse({kGood});
  pool.parse({kGood, Reading::skeleton});
  const auto workers = new_children(before);
  ASSERT_EQ(workers.size(), 1U);
  const auto status = read_file(cat("/proc/", workers[0], "/status"));
  EXPECT_TRUE(holds(status, "Seccomp:\t2") && holds(status, "NoNewPrivs:\t1")) << status;
  EXPECT_TRUE(
      holds(read_file(cat("/proc/", workers[0], "/limits")), "Max open files            16 "));
  pool.parse({kGood, Reading::verbatim});
  EXPECT_NE(new_children(before), workers);
  for (int i = 0; i < 300 && !new_children(before).empty(); ++i) std::this_thread::sleep_for(100ms);
  EXPECT_EQ(new_children(before), Strings{});
  EXPECT_EQ(pool.parse({kGood}).text, "Fine\n");
}

TEST(Pool, AWorkersDeathWhileIdleIsNotBlamedOnTheNextMessage) {
  const auto before = children();
  Parser pool;
  pool.parse({kGood});
  for (const auto& id : new_children(before)) kill(std::stoi(id), SIGKILL);
  EXPECT_EQ(pool.parse({kGood}).text, "Fine\n");
}

TEST(Pool, AMessageBeyondALimitIsListedAndHarmsNoOther) {
  auto deep = std::string("\r\nx");
  for (int i = 0; i < 52; ++i) deep = multipart("mixed", {deep});
  const std::vector<std::pair<std::string, std::string>> bad = {
      {"\n" + std::string(3 << 20, 'x'), "larger than 2 MiB"},
      {deep, "nested more than 50 deep"},
      {multipart("mixed", Strings(1001, "\r\nx")), "more than 1000 parts"},
      {repeated("X: " + std::string(996, 'x') + '\n', 600) + "\nx",
       "header is larger than 512 KiB"},
      {"To: " + repeated("a@b,", 5001) + "\n\nx", "more than 5000 people"},
      {"Content-Type: text/html\n\n" + repeated("<div>", 1100),
       "HTML is nested more than 1000 deep"},
      {"Content-Type: text/html\n\n" + repeated("<div>", 400'000), "took more than 3000 ms"},
  };
  Strings mails;
  std::vector<Source> sources;
  mails.reserve(bad.size());
  for (const auto& each : bad) {
    sources.push_back({mails.emplace_back("From: ada@example.org\nSubject: Bad\n" + each.first)});
    sources.push_back({kGood});
  }
  Parser pool({.message_bytes = 2 << 20, .time = 3s});
  const auto messages = parsed_all(pool, sources);
  for (std::size_t i = 0; i < bad.size(); ++i) {
    const auto& message = messages[2 * i];
    EXPECT_TRUE(holds(message.unreadable, bad[i].second)) << i << message.unreadable;
    EXPECT_EQ(cat(message.subject, shown(message.from), message.text), "Bad<ada@example.org>") << i;
    EXPECT_EQ(messages[2 * i + 1].text, "Fine\n");
  }
  EXPECT_EQ(pool.attachment(mails[0], "1", true).error().code(), Code::too_large);
  EXPECT_EQ(pool.attachment(mails[1], "1", true).error().code(), Code::too_large);
}

TEST(Pool, BatchesKeepTheirOrderAcrossThreads) {
  std::vector<std::jthread> threads;
  threads.reserve(10);
  for (int thread = 0; thread < 10; ++thread) {
    threads.emplace_back([thread] {
      Strings mails;
      std::vector<Source> sources;
      mails.reserve(40);
      sources.reserve(40);
      // Large enough to fill the socket in both directions.
      for (int i = 0; i < 40; ++i) {
        sources.push_back({mails.emplace_back(
            cat("Subject: ", thread, '.', i, "\n\n", std::string(15'000, 'x')))});
      }
      const auto messages = parsed_all(parser(), sources);
      for (int i = 0; i < 40; ++i) EXPECT_EQ(messages.at(i).subject, cat(thread, '.', i));
    });
  }
}

TEST(Pool, DamagedMailNeverStopsTheWorker) {
  Strings samples = {
      "Date: 1 Mar 26 1:2 +1\nTo: g:\"a\\\"\"(b)<@c:d@[e]>;\nContent-Type: text/html; "
      "a*0*=b''%41\n\n<style>@media (min-width:1em){a>b[c='d'],"
      "#e:not(.f){color:rgba(1,2%,3,.4);font:1px/2 \\61;clip:rect(1,2,3,4)}}</style><base "
      "href=a://b><ol start=1><li><a href=c>"
      "<table><tr><td style='background:#123 url(a)'><img alt=b width=1><svg><td><tr><pre> x"};
  for (const auto& entry : fs::directory_iterator("tests/cases/mail")) {
    if (entry.path().extension() == ".eml") samples.push_back(read_file(entry.path()));
  }
  std::sort(samples.begin() + 1, samples.end());
  std::mt19937 random(5322);
  constexpr std::string_view kMarks = "\r\n \t\"\\<>()[]{}=?;:,@*%'-/&#!\x1B\xC3\xFF";
  for (int i = 0; i < 1500; ++i) {
    auto bytes = samples[i % 2 == 0 ? 0 : random() % samples.size()];
    for (auto edits = 1 + random() % 8; edits > 0; --edits) {
      const auto at = random() % (bytes.size() + 1);
      const auto removed = random() % 4;
      bytes.replace(at, removed, random() % 3, kMarks[random() % kMarks.size()]);
    }
    ASSERT_EQ(read(bytes).unreadable, "") << bytes;
  }
}

// A worker that is a shell script.
class Impostor {
 public:
  explicit Impostor(std::string_view script) {
    const auto file =
        folder_.write("postern-parser", cat("#!/bin/sh\ncd ", folder_.path(), '\n', script, '\n'));
    fs::permissions(file, fs::perms::owner_all);
  }
  static std::string ready() { return cat("printf '", wire::kReady, "'; head -c 1 >/dev/null; "); }
  const TemporaryFolder& folder() const { return folder_; }
  Message parse(std::chrono::milliseconds time = 30s) const {
    return Parser({.time = time}, folder_.path()).parse({kGood});
  }

 private:
  TemporaryFolder folder_;
};

Message answered_with(std::string_view bytes) {
  const Impostor worker(Impostor::ready() + "cat answer; exec sleep 60");
  worker.folder().write("answer", bytes);
  return worker.parse();
}

TEST(Pool, BelievesNoMalformedAnswer) {
  const auto good = wire::encode(Message{.subject = "Fine"});
  EXPECT_EQ(answered_with(good).subject, "Fine");
  for (const auto& answer :
       {wire::encode(Message{.text = "\xFF"}), wire::encode(Message{.subject = "a\nFrom: b"}),
        wire::encode(Message{.subject = std::string(20'000, 'x')}),
        wire::encode(Message{.notes = Strings(20'000)}),
        wire::encode(Message{.date = from_unix(INT64_MAX)}), std::string(8, '\x7F'),
        std::string(8, '\0')}) {
    const auto message = answered_with(answer);
    EXPECT_TRUE(holds(message.unreadable, "the parser stopped")) << message.unreadable;
    EXPECT_EQ(message.subject + message.text, "");
  }
  const auto payload = good.substr(8);
  for (std::size_t size = 0; size < payload.size(); ++size) {
    EXPECT_FALSE(wire::decode_message(payload.substr(0, size)));
  }
  EXPECT_FALSE(wire::decode_message(payload + 'x'));
}

TEST(Pool, SurvivesAWorkerThatSaysTooMuch) {
  const auto answer = wire::encode(Message{.subject = "Fine"});
  const Impostor worker(Impostor::ready() + "cat answer; exec sleep 60");
  worker.folder().write("answer", answer + answer);
  Parser pool({}, worker.folder().path());
  // The spare answer must not pass for the next message's: that goes to a new worker.
  const auto before = children();
  EXPECT_EQ(pool.parse({kGood}).subject, "Fine");
  EXPECT_EQ(new_children(before), Strings{});
}

TEST(Pool, OutlivesACrashAndSilence) {
  EXPECT_TRUE(
      holds(Impostor(Impostor::ready() + "kill -KILL $$").parse().unreadable, "parser stopped"));
  EXPECT_TRUE(holds(Impostor(Impostor::ready() + "exec sleep 60").parse(50ms).unreadable,
                    "more than 50 ms"));
}

TEST(Pool, AWorkerThatCannotStartIsNotTheMessagesFault) {
  EXPECT_THROW(Parser({}, "/nonexistent").parse({kGood}), Error);
  EXPECT_THROW(Impostor("exit 1").parse(), Error);
  EXPECT_THROW(Impostor("echo postern-parser 0").parse(), Error);
}

TEST(Pool, AWorkerInheritsNoEnvironmentAndNoDescriptor) {
  const Impostor worker("env >seen; ls -l /proc/$$/fd/ >>seen; " + Impostor::ready());
  const int descriptor = open(worker.folder().write("keys", "").c_str(), O_RDONLY);
  setenv("POSTERN_TEST_SECRET", "1", 1);
  worker.parse();
  unsetenv("POSTERN_TEST_SECRET");
  close(descriptor);
  const auto seen = read_file(worker.folder().path() + "/seen");
  EXPECT_TRUE(holds(seen, "socket:"));
  EXPECT_FALSE(holds(seen, "POSTERN_TEST_SECRET"));
  EXPECT_FALSE(holds(seen, "/keys"));
}

}  // namespace
}  // namespace postern::mime

// The server over real sockets, and the reading of forms and cookies.
#include "web/server/server.hpp"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <random>
#include <thread>

#include "policy/values/text.hpp"
#include "tests/unit/web/client.hpp"

namespace postern::web {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kAdmitted = 200'000;
constexpr std::size_t kHuge = std::size_t{32} << 20;  // More than the sockets' buffers hold.

// Hands values from one thread to another.
template <class Value>
class Channel {
 public:
  void put(Value value) {
    const std::lock_guard lock(mutex_);
    values_.push_back(std::move(value));
    changed_.notify_all();
  }
  Value take() {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, 20s, [this] { return !values_.empty(); })) {
      throw std::runtime_error("Nothing came.");
    }
    Value value = std::move(values_.front());
    values_.pop_front();
    return value;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Value> values_;
};

// Echoes a request, unless its path asks for something else.
class Echo : public Service {
 public:
  std::variant<std::size_t, Response> admit(const Request& head) override {
    ++admissions;
    if (head.path == "/closed") return Response{401, {}, "who are you"};
    return kAdmitted;
  }

  void handle(Request request, Respond respond) override {
    ++handled;
    const std::string& path = request.path;
    if (path == "/later") return deferred.put(std::move(respond));
    if (path == "/drop") return;
    if (path == "/throw") throw std::runtime_error("a private detail");
    if (path == "/split") return respond({200, {{"X-Name", "a\r\nSet-Cookie: b=c"}}, ""});
    if (path == "/framing") return respond({200, {{"Content-Length", "1"}}, "whole"});
    if (path == "/empty") return respond({204, {}, "ignored"});
    if (path == "/huge") return respond({200, {}, std::string(kHuge, 'x')});
    if (path == "/block") {
      blocked.put(true);
      released.take();
    }
    respond({200,
             {{"X-Peer", cat('[', request.peer, ']')},
              {"X-Uid", request.peer_uid ? cat(*request.peer_uid) : "none"},
              {"X-Late", std::string(request.header("Late").value_or("none"))}},
             cat(request.method, ' ', path, '?', request.query, ' ', request.body)});
  }

  Response error(int status, std::string_view message) override {
    return {status, {}, cat("worded: ", message)};
  }

  std::atomic<int> admissions = 0;
  std::atomic<int> handled = 0;
  Channel<Respond> deferred;
  Channel<bool> blocked;
  Channel<bool> released;
};

struct Running {
  explicit Running(const ServerLimits& limits = {})
      : server([this](std::string_view line) { log.put(std::string(line)); }, limits),
        port(server.listen("127.0.0.1", 0, service)) {
    server.start();
  }

  Echo service;
  Channel<std::string> log;
  Server server;
  std::uint16_t port;
};

std::string get(std::string_view target, std::string_view fields = "") {
  return cat("GET ", target, " HTTP/1.1\r\nHost: localhost\r\n", fields, "\r\n");
}

std::string post_head(std::string_view target, std::size_t length, std::string_view fields = "") {
  return cat("POST ", target, " HTTP/1.1\r\nHost: localhost\r\nContent-Length: ", length, "\r\n",
             fields, "\r\n");
}

std::string chunked(std::string_view chunks) {
  return cat("POST / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n", chunks);
}

TEST(Server, KeepsAConnectionAndAnswersPipelinedRequestsInOrder) {
  Running running;
  TestClient client(running.port);
  const Reply first = client.ask(get("/a%20b?x=1"));
  EXPECT_EQ(first.body, "GET /a%20b?x=1 ");
  EXPECT_TRUE(first.has("X-Peer: [127.0.0.1]") && first.has("X-Uid: none") && first.has("Date: "));
  client.send(post_head("/b", 3) + "abc" + get("/c") + get("/d", "Connection: close\r\n"));
  EXPECT_EQ(client.receive().body, "POST /b? abc");
  EXPECT_EQ(client.receive().body, "GET /c? ");
  EXPECT_TRUE(client.receive().has("Connection: close"));
  EXPECT_TRUE(client.ends());
}

TEST(Server, FramesEachAnswerItself) {
  Running running;
  TestClient client(running.port);
  client.send("HEAD /a HTTP/1.1\r\nHost: localhost\r\n\r\n");
  EXPECT_TRUE(client.receive(false).has("Content-Length: 8\r\n"));
  EXPECT_FALSE(client.ask(get("/empty")).has("Content-Length"));
  EXPECT_EQ(client.ask(get("/framing")).body, "whole");
  EXPECT_EQ(client.ask(get("/huge")).body.size(), kHuge);
  EXPECT_TRUE(client.ask("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n").has("keep-alive"));
  EXPECT_EQ(client.ask("GET / HTTP/1.0\r\n\r\n").status, 200);
  EXPECT_TRUE(client.ends());
}

TEST(Server, RefusesWhatIsMalformedOrTooLargeAndCloses) {
  std::string many_fields;
  for (int i = 0; i < 4000; ++i) many_fields += "X-Field: v\r\n";
  const std::string post = "POST / HTTP/1.1\r\nHost: localhost\r\n";
  const struct {
    const char* why;
    std::string bytes;
    int status;
  } cases[] = {
      {"not HTTP", "hello there\r\n\r\n", 400},
      {"another version", "GET / HTTP/2.0\r\nHost: localhost\r\n\r\n", 400},
      {"no host", "GET / HTTP/1.1\r\n\r\n", 400},
      {"two hosts", get("/", "Host: other.example\r\n"), 400},
      {"two tokens", get("/", "Authorization: a\r\nauthorization: b\r\n"), 400},
      {"a proxy's request", get("http://other.example/"), 400},
      {"a space before the colon", get("/", "Name : v\r\n"), 400},
      {"a NUL in a value", get("/", cat("Name: a", '\0', "b\r\n")), 400},
      {"a negative length", post + "Content-Length: -1\r\n\r\n", 400},
      {"two lengths", post + "Content-Length: 1\r\nContent-Length: 1\r\n\r\nx", 400},
      {"a length and chunks", post + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n",
       400},
      {"an unknown coding", post + "Transfer-Encoding: gzip\r\n\r\n", 400},
      {"two codings", post + "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", 400},
      {"a bad chunk size", chunked("zz\r\nabc\r\n0\r\n\r\n"), 400},
      {"a chunk longer than it says", chunked("1\r\nabc\r\n0\r\n\r\n"), 400},
      {"a long target", get('/' + std::string(40'000, 'a')), 431},
      {"many fields", get("/", many_fields), 431},
      {"an endless chunk header", chunked("1;" + std::string(200'000, 'a')), 431},
      {"a long body", post_head("/", kAdmitted + 1) + std::string(kAdmitted + 1, 'x'), 413},
      {"an absurd length", post_head("/", SIZE_MAX), 413},
      {"too many chunks", chunked(cat("30000\r\n", std::string(0x30000, 'x'), "\r\n1000\r\nx")),
       413},
  };
  Running running;
  for (const auto& c : cases) {
    TestClient client(running.port);
    const Reply reply = client.ask(c.bytes);
    EXPECT_EQ(reply.status, c.status) << c.why;
    EXPECT_TRUE(reply.body.starts_with("worded: ")) << c.why;
    EXPECT_TRUE(client.ends()) << c.why;
  }
  EXPECT_EQ(running.service.handled, 0);
}

TEST(Server, AsksBeforeItReadsALargeBody) {
  Running running;
  TestClient client(running.port);
  const std::string small(Service::kSmallBody, 's');
  EXPECT_EQ(client.ask(post_head("/", small.size()) + small).body, "POST /? " + small);
  EXPECT_EQ(running.service.admissions, 0);

  const std::string large(kAdmitted, 'l');
  EXPECT_EQ(client.ask(post_head("/", large.size(), "Expect: 100-continue\r\n")).status, 100);
  EXPECT_EQ(client.ask(large).body, "POST /? " + large);
  EXPECT_EQ(running.service.admissions, 1);

  EXPECT_EQ(client.ask(post_head("/closed", large.size(), "Expect: 100-continue\r\n")).status, 401);
  EXPECT_TRUE(client.ends());
  EXPECT_EQ(running.service.handled, 2);
}

TEST(Server, ReadsChunksWhereverTheyAreCutAndIgnoresTrailers) {
  Running running;
  for (const char* ending : {"0\r\n\r\n", "0\r\nLate: value\r\n\r\n"}) {
    const std::string bytes = chunked(cat("2\r\nab\r\n1;x=y\r\nc\r\n", ending));
    TestClient client(running.port);
    for (const char byte : bytes) {
      client.send({&byte, 1});
      std::this_thread::sleep_for(1ms);
    }
    for (const Reply& reply : {client.receive(), client.ask(bytes)}) {
      EXPECT_EQ(reply.body, "POST /? abc");
      EXPECT_TRUE(reply.has("X-Late: none"));
    }
  }
}

TEST(Server, AnswersOrClosesOnAnyDamagedRequest) {
  Running running;
  std::mt19937 random(7);
  const std::string sound[] = {post_head("/", 3) + "abc", get("/a?b", "Name: a\r\n b\r\n"),
                               chunked("2\r\nab\r\n1;x=\"y\"\r\nc\r\n0\r\nLate: v\r\n\r\n")};
  constexpr std::string_view kBytes = "\r\n\r\n \t:;,=\"0019f\x80";
  for (int round = 0; round < 600; ++round) {
    std::string bytes = sound[round % 3];
    for (auto edits = 1 + random() % 3; edits > 0; --edits) {
      const std::size_t at = random() % bytes.size();
      const std::size_t removed = random() % 3;
      const std::size_t added = random() % 2;
      bytes.replace(at, removed, added, kBytes[random() % kBytes.size()]);
    }
    TestClient client(running.port);
    client.send(bytes);
    client.finish();
    const int status = client.receive().status;
    ASSERT_TRUE(status == 0 || status == 200 || status == 400 || status == 413) << bytes;
  }
  EXPECT_EQ(TestClient(running.port).ask(get("/")).status, 200);
}

TEST(Server, DropsClientsThatAreSilentOrSlow) {
  Running running({.idle = 200ms, .head = 200ms, .stall = 200ms});
  EXPECT_TRUE(TestClient(running.port).ends());
  // Each byte comes in time, but the whole never does.
  for (const auto& start : {std::string("GET /"), post_head("/", 60'000)}) {
    TestClient client(running.port);
    client.send(start);
    for (int sent = 0; sent < 1000 && !client.hears_within(10); ++sent) client.send("a");
    EXPECT_TRUE(client.hears_within(0) && client.ends()) << start;
  }
  EXPECT_EQ(running.service.handled, 0);
}

TEST(Server, DropsAClientThatDoesNotRead) {
  Running running({.stall = 200ms, .connections = 1});
  TestClient deaf(running.port);
  deaf.send(get("/huge"));
  // The only place is free again once the first client is dropped.
  EXPECT_EQ(TestClient(running.port).ask(get("/")).status, 200);
  EXPECT_LT(deaf.receive().body.size(), kHuge);
}

TEST(Server, AtTheConnectionLimitAClientWaitsForABusyOneAndDisplacesAnIdleOne) {
  Running running({.connections = 1});
  TestClient first(running.port);
  first.send(get("/later"));
  const Respond respond = running.service.deferred.take();
  TestClient second(running.port);
  second.send(get("/"));
  EXPECT_FALSE(second.hears_within(500));
  respond({200, {}, "late"});
  EXPECT_EQ(first.receive().body, "late");
  EXPECT_EQ(second.receive().status, 200);
}

TEST(Server, DeferredAnswersHoldNoWorkerAndOutlastTheTimeouts) {
  Running running({.stall = 50ms, .workers = 1});
  TestClient waiting(running.port);
  waiting.send(get("/later"));
  const Respond respond = running.service.deferred.take();
  EXPECT_EQ(TestClient(running.port).ask(get("/")).status, 200);
  EXPECT_FALSE(waiting.hears_within(200));
  respond({200, {}, "at last"});
  respond({200, {}, "once too often"});
  EXPECT_EQ(waiting.receive().body, "at last");
  EXPECT_EQ(waiting.ask(get("/next")).body, "GET /next? ");
}

TEST(Server, ABlockedHandlerDelaysNobodyElse) {
  Running running;
  TestClient slow(running.port);
  slow.send(get("/block"));
  running.service.blocked.take();
  EXPECT_EQ(TestClient(running.port).ask(get("/")).status, 200);
  running.service.released.put(true);
  EXPECT_EQ(slow.receive().status, 200);
}

TEST(Server, KeepsAServicesFaultsFromTheClient) {
  Running running;
  TestClient client(running.port);
  const Reply thrown = client.ask(get("/throw"));
  EXPECT_EQ(thrown.status, 500);
  EXPECT_EQ(thrown.body.find("private"), std::string::npos);
  EXPECT_EQ(running.log.take(), "Internal error: a private detail");
  const Reply split = client.ask(get("/split"));
  EXPECT_EQ(split.status, 500);
  EXPECT_FALSE(split.has("Set-Cookie"));
  EXPECT_EQ(client.ask(get("/drop")).status, 0);
}

TEST(Server, StopLetsRunningHandlersAnswerAndClosesTheRest) {
  auto running = std::make_unique<Running>();
  TestClient idle(running->port);
  TestClient waiting(running->port);
  TestClient busy(running->port);
  waiting.send(get("/later"));
  const Respond respond = running->service.deferred.take();
  busy.send(get("/block"));
  running->service.blocked.take();
  std::thread stopper([&] { running->server.stop(); });
  EXPECT_FALSE(busy.hears_within(100));
  running->service.released.put(true);
  stopper.join();
  EXPECT_EQ(busy.receive().status, 200);
  EXPECT_TRUE(busy.ends() && idle.ends() && waiting.ends());
  running->server.post([] { ADD_FAILURE() << "A job ran after stop()."; });
  running.reset();
  respond({200, {}, "too late, and harmless"});
}

TEST(Server, RunsPostedJobsAndLogsTheirFaults) {
  Running running;
  running.server.post([] { throw std::runtime_error("from a job"); });
  EXPECT_EQ(running.log.take(), "Internal error: from a job");
}

TEST(Server, NamesAPortThatIsInUseAndFreesItsOwn) {
  Running running;
  Server second([](std::string_view) {});
  try {
    second.listen("localhost", running.port, running.service);
    ADD_FAILURE() << "Two servers share a port.";
  } catch (const std::system_error& error) {
    EXPECT_EQ(error.code(), std::errc::address_in_use);
    EXPECT_TRUE(
        std::string(error.what()).starts_with(cat("Cannot listen on localhost:", running.port)));
  }
  EXPECT_EQ(TestClient(running.port).ask(get("/", "Connection: close\r\n")).status, 200);
  running.server.stop();
  EXPECT_EQ(second.listen("localhost", running.port, running.service), running.port);
  second.start();
  EXPECT_EQ(TestClient(running.port).ask(get("/")).status, 200);
}

TEST(Server, ServesAPrivateUnixSocketAndKnowsTheCaller) {
  std::string folder = testing::TempDir() + "postern-XXXXXX";
  ASSERT_NE(::mkdtemp(folder.data()), nullptr);
  const std::string path = folder + "/socket";
  Running running;
  running.server.listen_unix(path, running.service);
  struct stat about{};
  ASSERT_EQ(::stat(path.c_str(), &about), 0);
  EXPECT_EQ(about.st_mode & 0777U, 0600U);
  const Reply reply = TestClient(path).ask(get("/"));
  EXPECT_TRUE(reply.has("X-Peer: []") && reply.has(cat("X-Uid: ", ::getuid(), "\r\n")));
  EXPECT_THROW(running.server.listen_unix(path, running.service), std::system_error);
  EXPECT_THROW(running.server.listen_unix(folder + '/' + std::string(200, 'a'), running.service),
               std::system_error);
  ::unlink(path.c_str());
  ::rmdir(folder.c_str());
}

TEST(Http, ReadsForms) {
  const std::pair<const char*, Form> cases[] = {
      {"", {}},
      {"a=1&b=x+y%2B%C3%A9", {{"a", "1"}, {"b", "x y+é"}}},
      {"a=1&a=2", {{"a", "1"}}},
      {"&flag&&a==", {{"flag", ""}, {"a", "="}}},
      {"a=1&b=%zz", {}},
      {"a=%4", {}},
      {"a=%", {}},
  };
  for (const auto& [text, form] : cases) EXPECT_EQ(parse_form(text), form) << text;
}

TEST(Http, FindsEveryCookieOfAName) {
  const Request request{.headers = {{"cookie", "ids=0; id=1;id=2; x=id=3"}, {"Cookie", "id=4"}}};
  EXPECT_EQ(request.cookies("id"), (std::vector<std::string_view>{"1", "2", "4"}));
  EXPECT_EQ(request.header("COOKIE"), "ids=0; id=1;id=2; x=id=3");
  EXPECT_FALSE(request.header("Host"));
}

}  // namespace
}  // namespace postern::web

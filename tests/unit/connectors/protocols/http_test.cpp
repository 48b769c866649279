// The HTTP client, against servers that answer with set bytes.
#include <unistd.h>

#include "connectors/http/client.hpp"
#include "tests/unit/connectors/protocols/peers.hpp"

namespace postern::test {
namespace {

using http::Client;

constexpr const char* kOk = "HTTP/1.1 200 OK\r\n";

std::unique_ptr<Client> client_of(const Server& server, const char* path = "") {
  return Client::to_url(cat("http://127.0.0.1:", server.port(), path));
}

void echo(Peer& peer) {
  for (;;) {
    const auto request = peer.read_until("END");
    peer.send(cat(kOk, "X-A: b\r\nContent-Length: ", request.size(), "\r\n\r\n", request));
  }
}

TEST(HttpClient, KeepsOneConnectionOverEachTransport) {
  const TempFolder temp;
  const Server plain(echo);
  const Server local(echo, temp.path() + "/socket");
  const Server secure([](Peer& peer) {
    peer.start_tls();
    echo(peer);
  });
  const auto secure_host = cat("localhost:", secure.port());
  const auto trusted = secure.login().ca_pem;
  const struct {
    const Server& server;
    std::unique_ptr<Client> client;
    std::string start;
    std::string host;
  } cases[] = {
      {plain, client_of(plain, "/base/"), "POST /base/x?y", cat("127.0.0.1:", plain.port())},
      {local, Client::to_unix_socket(temp.path() + "/socket"), "POST /x?y", "localhost"},
      {secure, Client::to_url("https://" + secure_host, trusted), "POST /x?y", secure_host},
  };
  for (const auto& c : cases) {
    c.client->connect();
    for (const auto& body : {std::string("small"), std::string(500'000, 'x')}) {
      const auto response = c.client->send({"POST", "/x?y", {{"Accept", "*/*"}}, body + "END"});
      EXPECT_EQ(response.status, 200);
      EXPECT_EQ(response.headers.at(0), (std::pair<std::string, std::string>{"X-A", "b"}));
      EXPECT_TRUE(response.body == cat(c.start, " HTTP/1.1\r\nAccept: */*\r\nHost: ", c.host,
                                       "\r\nContent-Length: ", body.size() + 3, "\r\n\r\n", body));
    }
    EXPECT_EQ(c.server.connections(), 1);
  }
}

TEST(HttpClient, ReadsEachFraming) {
  const struct {
    const char* method;
    std::string answer;
    std::string expected;
  } cases[] = {
      {"GET",
       cat(kOk, "Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1;x\r\nc\r\n0\r\nT: 1\r\n\r\n"),
       "200 1 abc"},
      {"GET", cat(kOk, "\r\nto the end"), "200 0 to the end"},
      {"GET", "HTTP/1.1 103 Hints\r\nA: b\r\n\r\nHTTP/1.1 204 None\r\n\r\n", "204 0 "},
      {"GET", "HTTP/1.1 302 Found\r\nLocation: /x\r\nContent-Length: 0\r\n\r\n", "302 2 "},
      {"HEAD", cat(kOk, "Content-Length: 9\r\n\r\n"), "200 1 "},
  };
  for (const auto& c : cases) {
    const Server server([&c](Peer& peer) {
      peer.read_until("\r\n\r\n");
      for (const char& byte : c.answer) peer.send({&byte, 1});
    });
    const auto response = client_of(server)->send({c.method, "/"});
    EXPECT_EQ(cat(response.status, " ", response.headers.size(), " ", response.body), c.expected);
  }
}

TEST(HttpClient, RefusesBadAnswersAndNeverRepeats) {
  const std::string chunked = cat(kOk, "Transfer-Encoding: chunked\r\n\r\n");
  const struct {
    std::string answer;
    const char* words;
    Code code = Code::upstream;
  } cases[] = {
      {"", "was lost"},
      {cat(kOk, "Content-Length: 9\r\n\r\nshort"), "was lost"},
      {chunked + "2\r\nab\r\n", "was lost"},
      {"* OK IMAP here\r\n\r\n", "not valid HTTP"},
      {cat(kOk, "X: ", std::string(100'000, 'x')), "not valid HTTP"},
      {chunked + "1;" + std::string(100'000, 'x'), "not valid HTTP"},
      {cat(kOk, "Content-Length: 99999999999999\r\n\r\nx"), "larger than 10", Code::too_large},
      {chunked + "8\r\n12345678\r\n8\r\n12345678\r\n", "larger than 10", Code::too_large},
      {cat(kOk, "\r\n12345678901"), "larger than 10", Code::too_large},
  };
  for (const auto& c : cases) {
    const Server server([&c](Peer& peer) {
      peer.read_until("\r\n\r\n");
      peer.send(c.answer);
    });
    const http::Request request{.method = "POST", .target = "/", .max_response = 10};
    EXPECT_TRUE(fails([&] { client_of(server)->send(request); }, c.code, c.words))
        << c.answer.substr(0, 80);
    EXPECT_EQ(server.connections(), 1);
  }
}

TEST(HttpClient, ReplacesAConnectionThatClosedWhileUnused) {
  const TempFolder temp;
  const auto path = temp.path() + "/socket";
  const auto client = Client::to_unix_socket(path);
  EXPECT_TRUE(fails([&] { client->connect(); }, Code::upstream, "Check that the server runs"));
  for (int round = 0; round < 2; ++round) {
    const Server server(
        [](Peer& peer) {
          peer.read_until("\r\n\r\n");
          peer.send(cat(kOk, "Content-Length: 2\r\n\r\nhi"));
        },
        path);
    EXPECT_EQ(client->send({"GET", "/"}).body, "hi");
    unlink(path.c_str());
  }
}

TEST(HttpClient, SurvivesAServerThatLeavesDuringALargeBody) {
  const TempFolder temp;
  const Server server(
      [](Peer& peer) {
        peer.read_until("\r\n\r\n");
        peer.send("HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n");
      },
      temp.path() + "/socket");
  const http::Request request{"POST", "/", {}, std::string(8 << 20, 'x')};
  EXPECT_EQ(Client::to_unix_socket(temp.path() + "/socket")->send(request).status, 413);

  const Server secure([](Peer& peer) { peer.start_tls(); });
  const auto client =
      Client::to_url(cat("https://127.0.0.1:", secure.port()), secure.login().ca_pem);
  EXPECT_TRUE(fails([&] { client->send(request); }, Code::upstream, "was lost"));
}

TEST(HttpClient, HasOneDeadlineForAnAnswerThatDrips) {
  const Server server([](Peer& peer) {
    peer.send(cat(kOk, "\r\n"));
    for (;;) {
      peer.read_some();
      peer.send("x");
    }
  });
  const http::Request request{.method = "GET", .target = "/", .timeout = Seconds(1)};
  const auto client = client_of(server);
  EXPECT_TRUE(fails([&] { client->send(request); }, Code::upstream, "in time"));
}

TEST(HttpClient, RefusesBadRequests) {
  const Server server([](Peer&) {});
  const http::Request requests[] = {
      {"GET /", "/"},
      {"GET", "/a b"},
      {"GET", "/\r\nX: y"},
      {"GET", "/", {{"A", "b\r\nX: y"}}},
      {"GET", "/", {{"A: b", "c"}}},
      {"POST", "/", {{"content-length", "0"}}, "GET / HTTP/1.1\r\n\r\n"},
  };
  for (const auto& request : requests) {
    EXPECT_TRUE(fails([&] { client_of(server)->send(request); }, Code::invalid, ""));
  }
  EXPECT_EQ(server.connections(), 0);
  EXPECT_TRUE(fails([] { Client::to_url("ftp://example.com"); }, Code::invalid, "https://"));
}

}  // namespace
}  // namespace postern::test

// Streamable HTTP. Each message is one POST, whose answer is JSON or a stream of events.
#include <list>
#include <mutex>

#include "connectors/mcp/transport.hpp"
#include "connectors/net/url.hpp"

namespace postern::mcp {
namespace {

// Servers close idle connections after 5 seconds or more, and a call must not meet that.
constexpr Seconds kLongestIdle{2};
constexpr Seconds kAsideTime{2};
constexpr int kMostServerRequests = 16;

Refused refusal_of(const http::Response& response) {
  const int status = response.status;
  if (status == 401 || status == 403) {
    return {Error(Code::unauthorized,
                  cat("It refuses the secret or the sign-in (status ", status, ").")),
            std::string(http::header_value(response.headers, "WWW-Authenticate"))};
  }
  return Error(
      Code::upstream,
      cat("It answered with the status ", status, ". ",
          status < 400    ? "Postern follows no redirect, so give the final URL."
          : status == 429 ? "It wants fewer requests."
                          : "Check that the URL is that of an MCP server with Streamable HTTP."));
}

class HttpTransport final : public Transport {
 public:
  HttpTransport(HttpServer server, TransportOptions options)
      : server_(std::move(server)),
        options_(std::move(options)),
        place_(net::follow(server_.url, server_.url).value()) {}

  json::object exchange(const Outgoing& outgoing) override {
    const auto token = server_.bearer ? server_.bearer("") : "";
    try {
      return post(outgoing, token);
    } catch (const Refused& refused) {
      if (refused.code() != Code::unauthorized || !server_.bearer || outgoing.before_writing) throw;
      return post(outgoing, server_.bearer(token));
    } catch (const Error&) {
      if (net::Clock::now() < outgoing.deadline) throw;
      // In the newer revision, closing the connection has cancelled it.
      if (outgoing.before_writing && http::header_value(outgoing.headers, "Mcp-Method").empty())
        post_aside(outgoing, cancellation(outgoing.id), token);
      throw timed_out();
    }
  }

 private:
  std::unique_ptr<http::Client> connection() {
    const std::lock_guard lock(mutex_);
    idle_.remove_if(
        [](const auto& idle) { return net::Clock::now() - idle.second > kLongestIdle; });
    if (idle_.empty())
      return http::Client::to_url(place_.url.origin(), server_.ca_pem, server_.locate);
    auto client = std::move(idle_.back().first);
    idle_.pop_back();
    return client;
  }

  http::Request request_for(const Outgoing& outgoing, const std::string& token) {
    http::Request request{
        .method = "POST",
        .target = place_.path,
        .headers = server_.headers,
        .body = outgoing.text,
        .timeout = std::chrono::ceil<Seconds>(outgoing.deadline - net::Clock::now()),
        .max_response = SIZE_MAX,
        .cancel = options_.cancel,
        .before_writing = outgoing.before_writing};
    auto& headers = request.headers;
    headers.insert(headers.end(), {{"Content-Type", "application/json"},
                                   {"Accept", "application/json, text/event-stream"},
                                   {"User-Agent", "postern"}});
    headers.insert(headers.end(), outgoing.headers.begin(), outgoing.headers.end());
    if (!token.empty()) headers.emplace_back("Authorization", "Bearer " + token);
    const std::lock_guard lock(mutex_);
    if (!session_.empty()) headers.emplace_back("Mcp-Session-Id", session_);
    return request;
  }

  // Nothing rests on whether it arrives.
  void post_aside(const Outgoing& beside, std::string text, const std::string& token) {
    auto request =
        request_for({0, "", std::move(text), beside.headers, net::after(kAsideTime)}, token);
    request.on_progress = [](http::Response& part) { part.body.clear(); };
    try {
      connection()->send(request);
    } catch (const Error&) {
      return;
    }
  }

  json::object post(const Outgoing& outgoing, const std::string& token) {
    json::object reply;
    int requests = 0;
    const auto take = [&](std::string_view text) {
      auto incoming = Incoming::read(text);
      if (incoming.kind == Incoming::tools_changed) options_.watcher.tools_changed();
      if (incoming.kind == Incoming::request && ++requests <= kMostServerRequests &&
          net::Clock::now() < outgoing.deadline)
        post_aside(outgoing, to_text(incoming.message), token);
      if (incoming.kind == Incoming::reply && incoming.id == outgoing.id && reply.empty())
        reply = std::move(incoming.message);
    };
    Events events;
    std::size_t streamed = 0;
    auto request = request_for(outgoing, token);
    request.has_enough = [&] { return !reply.empty(); };
    request.on_progress = [&](http::Response& part) {
      if (streamed + part.body.size() > options_.most_bytes) throw too_large(options_.most_bytes);
      if (!istarts_with(http::header_value(part.headers, "Content-Type"), "text/event-stream"))
        return;
      streamed += part.body.size();
      events.feed(std::exchange(part.body, {}), options_.most_bytes, take);
    };
    auto client = connection();
    const auto response = client->send(request);
    {
      const std::lock_guard lock(mutex_);
      idle_.emplace_back(std::move(client), net::Clock::now());
      if (outgoing.method == "initialize")
        session_ = http::header_value(response.headers, "Mcp-Session-Id");
    }

    const int status = response.status;
    if (status == 401 || status == 403) throw refusal_of(response);
    take(response.body);
    // After an error of its own, the server may have acted all the same.
    if (status >= 500) throw Error(Code::upstream, cat("It failed, with the status ", status, "."));
    if (status >= 300 && (status < 400 || !reply.contains("error"))) throw refusal_of(response);
    if (reply.empty() && outgoing.id != 0)
      throw Error(Code::upstream, "Its answer is not one of MCP.");
    return reply;
  }

  const HttpServer server_;
  const TransportOptions options_;
  const net::Followed place_;
  std::mutex mutex_;
  std::list<std::pair<std::unique_ptr<http::Client>, net::Deadline>> idle_;
  std::string session_;
};

}  // namespace

std::unique_ptr<Transport> over_http(HttpServer server, TransportOptions options) {
  return std::make_unique<HttpTransport>(std::move(server), std::move(options));
}

}  // namespace postern::mcp

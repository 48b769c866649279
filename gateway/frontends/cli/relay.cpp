// MCP on standard input and output, relayed to a gateway's HTTP endpoint. It runs with the agent,
// holds only the agent's token, and never opens a home.
#include <cstdio>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>

#include "connectors/mcp/wire.hpp"
#include "gateway/frontends/cli/connect.hpp"
#include "gateway/frontends/cli/terminal.hpp"

namespace postern::cli {
namespace {

constexpr std::size_t kMostThreads = 64;
constexpr std::size_t kJsonDepth = 256;  // The gateway has the limit that counts.

std::optional<std::string> read_line() {
  char* bytes = nullptr;
  std::size_t room = 0;
  const auto size = ::getline(&bytes, &room, stdin);
  const std::unique_ptr<char, decltype(&std::free)> owned(bytes, &std::free);
  if (size < 0) return std::nullopt;
  return std::string(bytes, static_cast<std::size_t>(size));
}

std::string explain(const Error& error) {
  if (error.field() == "ca_pem")
    return error.plain() + " Name a PEM file with the certificate to trust in POSTERN_CA_FILE.";
  return cat(error.what(),
             error.code() == Code::upstream ? " Is `postern serve` running at POSTERN_URL?" : "");
}

// One thread waits for the next line while the others wait for answers, so a call that sleeps
// holds up no other.
class Relay {
 public:
  Relay(std::string url, std::string ca_pem, const std::string& token)
      : url_(std::move(url)), ca_pem_(std::move(ca_pem)), authorization_("Bearer " + token) {}

  void run() {
    work(http::Client::to_url(url_, ca_pem_));
    std::unique_lock lock(state_);
    ended_ = true;
    lock.unlock();
    for (auto& thread : threads_) thread.join();
  }

 private:
  void work(std::unique_ptr<http::Client> client) {
    while (auto line = next_line()) {
      const auto answer = trim(*line).empty() ? "" : exchange(*client, std::move(*line));
      if (!answer.empty()) write(answer + '\n');
      const std::lock_guard lock(state_);
      ++idle_;
    }
  }

  std::optional<std::string> next_line() {
    const std::lock_guard reading(input_);
    auto line = read_line();
    const std::lock_guard lock(state_);
    if (line && --idle_ == 0 && !ended_ && threads_.size() < kMostThreads) {
      ++idle_;
      threads_.emplace_back(&Relay::work, this, http::Client::to_url(url_, ca_pem_));
    }
    return line;
  }

  void write(std::string_view line) {
    const std::lock_guard lock(output_);
    try {
      print_raw(line);
    } catch (const std::exception&) {
      std::_Exit(1);  // The client has gone.
    }
  }

  // What the stdio transport carries in the body alone, HTTP repeats in headers.
  http::Headers headers_for(const json::object& message) const {
    http::Headers headers{{"Authorization", authorization_},
                          {"Content-Type", "application/json"},
                          {"Accept", "application/json, text/event-stream"}};
    const auto& params = object_at(message, "params");
    if (const auto version = optional_text(object_at(params, "_meta"), mcp::kVersionKey)) {
      const auto method = text_at(message, "method");
      headers.emplace_back("MCP-Protocol-Version", mcp::header_text(*version));
      headers.emplace_back("Mcp-Method", mcp::header_text(method));
      if (method == "tools/call") {
        headers.emplace_back("Mcp-Name", mcp::header_text(text_at(params, "name")));
      }
    }
    return headers;
  }

  // The answer on one line, or nothing for a notification.
  std::string exchange(http::Client& client, std::string line) const {
    const auto parsed = parse_json(line, kJsonDepth);
    if (!parsed) return to_text(mcp::error_reply({}, mcp::kParseError, parsed.error().what()));
    const json::object none;
    const auto& message = parsed->is_object() ? parsed->get_object() : none;
    try {
      auto response = client.send({"POST", "/mcp", headers_for(message), std::move(line)});
      if (response.status == 202) return "";
      if (response.status == 200 && !contains(response.body, '\n') &&
          (response.body.starts_with('{') || response.body.starts_with('['))) {
        return std::move(response.body);
      }
      const auto answer = parse_json(response.body, kJsonDepth);
      if (!answer || !answer->is_object()) {
        throw invalid(cat(url_, " does not answer as Postern's agent listener does. Check ",
                          "POSTERN_URL: the dashboard has another port."));
      }
      if (answer->get_object().contains("jsonrpc")) return to_text(*answer);
      throw error_from(answer->get_object());
    } catch (const Error& error) {
      const auto cause = explain(error);
      tell("postern: " + cause);
      const auto* id = message.if_contains("id");
      if (id == nullptr && parsed->is_object()) return "";
      return to_text(
          mcp::error_reply(id != nullptr ? *id : json::value(), mcp::kServerError, cause));
    }
  }

  const std::string url_;
  const std::string ca_pem_;
  const std::string authorization_;
  std::mutex input_, output_, state_;
  std::size_t idle_ = 1;
  bool ended_ = false;
  std::list<std::thread> threads_;
};

}  // namespace

void relay_mcp(std::string url, const std::string& token) {
  while (url.ends_with('/')) url.pop_back();
  if (url.ends_with("/mcp")) url.resize(url.size() - 4);
  const auto ca_file = environment("POSTERN_CA_FILE");
  Relay(std::move(url), ca_file.empty() ? "" : read_file(ca_file), token).run();
}

}  // namespace postern::cli

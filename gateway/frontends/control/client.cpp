#include "gateway/frontends/control/client.hpp"

#include <thread>

#include "gateway/base/log.hpp"
#include "gateway/features/registry/command.hpp"
#include "gateway/frontends/control/socket.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern {
namespace {

constexpr auto kPatience = std::chrono::minutes(2);
constexpr auto kPause = std::chrono::milliseconds(15);

}  // namespace

json::object send_command(http::Client& socket, std::string_view command, const json::object& args,
                          const std::string& bearer) {
  http::Request request{.method = "POST",
                        .target = cat(ControlSocket::kPath, command),
                        .body = to_text(args),
                        .timeout = std::chrono::minutes(30),
                        .max_response = std::size_t{1} << 30};
  if (!bearer.empty()) request.headers.emplace_back("Authorization", "Bearer " + bearer);
  const auto response = socket.send(request);
  auto answer = stored_object(response.body);
  if (response.status != 200) throw error_from(answer);
  return answer;
}

struct ControlClient::Held {
  Held(Descriptor taken, const Home& home)
      : lock(std::move(taken)), gateway(home, load_settings(home.settings_file()), system_time) {}
  ~Held() {
    if (server) server->stop();
  }

  Descriptor lock;
  Gateway gateway;
  std::optional<web::Server> server;
  std::optional<ControlSocket> socket;
};

ControlClient::ControlClient(const std::string& path) : home_(path) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!reach()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw Error(Code::conflict, cat("Another process holds ", path, " and does not answer. ",
                                      "Stop it, and try again."));
    }
    std::this_thread::sleep_for(kPause);
  }
}

ControlClient::~ControlClient() = default;

bool ControlClient::reach() {
  if (auto lock = home_.try_lock()) {
    held_ = std::make_unique<Held>(std::move(*lock), home_);
    return true;
  }
  remote_ = http::Client::to_unix_socket(home_.control_socket());
  try {
    about_ = call(ControlSocket::kAbout);
    return true;
  } catch (const Error& error) {
    // The holder has no socket, or is just starting or stopping.
    if (error.code() == Code::denied) throw;
    return false;
  }
}

json::object ControlClient::call(std::string_view command, const json::object& args) {
  if (held_) return control::run(held_->gateway, command, args);
  return send_command(*remote_, command, args);
}

Gateway* ControlClient::held() { return held_ ? &held_->gateway : nullptr; }

void ControlClient::share() {
  if (!held_) return;
  auto& server = held_->server.emplace(log_server);
  held_->socket.emplace(held_->gateway, server, json::object());
  server.start();
}

}  // namespace postern

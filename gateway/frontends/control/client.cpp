#include "gateway/frontends/control/client.hpp"

#include <thread>

#include "gateway/base/log.hpp"
#include "gateway/frontends/control/socket.hpp"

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
  Held(Descriptor taken, std::unique_ptr<OpenHome> home)
      : lock(std::move(taken)), opened(std::move(home)) {}
  ~Held() {
    if (server) server->stop();
  }

  Descriptor lock;
  std::unique_ptr<OpenHome> opened;
  std::optional<web::Server> server;
  std::optional<ControlSocket> socket;
};

ControlClient::ControlClient(const std::string& path, OpenHome::Opener open) : home_(path) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!connect(open)) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw Error(Code::conflict, cat("Another process holds ", path, " and does not answer. ",
                                      "Stop it, and try again."));
    }
    std::this_thread::sleep_for(kPause);
  }
}

ControlClient::~ControlClient() = default;

bool ControlClient::connect(OpenHome::Opener open) {
  if (auto lock = home_.try_lock()) {
    held_ = std::make_unique<Held>(std::move(*lock), open(home_));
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
  if (held_) return held_->opened->commands().run(Actor::home_owner(), command, args);
  return send_command(*remote_, command, args);
}

OpenHome* ControlClient::held() { return held_ ? held_->opened.get() : nullptr; }

void ControlClient::share() {
  if (!held_) return;
  auto& server = held_->server.emplace(log_server);
  held_->socket.emplace(home_, held_->opened->commands(), server, json::object());
  server.start();
}

}  // namespace postern

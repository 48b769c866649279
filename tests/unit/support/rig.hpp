// A gateway in this process, with a clock that the test steps and a dispatcher that it cranks.
#pragma once

#include <atomic>
#include <optional>
#include <random>

#include "gateway/frontends/agent/runner.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"
#include "tests/support/lab.hpp"

namespace postern::test {

// POSTERN_SEEDS asks for more than the usual few.
int seed_count(int usual);

struct Dice {
  explicit Dice(int seed) : engine(static_cast<unsigned>(seed)) {}
  std::size_t below(std::size_t bound) { return engine() % bound; }
  bool one_in(std::size_t n) { return below(n) == 0; }
  template <class List>
  auto& pick(List& list) {
    return list.at(below(list.size()));
  }
  std::mt19937 engine;
};

std::string mail_bytes(const std::string& id, const std::string& from, const std::string& subject,
                       const std::string& text, Time date, const std::string& more_headers = "");

class Rig {
 public:
  static constexpr const char* kUser = "owner";
  static constexpr const char* kPassword = "a long password";

  // Every rig has the same key and starts at the same time, so equal mail gets equal ids.
  explicit Rig(Settings settings = {});

  // As after a crash: nothing that was only in memory is left.
  void restart();
  void pass(Seconds time) { now_ += time.count(); }
  Time now() const { return from_unix(now_); }

  Gateway& gateway() { return *gateway_; }
  User user();
  Actor actor() { return Actor::remote_user(user()); }
  // From a session in the dashboard.
  Proof proof(std::string_view digest);
  const std::string& path() const { return folder_.path(); }

  json::object command(std::string_view name, json::object args = {});
  void add_lab_account(const std::string& address);
  void add_maildir_account(const std::string& name, const std::string& path);
  void sync();
  // Gives the secret.
  std::string token(const std::string& name, std::string_view grant_toml);
  Answer call(const std::string& secret, const std::string& tool, const json::object& args = {});

 private:
  TempFolder folder_;
  Settings settings_;
  std::atomic<std::int64_t> now_;
  std::optional<Home> home_;
  std::optional<Gateway> gateway_;
  std::optional<SessionSecrets> session_;
};

}  // namespace postern::test

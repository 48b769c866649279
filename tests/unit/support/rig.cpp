#include "tests/unit/support/rig.hpp"

#include <thread>

#include "gateway/base/crypto.hpp"
#include "gateway/features/registry/command.hpp"

namespace postern::test {

int seed_count(int usual) {
  return static_cast<int>(parse_integer(environment("POSTERN_SEEDS")).value_or(usual));
}

std::string mail_bytes(const std::string& id, const std::string& from, const std::string& subject,
                       const std::string& text, Time date, const std::string& more_headers) {
  return cat("From: ", from, "\r\nTo: me@example.com\r\nSubject: ", subject,
             "\r\nDate: ", rfc5322(date), "\r\nMessage-ID: <", id, "@example.org>\r\n",
             more_headers, "\r\n", text, "\r\n");
}

Rig::Rig(Settings settings) : settings_(std::move(settings)) {
  static const auto start = system_time();
  static const auto key = base64(crypto::random_bytes(32));
  static const auto hash = crypto::hash_password(kPassword);
  now_ = to_unix(start);
  const auto home = path() + "/home";
  Home::create(home);
  postern::write_file(home + "/key", key);
  home_.emplace(home);
  restart();
  gateway_->db.write([](Tx& tx) {
    store::insert_user(tx.db, {.name = kUser, .password_hash = hash, .time_zone = "UTC"});
  });
}

void Rig::restart() {
  gateway_.reset();
  gateway_.emplace(*home_, settings_, [this] { return now(); });
  gateway_->dispatcher.recover();
}

User Rig::user() { return store::user_by_name(*gateway_->db.read(), kUser).value(); }

Proof Rig::proof(std::string_view digest) {
  if (!session_ || !gateway_->logins.session_user(*session_))
    session_ = gateway_->logins.open_session(user());
  return gateway_->approvals.by_session(*session_, digest, "");
}

json::object Rig::command(std::string_view name, json::object args) {
  args.emplace("user", kUser);
  return gateway_->registry.run(Actor::home_owner(), name, args);
}

void Rig::add_lab_account(const std::string& address) {
  const auto imap = Lab::shared().login("imap", address);
  const auto smtp = Lab::shared().login("smtp", address).endpoint;
  command("account.add", {{"name", "work"},
                          {"address", address},
                          {"imap", cat("imaps://", imap.endpoint.host, ':', imap.endpoint.port)},
                          {"smtp", cat("smtps://", smtp.host, ':', smtp.port)},
                          {"ca_pem", imap.ca_pem},
                          {"password", imap.password}});
}

void Rig::add_maildir_account(const std::string& name, const std::string& path) {
  for (const auto* part : {"/cur", "/new", "/tmp"}) make_folder(path + part);
  command("account.add", {{"name", name},
                          {"address", "me@example.com"},
                          {"maildir", path},
                          {"auth_server", "mx.example.com"}});
}

void Rig::sync() {
  for (const auto& box : gateway_->mail.mailboxes.of(user().id)) {
    const auto wanted = box->mirror->request_pass();
    while (box->mirror->status().passes < wanted) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
}

std::string Rig::token(const std::string& name, std::string_view grant_toml) {
  return gateway_->tokens.create(user(), name, policy::parse_grant_toml(grant_toml).value());
}

Answer Rig::call(const std::string& secret, const std::string& tool, const json::object& args) {
  std::optional<Answer> answer;
  Runner runner(gateway_->core, gateway_->tokens, gateway_->rate_limits, gateway_->registry,
                [](const std::function<void()>& job) { job(); });
  runner.run({secret, tool, args}, [&](Answer given) { answer = std::move(given); });
  return answer.value();
}

}  // namespace postern::test

// Runs tests/lab/lab and reads the files that it writes.
#include "tests/support/lab.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/json/parse.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace postern::test {
namespace {

std::string run_lab(Strings arguments) {
  arguments.insert(arguments.begin(), "tests/lab/lab");
  std::vector<char*> argv;
  for (auto& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  const TempFolder scratch;
  const auto output = scratch.path() + "/output";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int failed = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failed != 0) throw std::runtime_error("Cannot run tests/lab/lab. Run in the source root.");

  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) throw std::runtime_error(cat(join(arguments, " "), ": ", read_file(output)));
  return read_file(output);
}

std::string text_of(const boost::json::value& value) { return std::string(value.as_string()); }

Strings texts_of(const boost::json::value& value) {
  Strings texts;
  for (const auto& item : value.as_array()) texts.push_back(text_of(item));
  return texts;
}

}  // namespace

// Not under TMPDIR, which may be too long for the names of the lab's sockets.
TempFolder::TempFolder() : path_("/tmp/postern-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("Cannot make a folder in /tmp.");
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(cat("Cannot read ", path));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

void write_file(const std::string& path, std::string_view bytes) {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw std::runtime_error(cat("Cannot write ", path));
}

Lab& Lab::shared() {
  static Lab lab;
  return lab;
}

Lab::Lab() {
  run_lab({"up", path(), "--owner", cat(getpid())});
  const auto settings = boost::json::parse(read_file(path() + "/lab.json"));
  for (const auto& setting : settings.as_object()) {
    if (setting.value().is_string()) settings_[setting.key()] = text_of(setting.value());
  }
}

Lab::~Lab() { run_lab({"down", path()}); }

std::string Lab::new_user(const Strings& without) {
  auto user = cat("user", ++users_, "@example.com");
  if (!without.empty()) run("without", user, without);
  return user;
}

connectors::Login Lab::login(const std::string& endpoint, const std::string& user) const {
  using connectors::Protocol;
  const auto protocol = endpoint.starts_with("imap") ? Protocol::imap : Protocol::smtp;
  return {.endpoint = connectors::Endpoint::parse(protocol, settings_.at(endpoint)).value(),
          .user = user,
          .password = settings_.at("password"),
          .ca_pem = read_file(settings_.at("ca_file"))};
}

std::string Lab::run(const std::string& command, const std::string& user,
                     const Strings& arguments) const {
  Strings all = {command, path(), "--user", user};
  all.insert(all.end(), arguments.begin(), arguments.end());
  return run_lab(all);
}

void Lab::deliver(const std::string& user, const std::string& folder,
                  const Strings& messages) const {
  const TempFolder scratch;
  Strings arguments = {"--folder", folder};
  for (const auto& message : messages) {
    arguments.push_back(cat(scratch.path(), "/", arguments.size()));
    write_file(arguments.back(), message);
  }
  run("deliver", user, arguments);
}

std::vector<SentMail> Lab::sent(const std::string& user) const {
  std::vector<SentMail> mails;
  for (int number = 1;; ++number) {
    auto name = cat(number);
    if (name.size() < 4) name.insert(0, 4 - name.size(), '0');
    const auto stem = cat(settings_.at("sent_dir"), "/", name);
    if (!std::filesystem::exists(stem + ".eml")) return mails;
    const auto envelope = boost::json::parse(read_file(stem + ".json"));
    if (text_of(envelope.at("user")) != user) continue;
    mails.push_back({.from = text_of(envelope.at("mail_from")),
                     .to = texts_of(envelope.at("rcpt_to")),
                     .options = texts_of(envelope.at("mail_options")),
                     .bytes = read_file(stem + ".eml")});
  }
}

}  // namespace postern::test

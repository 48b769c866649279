#include "tests/unit/features/mail/site.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <stdexcept>
#include <thread>

namespace postern::mirror {
namespace {

mime::Parser& shared_parser() {
  static mime::Parser parser({.time = std::chrono::seconds(30)});
  return parser;
}

std::string bracketed(std::string_view name) { return cat('<', name, "@ids.example>"); }

void make_maildir(const std::string& path) {
  for (const auto* part : {"", "/cur", "/new", "/tmp"}) ::mkdir(cat(path, part).c_str(), 0700);
}

}  // namespace

std::string MailPayload::message_id() const {
  return bracketed(name.empty() ? hex(subject) : name);
}

std::string MailPayload::bytes() const {
  auto mail =
      cat("From: ", from, "\nTo: ", to, "\nSubject: ", subject, "\nDate: ", rfc5322(kToday - age),
          "\nMessage-ID: ", message_id(), "\nMIME-Version: 1.0\n", headers);
  if (!cc.empty()) mail += cat("Cc: ", cc, '\n');
  if (!references.empty()) {
    mail += "References:";
    for (const auto& reference : references) mail += ' ' + bracketed(reference);
    mail += '\n';
  }
  const std::string plain = "Content-Type: text/plain; charset=utf-8\n";
  if (file.empty()) {
    mail += cat(plain, '\n', text, '\n');
  } else {
    mail += cat("Content-Type: multipart/mixed; boundary=cut\n\n--cut\n", plain, '\n', text,
                "\n--cut\n", plain, "Content-Disposition: attachment; filename=\"", file_name,
                "\"\n\n", file, "\n--cut--\n");
  }
  std::string wire;
  for (const char c : mail) c == '\n' ? wire += "\r\n" : wire += c;
  return wire;
}

policy::ReadScope scope_of(const Strings& grants) {
  policy::Link link;
  for (const auto& grant : grants) {
    link.grants.push_back(std::make_shared<const policy::Grant>(
        policy::parse_grant_toml(
            grant.find("[mail.read]") == std::string::npos ? "[mail.read]\n" + grant : grant)
            .value()));
  }
  return {{{link}}, kToday};
}

Strings subjects(const std::vector<Summary>& messages) {
  Strings all;
  for (const auto& message : messages) all.push_back(message.subject);
  return all;
}

Strings subjects(const Page& page) { return subjects(page.messages); }

std::optional<Code> failure_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.code();
  }
  return std::nullopt;
}

bool eventually(const std::function<bool()>& holds) {
  const auto end = std::chrono::steady_clock::now() + Seconds(30);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

Site::Site(Server server, const std::string& name) : server_(server) {
  if (server == Server::maildir) {
    for (const auto* folder : {"", "/.Sent", "/.Drafts", "/.Archive", "/.Junk", "/.Trash"})
      make_maildir(maildir() + folder);
    open_ = [path = maildir()] { return connectors::open_maildir(path); };
  } else {
    auto& lab = test::Lab::shared();
    user_ = lab.new_user(server == Server::dovecot ? Strings() : Strings{"CONDSTORE", "MOVE"});
    open_ = [login = lab.login("imap", user_)] { return connectors::open_imap(login); };
  }
  client_ = open_();
  options = {.name = name,
             .path = folder_.path() + "/mirror.db",
             .id_key = "key of " + name,
             .open = open_,
             .poll = Seconds(3600),
             .clock = [this] { return now.load(); }};
}

std::string Site::maildir() const {
  if (server_ == Server::maildir) return folder_.path() + "/mail";
  return cat(test::Lab::shared().path(), "/mail/", user_, "/Maildir");
}

const std::shared_ptr<Account>& Site::account() {
  if (!account_) account_ = std::make_shared<Account>(options, shared_parser());
  return account_;
}

std::string Site::try_sync() {
  const auto pass = account()->request_pass();
  if (!eventually([&] { return account()->status().passes >= pass; }))
    return "The pass never ended.";
  return account()->status().error;
}

void Site::sync() {
  if (const auto error = try_sync(); !error.empty()) throw std::runtime_error(error);
}

Summary Site::find(const std::string& subject) {
  auto found = view().search({.limit = 10'000}).messages;
  std::erase_if(found, [&](const Summary& message) { return message.subject != subject; });
  if (found.size() != 1)
    throw std::runtime_error(cat(found.size(), " messages are called ", subject));
  return found.front();
}

void Site::add(const MailPayload& letter, const std::string& folder, connectors::Flags flags) {
  if (server_ != Server::maildir) return client_->append(folder, letter.bytes(), flags);
  const auto path = folder == "INBOX" ? maildir() : cat(maildir(), "/.", folder);
  make_maildir(path);
  const auto name = cat(to_unix(kToday) + ++files_, ".test");
  test::write_file(cat(path, "/tmp/", name), letter.bytes());
  const auto filed = cat(path, "/cur/", name, ":2,", (flags & connectors::kFlagged) != 0 ? "F" : "",
                         (flags & connectors::kSeen) != 0 ? "S" : "",
                         (flags & connectors::kDeleted) != 0 ? "T" : "");
  if (::rename(cat(path, "/tmp/", name).c_str(), filed.c_str()) != 0)
    throw std::runtime_error("Cannot file " + filed);
}

connectors::Location Site::locate(const MailPayload& letter, const std::string& folder) {
  const auto listing = client_->list(folder, {}, std::nullopt);
  Strings keys;
  for (const auto& entry : listing.entries) keys.push_back(entry.key);
  connectors::Location location{folder, listing.validity};
  client_->fetch(folder, listing.validity, keys, {}, [&](const connectors::Fetched& fetched) {
    if (fetched.bytes.find("Message-ID: " + letter.message_id()) != std::string::npos)
      location.key = fetched.key;
  });
  if (location.key.empty()) throw std::runtime_error(cat(folder, " lacks ", letter.subject));
  return location;
}

void Site::drop() {
  if (server_ == Server::maildir) return;
  test::Lab::shared().run("drop", user_);
  client_ = open_();
}

void Site::renumber() {
  drop();
  for (const auto* file :
       {"-uidlist", ".index", ".index.log", ".index.cache", ".list.index", ".list.index.log"}) {
    ::unlink(cat(maildir(), "/dovecot", file).c_str());
  }
}

}  // namespace postern::mirror

// An automation on a Maildir, whose runs the test plays itself, with no sandbox and no scheduler.
#pragma once

#include <utime.h>

#include <filesystem>

#include "gateway/features/automation/run.hpp"
#include "gateway/features/automation/standing.hpp"
#include "gateway/features/automation/triggers.hpp"
#include "tests/unit/support/rig.hpp"

namespace postern::test {

constexpr std::string_view kReplies =
    "expires = 'never'\n[mail.read]\n[mail.send]\nmode = 'approve'\nrecipients = ['thread']\n";

struct Post {
  std::string id;
  std::string from;
  std::string headers;  // Each with its line end.
  std::string text = "Is Friday fine?";
  std::string folder;  // Empty for the inbox.
  std::string to = "me@example.com";
};

inline std::string dmarc_pass(std::string_view address) {
  return cat("Authentication-Results: mx.example.com; dmarc=pass header.from=",
             address.substr(address.find('@') + 1), "\r\n");
}

class Desk : public Rig {
 public:
  Desk() {
    for (const auto* folder : {"Sent", "Drafts", "Trash"}) make(folder);
    add_maildir_account("work", path() + "/work");
    sync();
  }

  void put(const Post& post, Seconds age = Seconds(0)) {
    const auto folder = make(post.folder);
    const auto name = cat(post.id, '.', ++files_);
    const auto file = cat(folder, "/tmp/", name);
    write_file(file, cat("From: ", post.from, "\r\nTo: ", post.to, "\r\nSubject: About ", post.id,
                         "\r\nDate: ", rfc5322(now() - age), "\r\nMessage-ID: <", post.id,
                         "@example.org>\r\n", post.headers, "\r\n", post.text, "\r\n"));
    const utimbuf times{to_unix(now() - age), to_unix(now() - age)};
    ::utime(file.c_str(), &times);
    std::filesystem::rename(file, cat(folder, "/new/", name));
  }

  void automate(std::string_view grant = kReplies, json::object more = {}) {
    more["name"] = "desk";
    more["grant"] = policy::to_json(policy::parse_grant_toml(grant).value());
    more["sandbox"] = json::object{{"seconds", 600}};
    command("automation.add", std::move(more));
  }

  Automation automation() { return store::automations(*gateway().db.read(), user().id).at(0); }

  // Syncs, and gives what became of the latest mail that passed the filter.
  json::object collect() {
    sync();
    automation::collect_triggers(gateway().automations.handles(), automation());
    const auto runs = array_at(command("automation.runs", {{"limit", "1"}}), "items");
    return runs.empty() ? json::object() : runs.front().as_object();
  }

  std::optional<automation::StartedRun> begin_next() {
    const auto waiting = store::next_runs(*gateway().db.read(), now());
    return waiting.empty()
               ? std::nullopt
               : automation::begin_run(gateway().automations.handles(), waiting.front());
  }

  automation::StartedRun receive(const Post& post) {
    put(post);
    const auto latest = collect();
    auto begun = begin_next();
    if (!begun) throw std::logic_error(cat(post.id, " started no run: ", to_text(latest)));
    return std::move(*begun);
  }

  Answer reply(const automation::StartedRun& begun, json::object args = {}) {
    args.emplace("reply_to_id", begun.run.mail_id);
    args.emplace("text", "Friday is fine.");
    return call(begun.secret, "mail_send", args);
  }

  // Gives what the owner is told.
  std::string end(const automation::StartedRun& begun, automation::RunOutcome ending = {0}) {
    automation::end_run(gateway().automations.handles(), begun.run, std::move(ending));
    const auto ended = store::automation_run(*gateway().db.read(), begun.run.id);
    return ended ? ended->why : "";
  }

  std::string state_of(const std::string& id) {
    return std::string(state_name(gateway().outbox.find(actor(), id).state));
  }

  std::string id_of(const std::string& post) {
    const auto found =
        gateway().mail.mailboxes.owner_view(user().id).search({.query = cat("about ", post)});
    for (const auto& mail : found.messages) {
      if (mail.subject == "About " + post) return mail.id;
    }
    throw std::logic_error("no mail " + post);
  }

 private:
  std::string make(const std::string& folder) {
    auto place = cat(path(), "/work", folder.empty() ? "" : "/.", folder);
    for (const auto* part : {"/cur", "/new", "/tmp"}) make_folder(place + part);
    return place;
  }

  int files_ = 0;
};

}  // namespace postern::test

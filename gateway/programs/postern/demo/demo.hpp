// The demo: a throw-away home with a made-up mailbox and calendar, and a scripted agent.
#pragma once

#include "gateway/frontends/control/client.hpp"

namespace postern::demo {

// A temporary folder with a new home, deleted with this object.
class Folder : boost::noncopyable {
 public:
  Folder();
  ~Folder();

  std::string home() const { return path_ + "/home"; }
  std::string maildir() const { return path_ + "/mail"; }
  std::string calendars() const { return path_ + "/calendars"; }

 private:
  std::string path_;
};

struct SetUp {
  std::string user, password;
  std::string scripted_token;
  std::string guest_token;  // For the visitor's own agent.
};

// Fills the mailbox and the calendar, and adds the user, the account and the tokens.
SetUp set_up(ControlClient& home, const Folder& folder);

// The date of the next Thursday on this machine's clock, around which the samples lie.
std::string coming_thursday(int days_later = 0);

// Calls the real tools over HTTP. Gives a line for each thing that it tried.
Strings run_scripted_agent(const std::string& url, const std::string& token);

}  // namespace postern::demo

// The mail lab of tests/lab/, for a test program that runs in the source root.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/endpoint.hpp"
#include "policy/values/text.hpp"

namespace postern::test {

// A new folder that goes, with all in it, when this object does.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

std::string read_file(const std::string& path);
// Makes the folders above the file too.
void write_file(const std::string& path, std::string_view bytes);

struct SentMail {
  std::string from;
  Strings to;
  Strings options;  // Of MAIL FROM.
  std::string bytes;
};

// Tests keep apart by taking a user each. Every failure throws.
class Lab {
 public:
  // Starts on first use, and stops when the process ends, however it ends.
  static Lab& shared();
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;
  ~Lab();

  // An address that has not logged in yet. `without` holds names for `lab without`.
  std::string new_user(const Strings& without = {});
  // `endpoint` is the name of a URL in lab.json, such as "imap" or "smtp_starttls".
  connectors::Login login(const std::string& endpoint, const std::string& user) const;

  // Runs `lab COMMAND DIR --user USER ARGUMENTS...` and returns what it printed.
  std::string run(const std::string& command, const std::string& user,
                  const Strings& arguments = {}) const;
  void deliver(const std::string& user, const std::string& folder, const Strings& messages) const;
  // What the SMTP server took from this user, oldest first.
  std::vector<SentMail> sent(const std::string& user) const;
  const std::string& path() const { return folder_.path(); }

 private:
  Lab();

  TempFolder folder_;
  std::map<std::string, std::string> settings_;
  int users_ = 0;
};

}  // namespace postern::test

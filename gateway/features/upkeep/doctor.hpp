// The checks of `postern doctor`. None changes the home, and none sends anything.
#pragma once

#include <string>

#include "policy/values/json.hpp"

namespace postern {

class Home;
struct Gateway;

namespace upkeep {

class Findings {
 public:
  void fine(std::string_view check, std::string_view text) { add(check, "ok", text, ""); }
  void warn(std::string_view check, std::string_view text, std::string_view remedy) {
    add(check, "warning", text, remedy);
  }
  void fail(std::string_view check, std::string_view text, std::string_view remedy = "") {
    add(check, "failed", text, remedy);
  }

  json::array items;

 private:
  void add(std::string_view check, std::string_view state, std::string_view text,
           std::string_view remedy);
};

// For whichever process holds the home: the database, the log, the clock and the accounts.
void check_state(Gateway& gateway, Findings& findings);
// For any process: the folder, its disk, the parsers and the sandbox.
void check_folder(const Home& home, Findings& findings);
void check_parsers(Findings& findings);
// `served` says whether a gateway has opened the socket that a sandbox needs.
void check_sandbox(const Home& home, bool served, Findings& findings);

}  // namespace upkeep
}  // namespace postern

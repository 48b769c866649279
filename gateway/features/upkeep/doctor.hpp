// The checks of `postern doctor`. None changes the home, and none sends anything.
#pragma once

#include "gateway/features/calendar/calendars.hpp"

namespace postern {

namespace upkeep {

struct Findings {
  struct Finding {
    std::string_view check, state;
    std::string text, remedy;
  };

  void fine(std::string_view check, std::string text) {
    items.push_back({check, "ok", std::move(text)});
  }
  void warn(std::string_view check, std::string text, std::string_view remedy) {
    items.push_back({check, "warning", std::move(text), std::string(remedy)});
  }
  void fail(std::string_view check, std::string text, std::string_view remedy = "") {
    items.push_back({check, "failed", std::move(text), std::string(remedy)});
  }
  json::array to_json() const;

  std::vector<Finding> items;
};

// For whichever process holds the home: the database, the log, the clock and the accounts.
Findings check_state(const Actor& actor, Core& core, Mailboxes& mailboxes,
                     const Calendars& calendars);
// For any process: the folder, its disk, the parsers and the sandbox.
void check_folder(const Home& home, Findings& findings);
void check_parsers(Findings& findings);
// `served` says whether a gateway has opened the socket that a sandbox needs.
void check_sandbox(const Home& home, bool served, Findings& findings);

}  // namespace upkeep
}  // namespace postern

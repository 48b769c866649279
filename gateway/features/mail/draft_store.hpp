// The drafts that agents wrote, and their copies in the Drafts folders.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern {

struct Draft {
  std::string id;
  std::int64_t user_id = 0;
  std::int64_t token_id = 0;
  std::int64_t account_id = 0;
  std::string mail_id;
  // "draft", "discarded", "gone" from the Drafts folder, or "sent": an action made from it is
  // under way or done. If that action comes to nothing, it is a draft again.
  std::string state = "draft";
  std::string action_id;
  std::string reason;
  Time created;
  Time updated;
  std::string agent;
  std::string title;
  Strings recipients;
  // Empty once its copy, `mail_id`, lies in the Drafts folder. Else one of these:
  static constexpr const char* kWaiting = "waiting";
  static constexpr const char* kWithheld = "withheld";  // Its card has a Danger.
  std::string filing;
  std::string problem;      // Why it is still waiting.
  std::int64_t number = 0;  // Another with each rewrite.
};

struct DraftText {
  std::string payload;
  std::string body;
};

namespace store {

std::optional<Draft> draft_by_id(sql::Connection& db, std::string_view id);
DraftText draft_text(sql::Connection& db, std::string_view id);
// The agent's, as JSON. Empty once the owner has edited it.
std::string draft_arguments(sql::Connection& db, std::string_view id);
// Those in state "draft", the oldest first.
std::vector<Draft> open_drafts(sql::Connection& db, std::int64_t user_id);
std::optional<Draft> open_draft_by_request(sql::Connection& db, std::int64_t token_id,
                                           std::string_view request_hash);
// Adds it, or replaces the draft with its id.
void save_draft(sql::Connection& db, const Draft& draft, const DraftText& text,
                std::string_view arguments, std::string_view request_hash);
void close_draft(sql::Connection& db, std::string_view id, std::string_view state, Time now);
void link_draft(sql::Connection& db, std::string_view id, std::string_view action_id);
// Stores its `filing`, `problem` and `mail_id`, if it is still open and has not been rewritten.
bool update_filing(sql::Connection& db, const Draft& draft);

// Copies that are to be removed.
void add_stale_copy(sql::Connection& db, std::int64_t account_id, std::string_view mail_id);
Strings stale_copies(sql::Connection& db, std::int64_t account_id);
void forget_stale_copy(sql::Connection& db, std::int64_t account_id, std::string_view mail_id);
// The users and accounts that have a copy to be filed or removed.
std::vector<std::pair<std::int64_t, std::int64_t>> accounts_with_filing(sql::Connection& db);

}  // namespace store
}  // namespace postern

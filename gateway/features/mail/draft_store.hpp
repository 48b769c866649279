// The drafts that agents wrote. Each also lies in its account's Drafts folder.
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
};

struct DraftText {
  std::string payload;
  std::string arguments;
  std::string body;
};

namespace store {

std::optional<Draft> draft_by_id(sql::Connection& db, std::string_view id);
DraftText draft_text(sql::Connection& db, std::string_view id);
// Those in state "draft", the oldest first.
std::vector<Draft> open_drafts(sql::Connection& db, std::int64_t user_id);
std::optional<Draft> open_draft_by_request(sql::Connection& db, std::int64_t token_id,
                                           std::string_view request_hash);
// Adds it, or replaces the draft with its id.
void save_draft(sql::Connection& db, const Draft& draft, const DraftText& text,
                std::string_view request_hash);
void close_draft(sql::Connection& db, std::string_view id, std::string_view state, Time now);
void link_draft(sql::Connection& db, std::string_view id, std::string_view action_id);

}  // namespace store
}  // namespace postern

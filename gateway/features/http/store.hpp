// What services answered.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern {

// The secret is already taken out of it.
struct StoredResponse {
  int status = 0;
  std::string headers;  // A JSON object.
  bool binary = false;  // The body is then base64.
  std::int64_t size = 0;
  std::string body;  // When read, only the part that was asked for.
};

namespace store {

void insert_response(sql::Connection& db, std::string_view action_id,
                     const StoredResponse& response, Time now);
std::optional<StoredResponse> response_of(sql::Connection& db, std::string_view action_id,
                                          std::int64_t offset, std::int64_t length);
// Forgets each user's oldest responses, beyond that many bytes.
void forget_responses(sql::Connection& db, std::int64_t bytes);

}  // namespace store

}  // namespace postern

// What a run is told through its environment. docs/automation.md describes each.
#pragma once

namespace postern::variable {

constexpr const char* kTask = "POSTERN_TASK";
constexpr const char* kMessageId = "POSTERN_MESSAGE_ID";
constexpr const char* kEarlierIds = "POSTERN_EARLIER_IDS";
constexpr const char* kAudience = "POSTERN_AUDIENCE";
constexpr const char* kBulk = "POSTERN_BULK";
constexpr const char* kSince = "POSTERN_SINCE";
constexpr const char* kNote = "POSTERN_NOTE";
constexpr const char* kRejected = "POSTERN_REJECTED";
constexpr const char* kEdited = "POSTERN_EDITED";
constexpr const char* kQuestion = "POSTERN_QUESTION";
constexpr const char* kAnswer = "POSTERN_ANSWER";
// For the built-in assistant, where the dashboard has set it up.
constexpr const char* kInstructions = "POSTERN_INSTRUCTIONS";

}  // namespace postern::variable

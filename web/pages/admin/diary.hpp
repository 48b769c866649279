// The diary of what agents did. Strangers wrote the mails, and agents the actions.
#pragma once

#include "web/pages/admin/agents.hpp"

namespace postern::web {

// The first few of a list, and how long it is.
template <class Line>
struct Listed {
  std::vector<Line> lines;
  std::size_t count = 0;
};

struct RefusalLine {
  Moment at = 0;
  std::string what, why;
  std::optional<MailLine> mail;
  Strings addresses;
};

struct DiaryEntryView {
  std::string date;  // "2026-03-10"
  std::string day;   // "Yesterday"
  std::string agent;
  Listed<MailLine> read, listed;
  Listed<ItemView> actions;
  Listed<RefusalLine> refused;
  std::int64_t calendar_looks = 0;
};

struct DiaryView {
  FormState filter;  // agent, person, from and until.
  Strings agents;
  std::vector<DiaryEntryView> entries;
  std::string older;  // The `before` value of the next page, if there is one.
  Strings caveats;
};

Response diary_page(const Frame& frame, const DiaryView& view);

}  // namespace postern::web

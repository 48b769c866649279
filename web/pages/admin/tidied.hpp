// What agents did to the mailbox on one day, without a card. Senders and subjects are strangers'.
#pragma once

#include "policy/values/text.hpp"
#include "web/pages/forms.hpp"

namespace postern::web {

struct TidiedView {
  struct Entry {
    std::string id, agent, title;
    Moment at = 0;
    Strings personal;  // Its changes to unread mail from people, in words.
    bool can_undo = false;
    bool failed = false;
  };
  std::string day, earlier, later;  // As "2026-03-10". `later` is empty today.
  std::string day_words, summary;
  std::vector<Entry> entries;
};

Response tidied_page(const Frame& frame, const TidiedView& view);

}  // namespace postern::web

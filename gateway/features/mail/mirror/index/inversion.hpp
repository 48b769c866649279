// The postings of a batch of messages, before the messages have positions. Making them is most of
// the work of indexing, and keeps no writer waiting.
#pragma once

#include <functional>
#include <span>

#include "gateway/features/mail/mirror/index/leaf.hpp"
#include "gateway/features/mail/mirror/index/terms.hpp"

namespace postern::mirror {

class Inversion {
 public:
  explicit Inversion(std::span<const Terms> messages);

  // In their order. `positions` has one for each message: kNowhere leaves it out.
  void each_posting(std::span<const Position> positions,
                    const std::function<void(const Posting&)>& each) const;

 private:
  // For each term: string(term), then (1 + index of a message, string(spots))*, then 0.
  std::string bytes_;
};

}  // namespace postern::mirror

// A thread that works out the warnings of held actions, so that no agent's call waits for them.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>
#include "policy/values/text.hpp"

namespace postern {

class Backlog {
 public:
  // `left_over` names what an earlier process did not get to. `assess` is false if the action
  // should be looked at again later.
  void start(std::function<Strings()> left_over, std::function<bool(const std::string&)> assess);
  void stop() { thread_ = {}; }
  // Before start(), a card works out its warnings when it is first drawn.
  void add(const std::string& id);

 private:
  std::optional<std::string> next(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool started_ = false;
  std::deque<std::string> ids_, later_;
  std::jthread thread_;
};

}  // namespace postern

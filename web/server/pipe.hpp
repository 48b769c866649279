// Carries a streamed body from a handler's thread to the loop, a little at a time.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "web/http.hpp"

namespace postern::web {

class Pipe final : public Outlet {
 public:
  // `wake` is called when there is more to take after a take() that got nothing.
  explicit Pipe(std::function<void()> wake) : wake_(std::move(wake)) {}

  void when_gone(std::function<void()> tell) override;
  bool write(std::string_view piece) override;
  void finish() override;
  // The handler has returned.
  void end();

  struct Taken {
    std::string bytes;
    bool ended = false;     // Nothing will follow,
    bool finished = false;  // and the body is whole.
  };
  Taken take();
  // Whether the handler wants to hear of a client that went.
  bool is_watched() const { return watched_; }
  // Nothing more will be taken.
  void hang_up();

 private:
  void wake_reader(std::unique_lock<std::mutex>& lock);

  const std::function<void()> wake_;
  std::atomic<bool> watched_ = false;
  std::mutex mutex_;
  std::condition_variable drained_;
  std::function<void()> tell_;
  Taken waiting_;
  bool reader_waits_ = false;
  bool gone_ = false;
};

}  // namespace postern::web

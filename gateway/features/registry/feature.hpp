// A part of the gateway that has work of its own.
#pragma once

#include <cstdint>

namespace postern {

struct Gateway;

// Its constructor starts nothing, since every command that opens the home runs it.
class Part {
 public:
  Part() = default;
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;
  virtual ~Part() = default;

  // `serve` calls these two, once each.
  virtual void start() {}
  virtual void stop() {}
  // The user has been removed, with all their rows.
  virtual void forget(std::int64_t /*user_id*/) {}
};

}  // namespace postern

// One parsing process, as the gateway sees it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <span>

#include "connectors/mime/wire/wire.hpp"

namespace postern::mime {

struct Request {
  wire::RequestHead head;
  std::string_view id;
  std::string_view message;
};

// For one thread at a time.
class Worker : boost::noncopyable {
 public:
  enum class Ending { answered, too_slow, broken };
  // Takes the next answer. False if it is malformed.
  using Accept = std::function<bool(std::string)>;

  // Returns once the process is confined. Throws Error if it does not get that far.
  explicit Worker(const std::string& program);
  ~Worker();

  // Sends requests while it reads answers, and allows `time` for each answer. After any ending but
  // `answered`, the worker is of no more use.
  Ending exchange(std::span<const Request> requests, std::chrono::milliseconds time,
                  const Accept& accept);
  // How many requests it has answered.
  std::size_t served() const { return served_; }

 private:
  bool await_ready() const;
  void stop() const;

  pid_t pid_ = -1;
  int socket_ = -1;
  std::size_t served_ = 0;
};

}  // namespace postern::mime

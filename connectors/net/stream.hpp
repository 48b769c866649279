// A blocking byte stream, plain or TLS, in which every wait has an end.
#pragma once

#include <string>
#include <string_view>

#include "connectors/net/system.hpp"
#include "connectors/net/tls.hpp"

namespace postern::net {

// The connection was lost or fell silent. A new one may work.
class Broken : public Error {
 public:
  explicit Broken(const std::string& message) : Error(Code::upstream, message) {}
};

class Stream {
 public:
  // `peer` names the other end in messages. `cancel` may be null, and must outlive the stream.
  Stream(Descriptor socket, std::string peer, Duration patience, const Signal* cancel);

  // Refuses if input is waiting: it would pass for something that came under TLS.
  void start_tls(const std::string& host, const std::string& ca_pem, const std::string& if_plain);

  // How long the peer may be silent, and when all must be over.
  void set_patience(Duration patience) { patience_ = patience; }
  void set_deadline(Deadline deadline) { deadline_ = deadline; }
  void set_cancel(const Signal* cancel) { cancel_ = cancel; }

  void write(std::string_view bytes);

  // What has come and is not consumed yet. Good until the next call that reads.
  std::string_view input() const { return std::string_view(buffer_).substr(begin_, end_ - begin_); }
  void consume(std::size_t count) { begin_ += count; }
  // Waits for more input. Throws Broken at the end of the stream.
  void read();
  // The same, but false at an orderly end.
  bool read_or_end();
  // Whether there is input, or the stream has ended, by the deadline. False too once `wake`, which
  // may be null, is raised.
  bool await(Deadline deadline, const Signal* wake = nullptr);
  // Whether the connection is open and has nothing to say.
  bool is_quiet() { return !await(Clock::now()); }

  const std::string& peer() const { return peer_; }

 private:
  enum class Progress { made, needs_read, needs_write, ended, lost };

  Progress try_read();
  Progress try_write(std::string_view& bytes);
  Progress after_tls(int result) const;
  pollfd watch(Progress need) const;
  void wait_for(Progress need);
  Broken lost() const;

  Descriptor socket_;
  TlsSession tls_{nullptr, nullptr};
  std::string peer_;
  Duration patience_;
  Deadline deadline_ = Deadline::max();
  const Signal* cancel_;
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  Progress last_read_ = Progress::made;
};

}  // namespace postern::net

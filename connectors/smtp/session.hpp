// An SMTP connection that is encrypted and logged in.
#pragma once

#include <map>

#include "connectors/endpoint.hpp"
#include "connectors/net/stream.hpp"

namespace postern::connectors::smtp {

struct Reply {
  int code = 0;
  Strings lines;

  bool positive() const { return code / 100 == 2; }
};

// Every failure throws Error.
class Session {
 public:
  // The login must outlive the session.
  explicit Session(const Login& login);

  Reply command(std::string_view line);
  Reply read_reply();
  // Says goodbye without waiting for an answer, which drops any open transaction. Never throws.
  void quit();

  // The parameters of an extension, given in lower case, if the server has it.
  std::optional<std::string> extension(const std::string& name) const;
  std::string words(const Reply& reply) const;
  // The words and a full stop, then what is known to help, or else `usual`.
  std::string explained(const Reply& reply, std::string_view usual = "") const;
  net::Stream& stream() { return stream_; }

 private:
  std::string read_line();
  void greet();
  void authenticate();
  Reply offer_password(const std::vector<std::string_view>& mechanisms);
  Reply offer_token();
  Reply exchange(std::string_view mechanism, const Strings& answers);

  const Login& login_;
  std::string token_;
  net::Stream stream_;
  std::map<std::string, std::string> extensions_;
};

}  // namespace postern::connectors::smtp

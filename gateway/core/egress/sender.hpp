// The ways in which an account's mail can leave, and what a proposal or a card must know of each.
#pragma once

#include "connectors/submit.hpp"
#include "gateway/core/credentials/credentials.hpp"
#include "policy/warnings.hpp"

namespace postern {

class Sender {
 public:
  static const Sender& of(const Account& account);
  virtual ~Sender() = default;

  // Otherwise an approved mail is only filed in Sent.
  virtual bool delivers() const { return true; }
  // Whether it files its own copy in Sent whatever the account says, and takes none from Postern.
  virtual bool always_files_copy() const { return false; }
  // Why it will not take a mail of that size, if so.
  virtual std::optional<Error> size_refusal(std::size_t /*bytes*/) const { return std::nullopt; }
  // What it may change in a mail from that address.
  virtual std::vector<policy::Warning> caveats(const Account& /*account*/,
                                               std::string_view /*from*/) const {
    return {};
  }
  // What it means that Sent has no copy of a mail whose outcome is unknown.
  virtual std::string_view no_copy_words(bool postern_files_copy) const;

 private:
  friend class Egress;
  virtual void log_in(const Unsealer& /*secrets*/, const Account& /*account*/) const {}
  virtual connectors::Submitted submit(const Unsealer& secrets, const Account& account,
                                       const connectors::Envelope& envelope,
                                       std::string_view message,
                                       const std::function<void()>& commit) const = 0;
};

}  // namespace postern

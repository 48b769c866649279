// The one address type that serves policy, card and envelope.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "policy/values/result.hpp"

namespace postern {

// An address that is safe to compare, show and put on an envelope.
class Address {
 public:
  // Reads a bare addr-spec. Comments go, needless quoting goes, and the domain becomes lower-case
  // punycode. Routes (%, !, a quoted @), domain literals and invisible characters are refused.
  static Result<Address> parse(std::string_view text);

  // As it goes on the envelope: the local part keeps its letter case.
  const std::string& str() const { return text_; }
  // For comparing: str() in lower case.
  const std::string& key() const { return key_; }
  std::string_view domain() const { return std::string_view(key_).substr(key_.rfind('@') + 1); }
  // The domain in Unicode. It equals domain() unless that is punycode.
  std::string unicode_domain() const;

  bool operator==(const Address& other) const { return key_ == other.key_; }

 private:
  Address(std::string text, std::string key) : text_(std::move(text)), key_(std::move(key)) {}
  std::string text_;
  std::string key_;
};

// Whether an address is `own`, with or without a +tag before its @ (RFC 5233).
bool is_subaddress(std::string_view address, std::string_view own);

// A domain name in lower-case punycode, without a final dot.
Result<std::string> canonical_domain(std::string_view text);

// Someone to write to.
struct Person {
  std::string name;
  Address address;

  // Reads one mailbox: `a@b.example`, `Ada <a@b.example>` or `"Lund, Ada" <a@b.example>`.
  static Result<Person> parse(std::string_view text);
};

// Someone whom a received mail names. The address is Address::str() where it parses; otherwise it
// is whatever the sender wrote, and cannot be written to.
struct Contact {
  std::string name;
  std::string address;
  bool operator==(const Contact&) const = default;
};

}  // namespace postern

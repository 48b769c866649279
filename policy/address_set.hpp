// A list of address patterns, as grants write them.
#pragma once

#include <cstddef>
#include <utility>

#include "policy/values/address.hpp"
#include "policy/values/text.hpp"

namespace postern::policy {

class AddressSet {
 public:
  // One pattern in its canonical form: "*", "*@example.org" or "ana@example.org". Also reads
  // "example.org", "@example.org" and "Ana <ana@example.org>".
  static Result<std::string> canonical(std::string_view pattern);
  static Result<AddressSet> parse(const Strings& patterns);

  bool empty() const { return size() == 0; }
  bool everyone() const { return everyone_; }
  std::size_t size() const { return entries_.size() + (everyone_ ? 1 : 0); }
  // The first `limit` patterns, canonical and sorted by domain.
  Strings patterns(std::size_t limit = std::string::npos) const;

  // The narrow reading, for an allowlist: that very address, or that very domain.
  bool allows(const Address& address) const;
  // The wide reading, for exclusions: subdomains and plus-tags too. `address` is in lower case and
  // as received mail gave it. If it is malformed, it is covered unless it plainly names no domain
  // of the set. Does not allocate.
  bool covers(std::string_view address) const;

  bool operator==(const AddressSet&) const = default;

 private:
  bool holds(std::string_view domain, std::string_view local) const;

  bool everyone_ = false;
  std::vector<std::pair<std::string, std::string>> entries_;  // Domain, then local part or "*".
};

}  // namespace postern::policy

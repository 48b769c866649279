// The fields of a header, and the values in them.
#pragma once

#include "policy/values/address.hpp"
#include "policy/values/text.hpp"
#include "policy/values/time.hpp"

namespace postern::mime {

struct Field {
  std::string_view name;
  std::string_view value;  // Still folded and encoded.
};

struct Header {
  std::vector<Field> fields;
  std::string_view body;

  // The first field of that name, unfolded and trimmed.
  std::optional<std::string> find(std::string_view name) const;
};

// Passes over an mbox "From " line, and lines that are not fields.
Header split_header(std::string_view message);
std::string unfold(std::string_view value);

// UTF-8, with encoded words (RFC 2047) decoded. Raw bytes that are not UTF-8 are in `charset`.
std::string decode_words(std::string_view value, std::string_view charset);
// The type and subtype of a Content-Type, in lower case.
std::string media_type(std::string_view content_type, std::string_view default_type);
// A parameter (RFC 2045, RFC 2231) of an unfolded Content-Type or Content-Disposition, in UTF-8.
std::string parameter(std::string_view value, std::string_view name, std::string_view charset = "");
// Each with its angle brackets.
Strings message_ids(std::string_view value);

// The members of an unfolded address list. Names are UTF-8; addresses are the bytes as written.
std::vector<Contact> parse_addresses(std::string_view value, std::string_view charset);
std::optional<Time> parse_date(std::string_view value);

}  // namespace postern::mime

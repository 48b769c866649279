// Turns values into the bytes of header fields and bodies. The values come from agents.
#pragma once

#include "policy/values/address.hpp"
#include "policy/values/text.hpp"

namespace postern::mime {

// Each of these gives a folded value for the field of that name. It throws an `invalid` Error that
// names the field if the value is too long, is not UTF-8 or holds a control character.
std::string encode_unstructured(std::string_view field, std::string_view text);
// Spaces around a name go, and a run of spaces in it becomes one, as mail programs show it.
std::string encode_people(std::string_view field, const std::vector<Person>& people);
std::string encode_message_ids(std::string_view field, const Strings& ids);

// "; NAME=…" for a file's name, on one line that may be folded at any space outside quotes.
std::string encode_file_parameter(std::string_view name, std::string_view filename);
// Whether this is one id in angle brackets that fits on a line.
bool is_message_id(std::string_view id);

struct EncodedBody {
  std::string_view encoding;  // For Content-Transfer-Encoding.
  std::string bytes;          // Empty, or whole lines of ASCII.
};
EncodedBody encode_text(std::string_view text);

// A file is always in base64. It may be large, so its lines go straight into the message.
std::size_t encoded_file_size(std::string_view bytes);
void append_encoded_file(std::string& out, std::string_view bytes);

}  // namespace postern::mime

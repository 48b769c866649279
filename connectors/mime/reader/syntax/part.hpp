// The MIME tree of a message, as GMime finds it.
#pragma once

#include <memory>
#include <stdexcept>

#include "connectors/mime/reader/syntax/header.hpp"

namespace postern::mime {

// Its message is a sentence for Message::unreadable.
class Unreadable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What one message may still use.
struct Allowance {
  int most_parts = 0;
  int most_depth = 0;
  int parts = 0;
  bool skeleton = false;  // X-Postern-Omitted is to be believed.
};

struct Part {
  std::string id;                         // As IMAP numbers parts: "1", "2.1".
  std::string type;                       // In lower case, without parameters.
  std::string content_type, disposition;  // The unfolded fields.
  std::string wrapper_charset;            // That of the nearest multipart around it that names one.
  std::string content_id;                 // Without its angle brackets.
  std::optional<std::uint64_t> omitted;   // The size of a body that a skeleton leaves out.
  std::vector<Part> children;             // An attached message is a leaf.
  std::shared_ptr<void> source;           // GMime's object for a leaf.

  // The body without its transfer encoding.
  std::string bytes() const;
  std::uint64_t size() const;
};

// Starts GMime. It comes before confinement.
void load_mime();

// The tree of the message with that header. `holder` is the id of the part that holds it, if any.
// Throws Unreadable beyond the allowance.
Part parse_parts(const Header& header, Allowance& allowance, const std::string& holder = "");

}  // namespace postern::mime

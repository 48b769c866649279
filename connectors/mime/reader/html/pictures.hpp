// Tells a signature's logo or an icon from a picture that somebody pasted to be looked at.
#pragma once

#include <map>

#include "connectors/mime/reader/syntax/part.hpp"

namespace postern::mime {

// In pixels, as far as they are known.
struct Sides {
  std::optional<double> width, height;
};

// The parts of a message that its HTML shows by cid: (RFC 2392).
class Pictures {
 public:
  void add(std::string_view source, const Sides& sides);
  // Whether the part is shown, and small wherever it is.
  bool is_decoration(const Part& part) const;

 private:
  std::multimap<std::string, Sides> shown_;
};

}  // namespace postern::mime

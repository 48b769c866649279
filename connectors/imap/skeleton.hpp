// Puts a large message together from its parts, leaving out the large attachments.
#pragma once

#include <map>

#include "connectors/imap/response.hpp"

namespace postern::connectors::imap {

class Skeleton {
 public:
  // Nothing if the BODYSTRUCTURE is too odd or has no attachment over `keep_up_to` bytes.
  static std::optional<Skeleton> plan(const Value& structure, std::size_t keep_up_to);

  // What to fetch, such as "HEADER", "2.MIME" and "1.1".
  Strings sections() const;
  // Of the bodies that are kept.
  std::uint64_t size() const { return size_; }
  // Nothing if a section is missing or they do not fit together.
  std::optional<std::string> assemble(const std::map<std::string, std::string>& fetched) const;

 private:
  // Our own text, then a section of the message.
  struct Step {
    std::string text;
    std::string section;
  };

  bool add_multipart(const Value& structure, const std::string& prefix);
  bool add_part(const Value& part, const std::string& section, std::string delimiter);

  std::vector<Step> steps_;
  std::size_t keep_up_to_ = 0;
  std::uint64_t size_ = 0;
  bool omits_ = false;
};

}  // namespace postern::connectors::imap

// The XML parts of an Office Open XML or OpenDocument file.
#pragma once

#include <map>
#include <pugixml.hpp>

#include "connectors/mime/reader/office/archive.hpp"
#include "connectors/mime/reader/text/visible.hpp"

namespace postern::mime::office {

using Node = pugi::xml_node;

constexpr std::string_view kNotRead =
    "Its pictures, charts or embedded objects are not part of the text.";

// ECMA-376 part 2, section 9.3.
struct Relationship {
  std::string type;    // The last segment of its URI.
  std::string target;  // A part's path, or the address of something outside.
};
using Relationships = std::map<std::string, Relationship, std::less<>>;

// Each function throws Refusal.
class Package {
 public:
  Package(Archive& archive, Notes& notes) : archive_(archive), notes_(notes) {}

  // The root element, or a null node if there is no such part. Each name has the prefix that the
  // standards use for its namespace, whichever the file chose.
  Node part(const std::string& path);
  // The same of a part that must be there.
  Node required(const std::string& path);

  // The path of the part that has this id, or of the first of this type. Empty if there is none.
  std::string target(const std::string& source, std::string_view id);
  std::string target_of_type(const std::string& source, std::string_view type);
  Node related(const std::string& source, std::string_view type) {
    return part(target_of_type(source, type));
  }

 private:
  const Relationships& relationships(const std::string& source);

  Archive& archive_;
  Notes& notes_;
  std::map<std::string, pugi::xml_document> parts_;
  std::map<std::string, Relationships> relationships_;
};

inline std::string_view name_of(Node node) { return node.name(); }
inline std::string_view value_of(Node node, const char* attribute) {
  return node.attribute(attribute).value();
}
inline bool is_any(std::string_view word, std::initializer_list<std::string_view> words) {
  return contains(words, word);
}
// The first element of that name, at any depth.
Node descendant(Node node, std::string_view name);

}  // namespace postern::mime::office

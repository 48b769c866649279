// What the styles of an OpenDocument file say of how text is drawn (ODF 1.3 part 3, section 16).
#pragma once

#include "connectors/mime/reader/office/package.hpp"
#include "connectors/mime/reader/office/transcript.hpp"

namespace postern::mime::office {

class OpenStyles {
 public:
  // The roots of styles.xml and content.xml.
  OpenStyles(Node styles, Node content);

  // A style and those that it is based on, the most basic first.
  std::vector<Node> lineage(std::string_view family, std::string_view name) const;
  void apply(std::string_view family, std::string_view name, Format& format) const;
  // The value that the style gives that property, in whichever of its groups.
  std::string_view property(std::string_view family, std::string_view name,
                            const char* attribute) const;
  Node list_style(std::string_view name) const { return find("", name); }

  // That of text which has no style.
  const Format& base() const { return base_; }

 private:
  Node find(std::string_view family, std::string_view name) const;

  std::map<std::pair<std::string_view, std::string_view>, Node> styles_;
  Format base_;
};

}  // namespace postern::mime::office

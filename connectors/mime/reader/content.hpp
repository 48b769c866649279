// Sorts the parts of a message into its text and its attachments.
#pragma once

#include "connectors/mime/reader/html/pictures.hpp"
#include "connectors/mime/reader/syntax/part.hpp"
#include "connectors/mime/reader/text/visible.hpp"
#include "connectors/mime/wire/message.hpp"

namespace postern::mime {

// An attachment, or a container whose files are listed in its place.
struct Enclosure {
  Attachment about;
  Part part;             // Without a source if it was unpacked from a container.
  std::string unpacked;  // Its bytes in that case.
  bool listed = true;

  std::string bytes() const { return part.source ? part.bytes() : unpacked; }
};

struct Content {
  std::string text;
  std::string charset;  // The first that a text names: the best guess for raw bytes in a header.
  std::vector<Enclosure> enclosures;
  bool has_html = false;
};

// What a person would see. `holder` is the id of the attachment that the message is, if it is one.
// Without `want_text` only the enclosures are found.
Content clean_content(const Header& header, Allowance allowance, const std::string& holder,
                      bool want_text, Notes& notes);
// Each plain text as it is. Every other part is an attachment, but for the HTML of html_body().
Content verbatim_content(const Header& header, Allowance allowance);

// The HTML that a mail program would show, in UTF-8. Empty if there is none.
std::string html_body(const Header& header, Allowance allowance);

// The visible text of a part's bytes, read as that text/* type.
std::string text_of(std::string_view bytes, std::string_view type, const Part& part, Notes& notes,
                    Pictures* pictures = nullptr);
// The type that a file's name implies, or application/octet-stream.
std::string_view type_by_name(std::string_view filename);

}  // namespace postern::mime

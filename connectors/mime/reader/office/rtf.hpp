// The rich text in which Outlook keeps a mail's body.
#pragma once

#include "connectors/mime/reader/text/visible.hpp"

namespace postern::mime::office {

struct RichText {
  std::string content;  // In UTF-8.
  bool is_html = false;
};

// Takes the compressed form ([MS-OXRTFCP]). Nothing if that is damaged. Throws Refusal.
std::optional<RichText> read_rich_text(std::string_view compressed, Notes& notes);

// The label of one of Windows's code pages, for to_utf8().
std::string charset_of(std::int64_t code_page);
std::uint64_t little_endian(std::string_view bytes);

}  // namespace postern::mime::office

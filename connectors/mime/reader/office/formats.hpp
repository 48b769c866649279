// The reader of each format. They throw Refusal and Transcript::Full.
#pragma once

#include "connectors/mime/reader/office/package.hpp"
#include "connectors/mime/reader/office/transcript.hpp"

namespace postern::mime::office {

// `path` is that of the main part.
void read_word(Package& package, const std::string& path, Transcript& out);
void read_excel(Package& package, const std::string& path, Transcript& out);
void read_powerpoint(Package& package, const std::string& path, Transcript& out);
void read_opendocument(Package& package, Transcript& out);

struct OutlookMail {
  std::string text;    // The header, and the body unless that is HTML.
  std::string entity;  // The HTML as a MIME entity, for the reader of mail.
};
OutlookMail read_outlook(Archive& archive, Notes& notes);

}  // namespace postern::mime::office

// Parsed mail as the bytes that the mirror's file holds. Reading throws Damaged for any others.
#pragma once

#include "connectors/mime/wire/message.hpp"
#include "gateway/features/mail/mirror/index/terms.hpp"
#include "gateway/features/mail/mirror/index/varint.hpp"
#include "gateway/features/mail/mirror/store/names.hpp"

namespace postern::mirror {

struct Record {
  mime::Message message;
  Strings hidden;
};

std::string encode(const mime::Message& message, const Strings& hidden = {});
Record decode(std::string_view bytes);

// `quick` takes out only long repeats, and expands several times as fast. That counts where each
// hit of a search is expanded.
enum class Packing { quick, tight };
std::string compress(std::string_view bytes, Packing packing = Packing::quick);
std::string expand(std::string_view compressed);

// What a list shows of a message: people, subject, date, Message-ID, and a snippet as the text.
mime::Message heading_of(const mime::Message& message);

// The text on one line, cut to the length of a snippet.
std::string snippet_of(std::string_view text);

// `top` and `topic` are those of its MessageRow.
Terms terms_of(const mime::Message& masked, Node top, Node topic);
inline std::string top_mark(Node top) { return cat('^', top); }
inline std::string topic_mark(Node topic) { return cat('~', topic); }

// The masked text of all of a message's attachments, as one string.
void add_file_text(std::string& all, std::string_view filename, std::string_view text);
struct FileText {
  std::string_view filename, text;
  std::size_t offset = 0;  // In `text`.
};
FileText file_text_at(std::string_view all, std::size_t offset);
Terms terms_of_files(std::string_view all);

}  // namespace postern::mirror

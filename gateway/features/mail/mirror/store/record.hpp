// Parsed mail as the bytes that the mirror's file holds. Reading throws Damaged for any others.
#pragma once

#include "connectors/mime/wire/message.hpp"
#include "gateway/base/sqlite.hpp"

namespace postern::mirror {

class Damaged : public sql::Failure {
 public:
  Damaged() : sql::Failure(sql::corruption("a record in the mirror is damaged")) {}
};

struct Record {
  mime::Message message;
  Strings hidden;
};

std::string encode(const mime::Message& message, const Strings& hidden = {});
Record decode(std::string_view bytes);

std::string compress(std::string_view bytes);
std::string expand(std::string_view compressed);

// What a list shows of a message: people, subject, date, Message-ID, and a snippet as the text.
mime::Message heading_of(const mime::Message& message);

// The two columns of the full-text index.
struct Terms {
  std::string head, body;
};
Terms terms_of(const mime::Message& masked);

}  // namespace postern::mirror

// What the tools that read mail share: their common arguments, and the parts of their results.
#pragma once

#include "gateway/features/mail/agent_mail.hpp"

namespace postern::tools {

constexpr std::string_view kMasked = "One-time codes and sign-in links are hidden from this token.";

inline Arg id_arg() { return {.name = "id", .description = "The message's id.", .required = true}; }
inline Arg offset_arg() { return {"offset", Arg::integer, "From next_offset."}; }

json::object person_json(const Contact& contact);
json::array people_json(const std::vector<Contact>& contacts, std::size_t most = SIZE_MAX);
json::object attachment_json(const mime::Attachment& file);

std::size_t page_bytes(const Call& call);
std::size_t offset_of(const Call& call);
// Puts one page of the text under `key`, and says where the next begins.
void add_page(json::object& result, std::string_view key, std::string_view text, std::size_t offset,
              std::size_t bytes);

}  // namespace postern::tools

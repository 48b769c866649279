// What cards say of themselves in a list. It is stored beside their evidence, so that a long list
// draws no card.
#pragma once

#include "gateway/core/core.hpp"
#include "policy/values/unicode.hpp"
#include "web/views/views.hpp"

namespace postern {

// Of a card that has been drawn for a decision. It also gets its worst warning here.
void save_line(Core& core, web::CardView& card);
// With a digest, only if it is of that version.
std::optional<web::LineView> stored_line(sql::Connection& db, std::string_view id,
                                         std::string_view digest = {});
// As much of a text's start as a row could show.
inline std::string excerpt_of(std::string_view text) {
  constexpr std::size_t kBytes = 160;
  return std::string(utf8_prefix(trim(text), kBytes));
}

}  // namespace postern

// Phrases that descriptions, denials and warnings share.
#pragma once

#include <cstddef>

#include "policy/grant.hpp"

namespace postern::policy {

// "a", "a and b", "a, b and c". `unlisted` more are counted at the end.
std::string listed(Strings items, std::string_view conjunction = "and", std::size_t unlisted = 0);
// The same, with each item in quotes.
std::string listed_names(const Strings& names, std::string_view conjunction = "and");
// Whom a grant may write to, naming at most `limit` patterns.
std::string audience(const SendGrant& send, std::size_t limit = std::string::npos);

}  // namespace postern::policy

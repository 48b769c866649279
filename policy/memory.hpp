// To whom a memory may be told. Its audience is "everyone", "*@DOMAIN" or an address.
#pragma once

#include "policy/authority.hpp"

namespace postern::policy {

constexpr std::string_view kEveryone = "everyone";

// Reads an audience as people type it. A domain at which anyone can get an address is refused.
Result<std::string> memory_audience(std::string_view typed);
// Whether all of these people, in lower case, are within it. Only "everyone" covers nobody.
bool memory_covers(std::string_view audience, const Strings& people);
// Whom a memory must cover before a token that answers these people is given it. A run is judged by
// its own audience.
Strings memory_readers(const Authority& authority, const Strings& people);
// Held, or denied.
Decision decide_memory(const Authority& authority, std::string_view audience);

}  // namespace postern::policy

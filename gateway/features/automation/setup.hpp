// Reads the counts and spans of time that an owner types. An empty one takes its default.
#pragma once

#include "policy/values/time.hpp"

namespace postern::automation {

// Both throw `invalid`, at that field.
std::int64_t count_in(std::string_view field, std::string_view text, std::int64_t usual);
Seconds span_in(std::string_view field, std::string_view text, Seconds usual, Seconds longest);

}  // namespace postern::automation

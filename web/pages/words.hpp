// How the pages put times, sizes and states.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "web/markup/html.hpp"
#include "web/views/views.hpp"

namespace postern::web {

// In the owner's zone: "14:05" today, else "10 Mar", with the year if it is another.
Html short_time(const Frame& frame, Moment moment);
// "Tue 10 Mar 2026, 14:05"
Html long_time(const Frame& frame, Moment moment);
// "in 3 hours"
Html time_until(const Frame& frame, Moment moment);

// "in 8 seconds", which the page's script counts down. A longer time as time_until() gives it.
Html countdown(const Frame& frame, Moment moment);

// "48 kB"
std::string file_size(std::uint64_t bytes);

bool is_mail(const ItemView& item);
// "Reply", "Draft reply", "Cancelled event", …
std::string kind_of(const ItemView& item);
std::string_view severity_word(Severity level);
// With one blank for each run of white space.
std::string one_line(std::string_view text);
std::string_view section_name(Section section);
// Its subject or title, or words that say it has none.
Html title_of(std::string_view title);
Html state_badge(const ItemView& item);

LocalUrl url_of(const Frame& frame, Section section);
LocalUrl url_of(const Frame& frame, const ItemView& item);

}  // namespace postern::web

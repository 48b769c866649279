// The middle of a card, for each kind of action that is not a mail.
#pragma once

#include "web/pages/html.hpp"
#include "web/views/views.hpp"

namespace postern::web {

Html content_of(const Frame& frame, const CardView& view, const CalendarCard& content);
Html content_of(const Frame& frame, const CardView& view, const HttpCard& content);
Html content_of(const Frame& frame, const CardView& view, const DiffCard& content);

}  // namespace postern::web

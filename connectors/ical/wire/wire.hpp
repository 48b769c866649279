// What the gateway and postern-parser-ical say to each other, inside the frames of
// connectors/mime/wire: a request's id is a Question, and its message the iCalendar bytes.
#pragma once

#include "connectors/ical/wire/event.hpp"

namespace postern::ical::wire {

struct Question {
  Window window;
  std::optional<Edit> edit;  // Unset: read.
};

std::string encode(const Question& question);
// With the length in front.
std::string encode(const Reading& reading);
std::string encode(const Edited& edited);

// A stranger's event may have taken the worker over, so these give nothing unless the answer is
// complete, within bounds and UTF-8.
std::optional<Question> decode_question(std::string_view bytes);
std::optional<Reading> decode_reading(std::string_view bytes);
std::optional<Edited> decode_edited(std::string_view bytes);

}  // namespace postern::ical::wire

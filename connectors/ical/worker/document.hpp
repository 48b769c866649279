// An iCalendar object as a tree of its own content lines. libical's tree drops unknown and empty
// properties, so it is given single values to read and to write, and all else stays as it came.
#pragma once

#include <memory>

#include "connectors/ical/wire/event.hpp"

namespace postern::ical {

// One unfolded content line (RFC 5545 section 3.1).
struct Line {
  std::string name;  // In lower case.
  std::string head;  // The name and the parameters, as written.
  std::string value;

  static Line parse(std::string_view text);
  static Line make(std::string_view name, std::string_view value);
  static Line of_text(std::string_view name, const std::string& text);
  static Line of_person(std::string_view name, const Contact& person);

  // Without quotes. Empty if there is none.
  std::string parameter(std::string_view key) const;
  // An empty value removes it.
  void set_parameter(std::string_view key, std::string_view text);
  std::string text() const;
  // The mail address of an organizer or attendee, else whatever stands for them.
  std::string address() const;
};

struct Node {
  std::string name;  // In lower case.
  std::vector<Line> lines;
  std::vector<Node> children;

  // All VCALENDARs of the bytes as one. Throws `invalid`.
  static Node parse(std::string_view bytes);
  // Folded, with CRLF line ends.
  std::string bytes() const;

  const Line* find(std::string_view key) const;
  std::string value(std::string_view key) const;
  std::string text(std::string_view key) const;
  void remove(std::string_view key);
  // In place of all lines of that name.
  void set(Line line);
};

std::string upper(std::string_view text);
// What a person would see of a text, and the same on one line.
std::string visible(std::string_view text);
std::string one_line(std::string_view text);

}  // namespace postern::ical

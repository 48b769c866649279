// Lays words out as lines of plain text.
#pragma once

#include <string>
#include <string_view>

namespace postern::mime {

// Spaces and line breaks wait until a word follows, so none is doubled or left at an end.
class Page {
 public:
  // Each run of white space becomes one space.
  void write(std::string_view text);
  // Spaces and line breaks stay.
  void write_exactly(std::string_view text);
  // Puts the word behind the last one, before any line break that is waiting.
  void attach(std::string_view word);
  // Ends the line. With 2, an empty line follows.
  void end_line(int breaks = 1);
  // One more line break than is waiting.
  void break_line();

  // Until the matching outdent(), each line starts with `margin`. If there is a `marker`, the
  // first line starts with that instead.
  std::size_t indent(std::string_view margin, std::string_view marker = "");
  void outdent(std::size_t previous);

  const std::string& text() const { return text_; }

 private:
  void start_word();

  std::string text_;
  std::string margin_;
  std::string first_margin_;    // For the next line, if it is not empty.
  std::size_t gap_margin_ = 0;  // How much of the margin the last line had too.
  int breaks_ = 0;
  bool space_ = false;
};

}  // namespace postern::mime

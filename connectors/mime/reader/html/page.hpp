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
  // While this is on, what is written on each line stands between two "~~".
  void strike(bool on) { striking_ = on; }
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
  // Whether the next word would continue a number.
  bool in_number() const;

 private:
  void start_word();
  void put(std::string_view word);

  std::string text_;
  std::string margin_;
  std::string first_margin_;    // For the next line, if it is not empty.
  std::size_t gap_margin_ = 0;  // How much of the margin the last line had too.
  std::size_t struck_until_ = 0;
  int breaks_ = 0;
  bool space_ = false;
  bool striking_ = false;
};

}  // namespace postern::mime

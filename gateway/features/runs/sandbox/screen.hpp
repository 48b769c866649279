// What of an agent's output may reach the owner's terminal.
#pragma once

#include <string>
#include <string_view>

namespace postern::sandbox {

class ScreenFilter {
 public:
  enum class Mode {
    plain,    // Text alone. Every control character but the line break and the tab is spelt out.
    drawing,  // Also what draws: colours, the cursor, modes. Not the clipboard, links or the title.
  };
  explicit ScreenFilter(Mode mode) : mode_(mode) {}

  // What may be shown of the next bytes. A character or sequence that they only begin is held back.
  std::string pass(std::string_view bytes);
  // At the end: the rest, and what undoes the modes in which a later diff could be hidden.
  std::string finish();

 private:
  void draw(char32_t c, std::string& out);
  void continue_sequence(char32_t c, std::string& out);

  Mode mode_;
  std::string held_;      // The start of a character.
  std::string sequence_;  // The start of an escape sequence.
  bool in_string_ = false;
  bool has_drawn_ = false;
};

}  // namespace postern::sandbox

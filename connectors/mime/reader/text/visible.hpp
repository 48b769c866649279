// Reduces text to what a person would see, and keeps the notes that say so.
#pragma once

#include "policy/values/text.hpp"

namespace postern::mime {

// Sentences for the reader, each once.
class Notes {
 public:
  void add(std::string_view note) {
    if (!contains(notes_, note)) notes_.emplace_back(note);
  }
  const Strings& all() const { return notes_; }

  // Keeps the start of what was left out, for the owner.
  void add_hidden(std::string_view text);
  const std::string& hidden() const { return hidden_; }

 private:
  Strings notes_;
  std::string hidden_;
};

// The UTF-8 text with "\n" line ends and without invisible characters. Joiners and variation
// selectors stay where a script or an emoji needs them.
std::string visible_text(std::string_view text, Notes& notes);
// The same on one line, trimmed, and cut to at most `bytes` bytes.
std::string visible_line(std::string_view text, std::size_t bytes, Notes& notes);
// Cuts a text that is too long for an answer.
void cut_long_text(std::string& text, Notes& notes);

// Joins the soft line breaks of format=flowed (RFC 3676). Takes "\n" line ends.
std::string unflow(std::string_view text, bool delete_space);

// Joins iCalendar's folded lines. A fold may lie inside a character, so this comes before decoding.
std::string unfold_calendar(std::string_view bytes);

}  // namespace postern::mime

// The text of a document, without what a person would not see.
#pragma once

#include "connectors/mime/reader/text/visible.hpp"

namespace postern::mime::office {

using Rgb = std::uint32_t;
constexpr Rgb kWhite = 0xFFFFFF;
// Six hexadecimal digits, which may follow a "#" or an alpha value.
std::optional<Rgb> parse_rgb(std::string_view text);
// Each channel times `scale`, plus `lift` of its range.
Rgb adjusted(Rgb colour, double scale, double lift);

// How a piece of text is drawn.
struct Format {
  bool hidden = false;
  double points = 11;
  std::optional<Rgb> colour;  // Nothing if the program picks one that shows.
  Rgb background = kWhite;
  bool backdrop = false;  // A picture or a shape may lie between the text and its background.
  bool struck = false, raised = false, lowered = false;

  void fill(Rgb opaque) {
    background = opaque;
    backdrop = false;
  }
};

constexpr std::string_view kHiddenText = "Hidden text was left out.";
constexpr std::string_view kDeletedText = "Text that a tracked change deletes was left out.";
constexpr std::string_view kHiddenSheets = "Hidden sheets were left out.";
constexpr std::string_view kHiddenRows = "Hidden rows were left out.";
constexpr std::string_view kHiddenColumns = "Hidden columns were left out.";
constexpr std::string_view kHiddenSlides = "Hidden slides were left out.";
// The most that a sheet can have.
constexpr std::size_t kMostColumns = 16'384;

class Transcript {
 public:
  // Thrown once there is more text than an answer can hold.
  struct Full {};

  explicit Transcript(Notes& reader_notes) : notes(reader_notes) {}

  // Adds the text to a line in the making, or notes that it is not seen.
  void append(std::string& line, std::string_view text, const Format& format);
  // Follows a link's words with its target, as for HTML.
  void append_target(std::string& line, std::string_view target);

  // Adds lines, each with its end.
  void add(std::string_view lines);
  // Names the sheet or slide that the next lines belong to, if there are any.
  void begin(std::string heading) { heading_ = std::move(heading); }
  std::string finish();

  Notes& notes;

 private:
  void spend(std::size_t bytes);

  std::string text_, heading_;
  std::string_view last_opening_;
  std::size_t spent_ = 0;
};

// A paragraph with its line end, or nothing if it is blank.
std::string as_line(std::string_view text);
// One line with " | " between the cells. An empty cell keeps its place unless it is at the end.
std::string as_row(const Strings& cells);
// A list's number, in the style whose first is "1", "a", "A", "i" or "I".
std::string numeral(int number, char style);

}  // namespace postern::mime::office

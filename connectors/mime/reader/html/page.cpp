// Lays words out as lines of plain text.
#include "connectors/mime/reader/html/page.hpp"

#include <utility>

#include "policy/values/text.hpp"

namespace postern::mime {
namespace {

// The length of the space at the start of the text, or 0. Besides ASCII's: the no-break space and
// U+2000 to U+200A, with which senders pad their preview lines.
std::size_t space_length(std::string_view text) {
  const char c = text[0];
  if (c == ' ' || c == '\n' || c == '\t') return 1;
  if (c == '\xC2') return text.starts_with("\xC2\xA0") ? 2 : 0;
  const bool wide = c == '\xE2' && text.size() > 2 && text[1] == '\x80' &&
                    static_cast<unsigned char>(text[2]) <= 0x8A;
  return wide ? 3 : 0;
}

}  // namespace

void Page::start_word() {
  if (text_.empty() || breaks_ > 0) {
    if (!text_.empty()) text_ += '\n';
    if (!text_.empty() && breaks_ > 1) {
      const auto gap = std::string_view(margin_).substr(0, gap_margin_);
      text_.append(gap.substr(0, gap.find_last_not_of(' ') + 1)) += '\n';
    }
    text_ += first_margin_.empty() ? margin_ : std::exchange(first_margin_, "");
    gap_margin_ = margin_.size();
  } else if (space_) {
    text_ += ' ';
  }
  breaks_ = 0;
  space_ = false;
}

void Page::put(std::string_view word) {
  constexpr std::string_view kStroke = "~~";
  const bool continues =
      striking_ && breaks_ == 0 && !text_.empty() && struck_until_ == text_.size();
  if (continues) text_.resize(text_.size() - kStroke.size());
  start_word();
  if (striking_ && !continues) text_ += kStroke;
  text_ += word;
  if (striking_) struck_until_ = text_.append(kStroke).size();
}

bool Page::in_number() const {
  return !space_ && breaks_ == 0 && !text_.empty() && text_.back() >= '0' && text_.back() <= '9';
}

void Page::write(std::string_view text) {
  while (!text.empty()) {
    std::size_t length = 0;
    while (length < text.size() && space_length(text.substr(length)) == 0) ++length;
    if (length > 0) {
      put(text.substr(0, length));
    } else {
      length = space_length(text);
      space_ = true;
    }
    text.remove_prefix(length);
  }
}

void Page::write_exactly(std::string_view text) {
  bool first = true;
  for (const auto line : split(text, '\n')) {
    if (!std::exchange(first, false)) break_line();
    if (trim(line).empty()) {
      space_ = space_ || !line.empty();
    } else {
      put(line);
    }
  }
}

void Page::attach(std::string_view word) { text_.append(" ").append(word); }

void Page::end_line(int breaks) { breaks_ = std::max(breaks_, breaks); }

void Page::break_line() { breaks_ = std::min(breaks_ + 1, 2); }

std::size_t Page::indent(std::string_view margin, std::string_view marker) {
  const auto previous = margin_.size();
  // Deeper margins would let a few bytes of HTML make megabytes of text.
  if (previous > 60) return previous;
  if (!marker.empty() || !first_margin_.empty()) {
    first_margin_ =
        cat(first_margin_.empty() ? margin_ : first_margin_, marker.empty() ? margin : marker);
  }
  margin_ += margin;
  return previous;
}

void Page::outdent(std::size_t previous) {
  margin_.resize(previous);
  first_margin_.clear();
  gap_margin_ = std::min(gap_margin_, previous);
}

}  // namespace postern::mime

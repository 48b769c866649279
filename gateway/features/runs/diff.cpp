#include "gateway/features/runs/diff.hpp"

#include <utility>

#include "gateway/base/word_diff.hpp"

namespace postern::sandbox {
namespace {

constexpr std::size_t kContext = 3;

bool all_end_in_crlf(Pieces lines) {
  return std::ranges::all_of(
      lines, [](auto line) { return line.ends_with("\r\n") || !line.ends_with('\n'); });
}

}  // namespace

std::vector<web::DiffLine> diff_lines(std::string_view before, std::string_view after) {
  const auto a = pieces_of(before, "\n");
  const auto b = pieces_of(after, "\n");
  const auto marks = edit_script(a, b);
  // Otherwise each carriage return stays in its line, and is shown.
  const bool crlf = !a.empty() && all_end_in_crlf(a) && all_end_in_crlf(b);
  std::vector<web::DiffLine> shown;
  std::size_t in_a = 0;
  std::size_t in_b = 0;
  bool skipped = false;
  for (std::size_t i = 0; i < marks.size(); ++i) {
    const char mark = marks[i];
    auto line = mark == '+' ? b[in_b] : a[in_a];
    in_a += mark != '+' ? 1 : 0;
    in_b += mark != '-' ? 1 : 0;
    const auto from = i - std::min(i, kContext);
    const auto around = std::string_view(marks).substr(from, i - from + kContext + 1);
    if (around.find_first_not_of(' ') == std::string_view::npos) {
      skipped = true;
      continue;
    }
    const bool ended = line.ends_with('\n');
    if (ended) line.remove_suffix(crlf ? 2 : 1);
    shown.push_back({mark, mark == '-' ? in_a : in_b, std::string(line),
                     std::exchange(skipped, false), !ended && mark != ' '});
  }
  return shown;
}

}  // namespace postern::sandbox

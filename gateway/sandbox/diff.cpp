// An agent wrote one of the texts, so the work is bounded whatever they are.
#include "gateway/sandbox/diff.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

namespace postern::sandbox {
namespace {

using Lines = std::span<const std::string_view>;

constexpr std::size_t kContext = 3;
constexpr std::int64_t kMostSteps = 2'000'000;

// Each with its line break.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

// Myers, "An O(ND) Difference Algorithm and Its Variations" (1986). Gives one mark for each line:
// ' ' for one of both texts, '-' and '+' for one of either.
std::string shortest_script(Lines a, Lines b) {
  const auto n = static_cast<int>(a.size());
  const auto m = static_cast<int>(b.size());
  // reached[d][i]: how far into `a` d edits get, of which i are removals.
  std::vector<std::vector<int>> reached;
  const auto by_adding = [&](int d, int i) {
    return i == 0 || (i < d && reached[d - 1][i - 1] < reached[d - 1][i]);
  };
  const auto start = [&](int d, int i) {
    return d == 0 ? 0 : by_adding(d, i) ? reached[d - 1][i] : reached[d - 1][i - 1] + 1;
  };
  const auto trace_back = [&](int d, int i) {
    std::string marks;
    for (; d >= 0; --d) {
      marks.append(static_cast<std::size_t>(reached[d][i] - start(d, i)), ' ');
      if (d > 0) marks += by_adding(d, i) ? '+' : '-';
      if (d > 0 && marks.back() == '-') --i;
    }
    return std::string(marks.rbegin(), marks.rend());
  };
  std::int64_t steps = 0;
  for (int d = 0; n > 0 && m > 0 && steps < kMostSteps; ++d) {
    reached.emplace_back();
    for (int i = 0; i <= d && steps < 2 * kMostSteps; ++i, ++steps) {
      int x = start(d, i);
      int y = x - (2 * i - d);
      for (; x < n && y < m && a[x] == b[y]; ++x, ++y) ++steps;
      reached[d].push_back(x);
      if (x == n && y == m) return trace_back(d, i);
    }
  }
  return std::string(a.size(), '-') + std::string(b.size(), '+');
}

std::string script(Lines a, Lines b) {
  const auto head = static_cast<std::size_t>(
      std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin());
  a = a.subspan(head);
  b = b.subspan(head);
  const auto tail = static_cast<std::size_t>(
      std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin());
  return std::string(head, ' ') +
         shortest_script(a.first(a.size() - tail), b.first(b.size() - tail)) +
         std::string(tail, ' ');
}

bool all_end_in_crlf(Lines lines) {
  return std::all_of(lines.begin(), lines.end(),
                     [](auto line) { return line.ends_with("\r\n") || !line.ends_with('\n'); });
}

}  // namespace

std::vector<web::DiffLine> diff_lines(std::string_view before, std::string_view after) {
  const auto a = lines_of(before);
  const auto b = lines_of(after);
  const auto marks = script(a, b);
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

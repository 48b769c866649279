#include "gateway/base/word_diff.hpp"

#include <algorithm>
#include <cstdint>

namespace postern {
namespace {

void extend(std::string_view& run, std::string_view word) {
  run = run.empty() ? word : std::string_view(run.data(), run.size() + word.size());
}

constexpr std::int64_t kMostSteps = 2'000'000;

// Myers, "An O(ND) Difference Algorithm and Its Variations" (1986).
std::string shortest_script(Pieces a, Pieces b) {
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

}  // namespace

std::vector<std::string_view> pieces_of(std::string_view text, std::string_view ends) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, std::min(text.find_first_of(ends), text.size() - 1) + 1));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

std::string edit_script(Pieces a, Pieces b) {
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

std::vector<Stretch> word_diff(std::string_view before, std::string_view after) {
  const auto a = pieces_of(before, " \n");
  const auto b = pieces_of(after, " \n");
  auto in_a = a.begin();
  auto in_b = b.begin();
  std::vector<Stretch> out(1);
  for (const char mark : edit_script(a, b)) {
    if (mark == '-') {
      extend(out.back().removed, *in_a++);
    } else if (mark == '+') {
      extend(out.back().added, *in_b++);
    } else {
      if (!out.back().removed.empty() || !out.back().added.empty()) out.emplace_back();
      extend(out.back().kept, *in_a++);
      ++in_b;
    }
  }
  return out;
}

}  // namespace postern

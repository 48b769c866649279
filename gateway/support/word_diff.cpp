#include "gateway/support/word_diff.hpp"

#include <algorithm>
#include <cstdint>

namespace postern {
namespace {

using Words = std::vector<std::string_view>;

// Each with the blank that ends it.
Words words_of(std::string_view text) {
  Words words;
  while (!text.empty()) {
    const auto length = std::min(text.find_first_of(" \n"), text.size() - 1) + 1;
    words.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return words;
}

void extend(std::string_view& run, std::string_view word) {
  run = run.empty() ? word : std::string_view(run.data(), run.size() + word.size());
}

}  // namespace

std::vector<Stretch> word_diff(std::string_view before, std::string_view after) {
  const auto a = words_of(before);
  const auto b = words_of(after);
  const std::size_t head = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  std::size_t n = a.size() - head, m = b.size() - head;
  while (n > 0 && m > 0 && a[head + n - 1] == b[head + m - 1]) --n, --m;
  const bool small = (n + 1) * (m + 1) <= 4'000'000;
  std::vector<std::uint16_t> table(small ? (n + 1) * (m + 1) : 0);
  const auto at = [&](std::size_t i, std::size_t j) -> std::uint16_t& {
    return table[i * (m + 1) + j];
  };
  for (std::size_t i = n; small && i-- > 0;) {
    for (std::size_t j = m; j-- > 0;) {
      at(i, j) =
          a[head + i] == b[head + j] ? at(i + 1, j + 1) + 1 : std::max(at(i + 1, j), at(i, j + 1));
    }
  }
  std::vector<Stretch> out(1);
  const auto keep = [&](std::string_view word) {
    if (!out.back().removed.empty() || !out.back().added.empty()) out.emplace_back();
    extend(out.back().kept, word);
  };
  for (std::size_t i = 0; i < head; ++i) keep(a[i]);
  for (std::size_t i = 0, j = 0; i < n || j < m;) {
    if (small && i < n && j < m && a[head + i] == b[head + j]) {
      keep(a[head + i++]);
      ++j;
    } else if (i < n && (j == m || !small || at(i + 1, j) >= at(i, j + 1))) {
      extend(out.back().removed, a[head + i++]);
    } else {
      extend(out.back().added, b[head + j++]);
    }
  }
  for (std::size_t i = head + n; i < a.size(); ++i) keep(a[i]);
  return out;
}

}  // namespace postern

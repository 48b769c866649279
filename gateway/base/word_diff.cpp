#include "gateway/base/word_diff.hpp"

#include "gateway/base/edit_script.hpp"

namespace postern {
namespace {

void extend(std::string_view& run, std::string_view word) {
  run = run.empty() ? word : std::string_view(run.data(), run.size() + word.size());
}

}  // namespace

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

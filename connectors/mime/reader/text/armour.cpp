// The text is a stranger's, who may put words between armour lines. Only armour is taken out.
#include "connectors/mime/reader/text/armour.hpp"

#include <array>
#include <span>

#include "policy/values/text.hpp"

namespace postern::mime {
namespace {

using Lines = std::span<const std::string_view>;

constexpr std::string_view kBegin = "-----BEGIN PGP ";
constexpr auto kArmourKeys =
    std::to_array<std::string_view>({"Hash", "Version", "Comment", "Charset", "MessageID"});

bool begins(std::string_view line, std::string_view kind) {
  return line.starts_with(kBegin) && trim(line.substr(kBegin.size())) == cat(kind, "-----");
}

// The number of the first line behind the opening one and its headers.
std::size_t after_headers(Lines lines) {
  std::size_t at = 1;
  while (at < lines.size() && contains(lines[at], ':') &&
         contains(kArmourKeys, lines[at].substr(0, lines[at].find(':')))) {
    ++at;
  }
  return at;
}

// How many lines the block of base64 has that starts at the first line, or 0.
std::size_t armour_length(Lines lines, std::string_view kind) {
  constexpr std::string_view kRadix64 =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
  if (lines.empty() || !begins(lines[0], kind)) return 0;
  auto at = after_headers(lines);
  while (at < lines.size() && trim(lines[at]).find_first_not_of(kRadix64) == npos) ++at;
  return at < lines.size() && trim(lines[at]) == cat("-----END PGP ", kind, "-----") ? at + 1 : 0;
}

struct SignedBlock {
  Lines text;
  std::size_t length = 0;
};

std::optional<SignedBlock> signed_block(Lines lines) {
  if (!begins(lines[0], "SIGNED MESSAGE")) return std::nullopt;
  const auto gap = after_headers(lines);
  if (gap == lines.size() || !trim(lines[gap]).empty()) return std::nullopt;
  auto end = gap + 1;
  while (end < lines.size() && !lines[end].starts_with(kBegin)) ++end;
  const auto signature = armour_length(lines.subspan(end), "SIGNATURE");
  if (signature == 0) return std::nullopt;
  return SignedBlock{lines.subspan(gap + 1, end - gap - 1), end + signature};
}

bool has_words(Lines lines) {
  return std::ranges::any_of(lines, [](auto line) { return !trim(line).empty(); });
}

}  // namespace

Unarmoured remove_armour(std::string text) {
  if (text.find(kBegin) == npos) return {std::move(text)};
  Unarmoured out;
  const auto all = split(text, '\n');
  for (Lines lines = all; !lines.empty();) {
    std::size_t used = 1;
    if (const auto length = armour_length(lines, "MESSAGE"); length > 0) {
      out.encrypted = true;
      used = length;
    } else if (const auto block = signed_block(lines)) {
      used = block->length;
      out.partly = out.clear_signed || !trim(out.text).empty() || has_words(lines.subspan(used));
      out.clear_signed = true;
      if (out.partly) out.text += "[Start of signed text]\n";
      for (const auto line : block->text) {
        out.text.append(line.substr(line.starts_with("- ") ? 2 : 0)) += '\n';
      }
      if (out.partly) out.text += "[End of signed text]\n";
    } else {
      out.text.append(lines[0]) += '\n';
    }
    lines = lines.subspan(used);
  }
  return out;
}

}  // namespace postern::mime

#include "connectors/mime/reader/lists.hpp"

namespace postern::mime {
namespace {

constexpr std::size_t kLongestListField = 8000;
constexpr std::size_t kMostSignatures = 10;

// Without any white space, which may stand anywhere in these fields. A field that is very long or
// not ASCII gives an empty string.
Strings packed_values(const Header& header, std::string_view name) {
  Strings values;
  for (const auto& field : header.fields) {
    if (!iequals(field.name, name)) continue;
    auto& value = values.emplace_back(field.value.size() > kLongestListField ? "" : field.value);
    std::erase_if(value, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
    if (std::ranges::any_of(value, [](char c) { return c < '!' || c > '~'; })) value.clear();
  }
  return values;
}

// RFC 6376 section 3.2.
std::string tag_in(std::string_view signature, std::string_view name_and_sign) {
  for (const auto tag : split(signature, ';')) {
    if (tag.starts_with(name_and_sign)) return lower(tag.substr(name_and_sign.size()));
  }
  return {};
}

}  // namespace

bool is_bulk(const Header& header) {
  const auto precedence = lower(trim(header.find("Precedence").value_or("")));
  return precedence == "bulk" || precedence == "list" || precedence == "junk" ||
         std::ranges::any_of(header.fields,
                             [](const auto& field) { return istarts_with(field.name, "List-"); });
}

Unsubscribe unsubscribe_of(const Header& header) {
  const auto lists = packed_values(header, "List-Unsubscribe");
  // DKIM signs from the bottom up, so a second header could be anybody's.
  if (lists.size() != 1) return {};
  Unsubscribe found;
  for (const auto piece : split(lists.front(), '>')) {
    const auto start = piece.find('<');
    if (start != npos && start + 1 < piece.size()) found.uris.emplace_back(piece.substr(start + 1));
  }
  found.one_click =
      packed_values(header, "List-Unsubscribe-Post") == Strings{"List-Unsubscribe=One-Click"};
  for (const auto& signature : packed_values(header, "DKIM-Signature")) {
    const auto names = tag_in(signature, "h=");
    const auto covered = split(names, ':');
    if (found.signers.size() < kMostSignatures && contains(covered, "list-unsubscribe") &&
        contains(covered, "list-unsubscribe-post")) {
      found.signers.push_back(tag_in(signature, "d="));
    }
  }
  return found;
}

}  // namespace postern::mime

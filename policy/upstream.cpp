#include "policy/upstream.hpp"

#include <tuple>

namespace postern::policy {
namespace {

bool fits_pattern(std::string_view pattern, std::string_view name) {
  const auto parts = split(pattern, '*');
  if (parts.size() == 1) return name == pattern;
  if (!name.starts_with(parts.front())) return false;
  name.remove_prefix(parts.front().size());
  for (std::size_t i = 1; i + 1 < parts.size(); ++i) {
    const auto at = name.find(parts[i]);
    if (at == npos) return false;
    name.remove_prefix(at + parts[i].size());
  }
  return name.ends_with(parts.back());
}

// Of the link's tables that name the tool, one that allows wins, and then the most generous.
const UpstreamGrant* table_naming(const Link& link, std::string_view upstream,
                                  std::string_view tool) {
  const auto rank = [](const UpstreamGrant& table) {
    return std::tie(table.allow, table.per_day, table.tools);
  };
  const auto names_it = [&](const std::string& pattern) { return fits_pattern(pattern, tool); };
  const UpstreamGrant* best = nullptr;
  for (const auto& grant : link.grants) {
    for (const auto& table : grant->upstreams) {
      if (table.name == upstream && std::ranges::any_of(table.tools, names_it) &&
          (best == nullptr || rank(table) > rank(*best)))
        best = &table;
    }
  }
  return best;
}

}  // namespace

std::string plain_tool_name(std::string_view name, std::string_view keep) {
  std::string plain;
  for (const char c : name) {
    const bool fits = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                      c == '-' || contains(keep, c);
    plain += fits ? c : '_';
  }
  return plain;
}

Charged decide_tool(const Authority& authority, std::string_view upstream, std::string_view tool) {
  Charged charged;
  bool allowed = true;
  for (const auto& link : authority.links) {
    const auto* table = table_naming(link, upstream, tool);
    if (table == nullptr) break;
    allowed = allowed && table->allow;
    charged.budgets.push_back(
        {cat("upstream.per_day of ", upstream, ": ", join(table->tools, " ")), table->per_day});
  }
  if (authority.links.empty() || charged.budgets.size() < authority.links.size()) {
    return {deny(authority, "upstream.tools",
                 cat("This token's grant does not include ",
                     in_quotes(cat(upstream, kToolSeparator, tool)), "."))};
  }
  charged.decision =
      allowed
          ? Decision{Verdict::allow, "upstream.mode", "The owner allowed this tool."}
          : Decision{Verdict::hold, "upstream.mode", "It leaves only when its owner approves it."};
  return charged;
}

}  // namespace postern::policy

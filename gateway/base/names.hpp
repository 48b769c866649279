#pragma once

#include <string_view>

#include "policy/values/result.hpp"
#include "policy/values/text.hpp"

namespace postern {

// Names of users, accounts and tokens stand in grants, logs and mail headers, so they are plain.
inline void require_plain_name(std::string_view what, std::string_view name) {
  const bool plain = std::all_of(name.begin(), name.end(), [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("._-@+").find(c) != std::string_view::npos;
  });
  if (!plain || name.empty() || name.size() > 64 || name.front() == '-') {
    throw invalid(cat(in_quotes(name), " cannot name ", what,
                      ". Use up to 64 of the letters a to z, digits and . _ - @ +"));
  }
}

}  // namespace postern

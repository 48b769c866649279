// Refusals that blame one field of an operation's request. The command line calls the field
// `per_day` --per-day, and a form shows the plain words beside it.
#pragma once

#include "policy/values/result.hpp"
#include "policy/values/text.hpp"

namespace postern {

// `words` go on from the field's name: "must be a number."
inline Error bad_field(std::string_view field, std::string_view words) {
  std::string option(field);
  std::ranges::replace(option, '_', '-');
  return invalid(cat("--", option, ' ', words)).at(field, cat("It ", words));
}

// The value that was read from a field.
template <class T>
T field_value(std::string_view field, Result<T> read) {
  if (read) return std::move(read).value();
  throw invalid(cat("--", field, ": ", read.error().what())).at(field, read.error().plain());
}

// Does the work, and blames the field for any Error of it.
template <class Work>
auto blaming(std::string_view field, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.at(field);
  }
}

inline Error name_taken(const std::string& message) {
  return Error(Code::conflict, message).at("name", "That name is taken. Choose another.");
}

// Names of users, accounts and tokens stand in grants, logs and mail headers, so they are plain.
inline void require_plain_name(std::string_view what, std::string_view name) {
  const bool plain = std::ranges::all_of(name, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("._-@+").find(c) != std::string_view::npos;
  });
  if (!plain || name.empty() || name.size() > 64 || name.front() == '-') {
    throw invalid(cat(in_quotes(name), " cannot name ", what,
                      ". Use up to 64 of the letters a to z, digits and . _ - @ +"))
        .at("name");
  }
}

}  // namespace postern

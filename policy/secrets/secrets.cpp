// The text comes from strangers' mail.
#include "policy/secrets/secrets.hpp"

namespace postern::policy {

// Hides runs of six to eight digits in mail that speaks of a code, and links that carry a token.
Masked hide_secrets(std::string_view subject, std::string_view text) {
  Masked out;
  const bool coded = lower(cat(subject, text)).find("code") != std::string::npos;
  const auto mask = [&](std::string_view rest) {
    std::string masked;
    while (!rest.empty()) {
      const bool link = rest.starts_with("http");
      const auto end = link ? rest.find_first_of(" \r\n)>") : rest.find_first_not_of("0123456789");
      const auto value = rest.substr(0, std::max<std::size_t>(end, 1));
      const bool secret = link ? value.find("token") != value.npos
                               : coded && value.size() >= 6 && value.size() <= 8;
      masked += !secret ? value : link ? kHiddenLink : kHiddenCode;
      if (secret && !contains(out.hidden, value)) out.hidden.emplace_back(value);
      rest.remove_prefix(value.size());
    }
    return masked;
  };
  out.subject = mask(subject);
  out.text = mask(text);
  return out;
}

}  // namespace postern::policy

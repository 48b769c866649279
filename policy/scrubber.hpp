// Takes a credential out of what a server answers, in case the server repeats it.
#pragma once

#include <bitset>

#include "policy/values/json.hpp"
#include "policy/values/text.hpp"

namespace postern::policy {

// Finds the whole value, the part after a scheme such as "Bearer", and Basic's password: as they
// are, in base64 or hex, and with any characters escaped as in a URL, in JSON or in HTML.
class Scrubber {
 public:
  static constexpr std::string_view kMark = "[secret removed]";
  // Anything shorter would match ordinary text.
  static constexpr std::size_t kShortest = 6;

  explicit Scrubber(std::string_view secret);

  std::string scrub(std::string_view text) const;
  // Each string in it, keys too.
  void scrub_json(json::value& value) const;
  // For text that comes in pieces. Holds back only an end that could be the secret's start.
  std::string feed(std::string_view piece);
  std::string flush();

 private:
  void look_for(std::string_view value);
  // Takes off `text` what it could settle.
  std::string settle(std::string_view& text, bool more_follows) const;

  Strings needles_;  // The longest first.
  std::bitset<256> starts_;
  std::string held_;
};

}  // namespace postern::policy

#include "gateway/features/mail/mirror/store/names.hpp"

#include <charconv>

#include "gateway/base/crypto.hpp"

namespace postern::mirror {
namespace {

constexpr std::size_t kIdBytes = 12;
constexpr std::size_t kTagBytes = 8;

std::int64_t leading_number(std::string_view bytes) {
  std::uint64_t bits = 0;
  for (const char byte : bytes.substr(0, 8)) bits = bits << 8 | static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(bits);
}

}  // namespace

std::string_view header_block(std::string_view bytes) {
  for (std::size_t line = 0; line < bytes.size();) {
    const auto rest = bytes.substr(line);
    if (rest.starts_with('\n') || rest.starts_with("\r\n")) return bytes.substr(0, line);
    line += std::min(rest.find('\n'), rest.size()) + 1;
  }
  return bytes;
}

std::string Names::message_id(const connectors::Fetched& fetched) const {
  const auto hash =
      fetched.stable_id.empty()
          ? crypto::hmac(key_, {"header", header_block(fetched.bytes), cat(fetched.size)})
          : crypto::hmac(key_, {"provider", fetched.stable_id});
  return cat('m', hex(hash.substr(0, kIdBytes)));
}

Node Names::node(std::string_view message_id) const {
  return leading_number(crypto::hmac(key_, {"thread", message_id}));
}

std::string Names::tag(std::string_view text) const {
  return hex(crypto::hmac(key_, {"tag", text}).substr(0, kTagBytes));
}

std::string thread_id(Node root) {
  std::string bytes;
  for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(root >> shift);
  return cat('t', hex(bytes));
}

std::optional<Node> thread_root(std::string_view id) {
  if (id.empty()) return std::nullopt;
  std::uint64_t bits = 0;
  std::from_chars(id.data() + 1, id.data() + id.size(), bits, 16);
  const auto root = static_cast<Node>(bits);
  return thread_id(root) == id ? std::optional(root) : std::nullopt;
}

bool is_message_id(std::string_view text) {
  return text.size() == 1 + 2 * kIdBytes && text.front() == 'm' &&
         text.find_first_not_of("0123456789abcdef", 1) == std::string_view::npos;
}

}  // namespace postern::mirror

// Requests come from whoever can reach a listener, and a response may repeat their words.
#include "web/server/wire.hpp"

#include <array>
#include <charconv>
#include <cstdio>
#include <ctime>

#include "policy/values/text.hpp"

namespace postern::web {
namespace {

std::string_view reason_phrase(int status) {
  static constexpr std::pair<int, std::string_view> kPhrases[] = {
      {200, "OK"},
      {202, "Accepted"},
      {204, "No Content"},
      {303, "See Other"},
      {400, "Bad Request"},
      {401, "Unauthorized"},
      {403, "Forbidden"},
      {404, "Not Found"},
      {405, "Method Not Allowed"},
      {409, "Conflict"},
      {413, "Content Too Large"},
      {415, "Unsupported Media Type"},
      {421, "Misdirected Request"},
      {429, "Too Many Requests"},
      {431, "Request Header Fields Too Large"},
      {500, "Internal Server Error"},
      {502, "Bad Gateway"},
      {503, "Service Unavailable"}};
  for (const auto& [code, phrase] : kPhrases) {
    if (code == status) return phrase;
  }
  return "";  // RFC 9112 section 4: the phrase is optional.
}

// RFC 9110 section 5.6.7. The names are written out, since strftime() follows the locale.
void append_date(std::string& out) {
  static constexpr std::array kDays{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
  static constexpr std::array kMonths{"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                      "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  static_cast<void>(::gmtime_r(&now, &utc));
  std::array<char, 96> text{};
  const int length = std::snprintf(text.data(), text.size(), "%s, %02d %s %d %02d:%02d:%02d GMT",
                                   kDays[utc.tm_wday], utc.tm_mday, kMonths[utc.tm_mon],
                                   utc.tm_year + 1900, utc.tm_hour, utc.tm_min, utc.tm_sec);
  out.append(text.data(), static_cast<std::size_t>(length));
}

bool is_control(unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; }

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' ||
         c == '_';
}

}  // namespace

std::optional<std::string> find_flaw(const Request& head, bool http_1_0, bool chunked) {
  // A proxy in front might believe the other one.
  for (const char* name :
       {"Host", "Authorization", "Origin", "Content-Length", "Transfer-Encoding"}) {
    const auto named = [name](const auto& field) { return iequals(field.first, name); };
    if (std::ranges::count_if(head.headers, named) > 1) {
      return std::string("The request has more than one ") + name + " header. Send only one.";
    }
  }
  if (!head.path.starts_with('/')) return "The request's target must be a path that starts with /.";
  // RFC 9112 section 3.2.
  if (!http_1_0 && !head.header("Host")) return "The request has no Host header. Add one.";
  // RFC 9112 sections 6.1 and 6.3.
  const auto coding = head.header("Transfer-Encoding");
  if (coding && (http_1_0 || !chunked || !iequals(*coding, "chunked"))) {
    return "This Transfer-Encoding is not supported. Send the body with a Content-Length.";
  }
  return std::nullopt;
}

bool is_sendable(const Response& response) {
  const auto sound = [](const auto& field) {
    const auto& [name, value] = field;
    return !name.empty() && std::ranges::all_of(name, is_name_character) &&
           std::ranges::none_of(value, is_control);
  };
  return response.status >= 200 && response.status <= 599 &&
         std::ranges::all_of(response.headers, sound);
}

// RFC 9110 section 6.4.1.
bool Framing::has_content(const Response& response) const {
  return !head_only && response.status != 204 && response.status != 304;
}

std::string frame_response(Response& response, const Framing& framing) {
  std::string head;
  head.reserve(512);
  head.append("HTTP/1.1 ").append(std::to_string(response.status)).append(" ");
  head.append(reason_phrase(response.status)).append("\r\nDate: ");
  append_date(head);
  head.append("\r\n");
  for (const auto& [name, value] : response.headers) {
    const bool ours = iequals(name, "Content-Length") || iequals(name, "Transfer-Encoding") ||
                      iequals(name, "Connection") || iequals(name, "Date");
    if (!ours) head.append(name).append(": ").append(value).append("\r\n");
  }
  if (response.streamed) {
    if (!framing.http_1_0) head.append("Transfer-Encoding: chunked\r\n");
  } else if (Framing().has_content(response)) {
    // RFC 9110 section 8.6: the answer to HEAD has the length too.
    head.append("Content-Length: ").append(std::to_string(response.body.size())).append("\r\n");
  }
  if (!framing.has_content(response)) response.body.clear();
  if (!framing.keep_alive) {
    head.append("Connection: close\r\n");
  } else if (framing.http_1_0) {
    head.append("Connection: keep-alive\r\n");
  }
  head.append("\r\n");
  return head;
}

// RFC 9112 section 7.1.
std::string frame_piece(std::string piece, bool last, const Framing& framing) {
  if (framing.http_1_0) return piece;
  if (!piece.empty()) {
    std::array<char, 16> digits{};
    char* const end = std::to_chars(digits.begin(), digits.end(), piece.size(), 16).ptr;
    piece.insert(0, std::string(digits.data(), end) + "\r\n").append("\r\n");
  }
  if (last) piece.append("0\r\n\r\n");
  return piece;
}

}  // namespace postern::web

// Headers come from strangers. Their values are decoded here, from the raw bytes, because GMime
// 3.2.13 loses the text that follows a padded base64 word.
#include "connectors/mime/reader/syntax/header.hpp"

#include <charconv>
#include <map>

#include "connectors/mime/reader/text/charset.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mime {
namespace {

bool is_field_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) { return c > ' ' && c <= '~'; });
}

// Decodes `mark` followed by two hexadecimal digits.
std::string unescape(std::string_view text, char mark) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned value = 0;
    const auto* digits = text.data() + i + 1;
    if (text[i] == mark && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, value, 16).ptr == digits + 2) {
      out += static_cast<char>(value);
      i += 2;
    } else {
      out += text[i];
    }
  }
  return out;
}

struct EncodedWord {
  std::string_view charset;
  std::string bytes;
  std::size_t length = 0;
};

// The encoded word at the start of the text. Senders leave spaces in it and pad it wrongly.
std::optional<EncodedWord> encoded_word(std::string_view text) {
  const auto mark = text.substr(0, 64).find('?', 2);
  if (mark == npos || mark + 2 >= text.size() || text[mark + 2] != '?') return std::nullopt;
  const auto end = text.find('?', mark + 3);
  const auto close = end == npos ? npos : text.substr(0, end + 256).find("?=", end);
  if (close == npos) return std::nullopt;
  // RFC 2231 section 5 adds a language after a star.
  const auto charset = text.substr(2, std::min(mark, text.substr(0, mark).find('*')) - 2);
  std::string payload(text.substr(mark + 3, close - mark - 3));
  const auto encoding = text.substr(mark + 1, 1);
  if (iequals(encoding, "q")) {
    std::ranges::replace(payload, '_', ' ');
    return EncodedWord{charset, unescape(payload, '='), close + 2};
  }
  auto bytes = from_base64(payload);
  if (!iequals(encoding, "b") || !bytes) return std::nullopt;
  return EncodedWord{charset, std::move(*bytes), close + 2};
}

std::string decode_raw(std::string_view bytes, std::string_view charset) {
  return to_utf8(bytes, is_utf8(bytes) ? "" : charset);
}

// Takes a parameter's value, and the semicolon after it, off the text.
std::string take_value(std::string_view& text) {
  text = trim(text);
  std::string value;
  std::size_t at = 0;
  if (text.starts_with('"')) {
    for (at = 1; at < text.size() && text[at] != '"'; ++at) {
      // A backslash before anything else is part of a Windows path.
      const auto next = text.substr(at + 1, 1);
      if (text[at] == '\\' && (next == "\"" || next == "\\")) ++at;
      value += text[at];
    }
  }
  const auto end = std::min(text.find(';', at), text.size());
  if (at == 0) value = trim(text.substr(0, end));
  text.remove_prefix(std::min(end + 1, text.size()));
  return value;
}

struct Piece {
  std::string value;
  bool escaped = false;
};

// RFC 2231 section 4.1. A character may be split between pieces.
std::string join_pieces(const std::map<std::int64_t, Piece>& pieces, std::string_view charset) {
  std::string bytes;
  std::optional<std::string_view> label;
  for (const auto& [number, piece] : pieces) {
    std::string_view value = piece.value;
    if (piece.escaped && !label) {
      const auto fields = split(value, '\'');
      label = fields.size() >= 3 ? fields[0] : "";
      if (fields.size() >= 3) value.remove_prefix(fields[0].size() + fields[1].size() + 2);
    }
    bytes += piece.escaped ? unescape(value, '%') : std::string(value);
  }
  return label ? to_utf8(bytes, *label) : decode_words(bytes, charset);
}

}  // namespace

std::optional<std::string> Header::find(std::string_view name) const {
  for (const auto& field : fields) {
    if (iequals(field.name, name)) return unfold(field.value);
  }
  return std::nullopt;
}

Header split_header(std::string_view message) {
  if (message.starts_with("\xEF\xBB\xBF")) message.remove_prefix(3);
  Header header{.body = message};
  auto rest = message;
  while (!rest.empty()) {
    if (rest.starts_with('\n') || rest.starts_with("\r\n")) {
      header.body = rest.substr(rest.find('\n') + 1);
      break;
    }
    auto end = rest.find('\n');
    while (end != npos && end + 1 < rest.size() &&
           (rest[end + 1] == ' ' || rest[end + 1] == '\t')) {
      end = rest.find('\n', end + 1);
    }
    const auto line = rest.substr(0, end);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const auto colon = line.find(':');
    const auto name = trim(line.substr(0, colon));
    if (colon != npos && is_field_name(name) && name.data() == line.data()) {
      header.fields.push_back({name, line.substr(colon + 1)});
      // If no empty line comes, the body is what follows the last field.
      header.body = rest;
    } else if (header.fields.empty() && !line.starts_with("From ") && !line.starts_with(">From ")) {
      break;
    }
  }
  return header;
}

std::string unfold(std::string_view value) {
  std::string out(trim(value));
  std::erase_if(out, [](char c) { return c == '\r' || c == '\n'; });
  return out;
}

std::string decode_words(std::string_view value, std::string_view charset) {
  std::string out;
  // Neighbours in one charset are converted together: senders split characters between them.
  EncodedWord run;
  bool after_word = false;
  const auto end_run = [&] {
    if (!run.bytes.empty()) out += to_utf8(std::exchange(run.bytes, ""), run.charset);
  };
  for (auto at = value.find("=?"); at != npos; at = value.find("=?", at)) {
    const auto word = encoded_word(value.substr(at));
    if (!word) {
      ++at;
      continue;
    }
    // RFC 2047 section 6.2: the space between two encoded words is not text.
    const auto gap = value.substr(0, at);
    const bool adjacent = after_word && trim(gap).empty();
    if (!adjacent || !iequals(word->charset, run.charset) || iequals(run.charset, "utf-16")) {
      end_run();
    }
    if (!adjacent) out += decode_raw(gap, charset);
    run.charset = word->charset;
    run.bytes += word->bytes;
    after_word = true;
    value.remove_prefix(at + word->length);
    at = 0;
  }
  end_run();
  return out + decode_raw(value, charset);
}

// RFC 2045 section 5.2: a missing or malformed type is the default.
std::string media_type(std::string_view content_type, std::string_view default_type) {
  auto type = lower(content_type.substr(0, content_type.find_first_of(";(")));
  std::erase(type, '"');
  type = trim(type);
  type.resize(std::min(type.find_first_of(" \t"), type.size()));
  const bool printable = std::ranges::all_of(type, [](char c) { return c > ' ' && c <= '~'; });
  const auto halves = split(type, '/');
  const bool good = printable && type.size() <= 255 && halves.size() == 2 && !halves[0].empty() &&
                    !halves[1].empty();
  return good ? type : std::string(default_type);
}

std::string parameter(std::string_view value, std::string_view name, std::string_view charset) {
  std::optional<std::string> plain;
  std::map<std::int64_t, Piece> pieces;
  for (auto equals = value.find('='); equals != npos; equals = value.find('=')) {
    auto key = trim(value.substr(0, equals));
    key.remove_prefix(key.find_last_of("; \t") + 1);
    value.remove_prefix(equals + 1);
    auto text = take_value(value);
    if (!istarts_with(key, name)) continue;
    key.remove_prefix(name.size());
    if (key.empty() && !plain) {
      plain = std::move(text);
    } else if (key.starts_with('*')) {
      const auto number = parse_integer(split(key, '*')[1]).value_or(0);
      pieces.try_emplace(number, Piece{std::move(text), key.ends_with('*')});
    }
  }
  // RFC 2047 section 5 forbids encoded words here, but Outlook and Gmail write them.
  return pieces.empty() ? decode_words(plain.value_or(""), charset) : join_pieces(pieces, charset);
}

Strings message_ids(std::string_view value) {
  Strings ids;
  const auto add = [&ids](std::string_view inner) {
    auto id = cat('<', repair_utf8(inner), '>');
    std::erase_if(id, [](unsigned char c) { return c <= ' ' || c == 0x7F; });
    if (id.size() > 2 && id.size() <= 1000 && reveal_invisible(id) == id) ids.push_back(id);
  };
  // Some senders leave the brackets out.
  if (!contains(value, '<')) {
    for (const auto word : split(value, ' ')) {
      if (!contains(word, '>') && (contains(word, '@') || word.size() == value.size())) add(word);
    }
  }
  for (auto close = value.find('>'); close != npos; close = value.find('>')) {
    const auto open = value.rfind('<', close);
    if (open != npos) add(value.substr(open + 1, close - open - 1));
    value.remove_prefix(close + 1);
  }
  return ids;
}

}  // namespace postern::mime

// Address lists (RFC 5322 section 3.4) as strangers write them. The list is cut up before any name
// is decoded, so that neither a name nor a comment can ever become an address.
#include <utility>

#include "connectors/mime/reader/syntax/header.hpp"

namespace postern::mime {
namespace {

struct Token {
  enum Kind { word, quoted, comment, angle, separator, colon } kind;
  std::string_view text;  // With its quotes or brackets.
  bool spaced = false;    // White space stands before it.

  std::string_view inner() const { return text.substr(1, text.size() - 2); }
};

// The length of the quoted string or comment at the start of the text, or npos if it never ends.
std::size_t enclosed_length(std::string_view text) {
  const bool comment = text[0] == '(';
  std::size_t depth = 1;
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (comment && text[i] == '(') {
      ++depth;
    } else if (text[i] == (comment ? ')' : '"') && --depth == 0) {
      return i + 1;
    }
  }
  return npos;
}

// The same for an address in angle brackets. An unclosed one ends at the next comma.
std::size_t angle_length(std::string_view text) {
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '>') return i + 1;
    if (text[i] == ',' && text[1] != '@') return i;
    if (text[i] != '"' && text[i] != '(') continue;
    if (const auto length = enclosed_length(text.substr(i)); length != npos) i += length - 1;
  }
  return text.size();
}

Token first_token(std::string_view text) {
  const char c = text[0];
  if (c == ',' || c == ';') return {Token::separator, text.substr(0, 1)};
  if (c == ':') return {Token::colon, text.substr(0, 1)};
  if (c == '<') return {Token::angle, text.substr(0, angle_length(text))};
  if (c == '"' || c == '(') {
    const auto length = enclosed_length(text);
    if (length != npos) return {c == '"' ? Token::quoted : Token::comment, text.substr(0, length)};
  }
  auto end = text.find_first_of(" \t,;:<\"(", 1);
  // Senders leave punctuation in encoded words, and a domain literal has colons.
  const auto blank = text.substr(0, std::min<std::size_t>(text.size(), 1000));
  const auto run = blank.substr(0, blank.find_first_of(" \t<@"));
  if (text.starts_with("=?") && run.ends_with("?=")) end = run.size();
  if (text.substr(0, end).find("@[") != npos && contains(blank, ']')) end = blank.find(']') + 1;
  return {Token::word, text.substr(0, end)};
}

std::string unescaped(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\' && i + 1 < text.size()) ++i;
    out += text[i];
  }
  return out;
}

std::string_view angle_address(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("< \t"), text.size()));
  if (text.ends_with('>')) text.remove_suffix(1);
  // RFC 5322 section 4.4: an obsolete route is ignored.
  if (text.starts_with('@') || istarts_with(text, "mailto:"))
    text.remove_prefix(text.find(':') + 1);
  return trim(text);
}

class ListReader {
 public:
  explicit ListReader(std::string_view charset) : charset_(charset) {}

  std::vector<Contact> read(std::string_view text) {
    while (!(text = skip_space(text)).empty()) {
      auto token = first_token(text);
      token.spaced = spaced_;
      text.remove_prefix(token.text.size());
      take(token);
    }
    end_member();
    return std::move(contacts_);
  }

 private:
  std::string_view skip_space(std::string_view text) {
    const auto length = std::min(text.find_first_not_of(" \t"), text.size());
    spaced_ = length > 0;
    return text.substr(length);
  }

  void take(const Token& token) {
    if (token.kind == Token::angle) {
      contacts_.push_back({name(), std::string(angle_address(token.text))});
      start_member();
      closed_ = true;
    } else if (token.kind == Token::colon && !has_address_) {
      start_member();  // What came before is the name of a group.
    } else if (token.text == "," && !has_address_ && !closed_ && !pending_.empty()) {
      pending_.push_back(token);  // Perhaps a name that lacks its quotes: Lund, Ada <…>.
    } else if (token.kind == Token::separator) {
      end_member();
    } else if (!closed_ || (token.kind != Token::comment && token.text != ">")) {
      pending_.push_back(token);
      has_address_ = has_address_ || (token.kind == Token::word && contains(token.text, '@'));
    }
  }

  std::string name() const {
    std::string out;
    for (const auto& token : pending_) {
      if (token.spaced && !out.empty()) out += ' ';
      out += token.kind == Token::quoted ? unescaped(token.inner()) : std::string(token.text);
    }
    return decode_words(out, charset_);
  }

  // Ends a member without angle brackets: addresses, and words or a comment that name them.
  void end_member() {
    std::string words;
    std::string comment;
    const auto before = contacts_.size();
    const auto end_words = [&] {
      if (!words.empty() && !closed_) contacts_.push_back(bare(words));
      words.clear();
    };
    for (std::size_t i = 0; i < pending_.size();) {
      const auto& token = pending_[i];
      if (token.kind == Token::comment || token.kind == Token::separator) {
        if (token.kind == Token::comment) comment = unescaped(token.inner());
        if (token.kind == Token::separator) end_words();
        ++i;
      } else if (auto [run, is_address] = take_run(i); is_address) {
        contacts_.push_back({decode_words(std::exchange(words, ""), charset_), std::move(run)});
      } else {
        words += cat(words.empty() ? "" : " ", run);
      }
    }
    if (!has_address_) end_words();
    if (contacts_.size() > before && contacts_.back().name.empty()) {
      contacts_.back().name = decode_words(comment, charset_);
    }
    start_member();
  }

  // The tokens from `i` on that belong together, and whether they hold an @ outside quotes.
  std::pair<std::string, bool> take_run(std::size_t& i) const {
    std::string run;
    bool is_address = false;
    for (; i < pending_.size() && pending_[i].kind != Token::separator; ++i) {
      const auto& token = pending_[i];
      const bool joined = run.ends_with('@') || token.text.starts_with('@');
      if (token.kind == Token::comment || (!run.empty() && token.spaced && !joined)) break;
      run += token.text;
      is_address = is_address || (token.kind == Token::word && contains(token.text, '@'));
    }
    return {run, is_address};
  }

  // Words without any address: a local user such as root, or only a name.
  Contact bare(std::string_view words) const {
    if (words.find_first_of(" \"=") == npos) return {"", std::string(words)};
    if (words.size() > 1 && words.front() == '"' && words.back() == '"') {
      words = words.substr(1, words.size() - 2);
    }
    return {decode_words(words, charset_), ""};
  }

  void start_member() {
    pending_.clear();
    has_address_ = closed_ = false;
  }

  std::string_view charset_;
  std::vector<Contact> contacts_;
  std::vector<Token> pending_;
  bool spaced_ = false;
  bool has_address_ = false;  // Among the pending tokens.
  bool closed_ = false;       // They follow an address in angle brackets.
};

}  // namespace

std::vector<Contact> parse_addresses(std::string_view value, std::string_view charset) {
  auto contacts = ListReader(charset).read(value);
  std::erase(contacts, Contact{});
  return contacts;
}

}  // namespace postern::mime

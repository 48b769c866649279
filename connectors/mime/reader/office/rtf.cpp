// RTF from strangers. Outlook wraps a mail's HTML in it ([MS-OXRTFEX]), and only that HTML tells
// which words of the plain body a person would not see.
#include "connectors/mime/reader/office/rtf.hpp"

#include <charconv>

#include "connectors/mime/reader/office/package.hpp"
#include "connectors/mime/reader/office/transcript.hpp"
#include "connectors/mime/reader/text/charset.hpp"
#include "connectors/mime/wire/bytes.hpp"

namespace postern::mime::office {
namespace {

// [MS-OXRTFCP] section 2.1.2.1.
constexpr std::string_view kFirstDictionary =
    R"({\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript )"
    R"(\fdecor MS Sans SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0)"
    "\r\n"
    R"(\par \pard\plain\f0\fs20\b\i\u\tab\tx)";
static_assert(kFirstDictionary.size() == 207);

// Section 2.2.3. The dictionary is the last 4,096 bytes of the output.
std::optional<std::string> decompressed(std::string_view bytes) {
  constexpr std::size_t kWindow = 4096;
  ByteReader in(bytes);
  in.take(8);
  const auto method = in.take(4);
  in.take(4);
  if (method == "MELA") return std::string(in.rest());
  if (method != "LZFu") return std::nullopt;
  std::string out(kFirstDictionary);
  while (in.more()) {
    if (out.size() > kMostUnpacked)
      throw beyond_limit(cat("it unpacks to more than ", kMostUnpacked >> 20, " MiB"));
    const auto flags = little_endian(in.take(1));
    for (int bit = 0; bit < 8; ++bit) {
      if ((flags >> bit & 1) == 0) {
        out += in.take(1);
        continue;
      }
      const auto high = little_endian(in.take(1)), low = little_endian(in.take(1));
      const auto back = (out.size() - (high << 4 | low >> 4)) % kWindow;
      if (!in.good() || back > out.size()) return std::nullopt;
      if (back == 0) return out.substr(kFirstDictionary.size());
      for (auto left = (low & 0xF) + 2; left > 0; --left) out += out[out.size() - back];
    }
  }
  return std::nullopt;
}

int code_page_of_font(int charset) {
  static const std::map<int, int> pages = {
      {128, 932},  {129, 949},  {134, 936},  {136, 950},  {161, 1253}, {162, 1254}, {163, 1258},
      {177, 1255}, {178, 1256}, {186, 1257}, {204, 1251}, {222, 874},  {238, 1250}};
  return pages.contains(charset) ? pages.at(charset) : 0;
}

class RtfReader {
 public:
  RtfReader(std::string_view rtf, Notes& notes) : rest_(rtf), notes_(notes) {}

  RichText read() {
    constexpr std::size_t kDeepestGroup = 1000;
    std::vector<Group> outer;
    while (!rest_.empty()) {
      const char c = take();
      if (c == '{') {
        if (outer.size() == kDeepestGroup) throw beyond_limit("its body is nested too deep");
        outer.push_back(group_);
      } else if (c == '}' && !outer.empty()) {
        group_ = outer.back();
        outer.pop_back();
      } else if (c == '\\') {
        control();
      } else if (c != '\r' && c != '\n' && c != '\0') {
        put_byte(c);
      }
    }
    flush();
    return std::move(out_);
  }

 private:
  struct Group {
    bool skipped = false;   // It is no part of the text.
    bool rtf_only = false;  // It is no part of the HTML.
    bool hidden = false, tiny = false;
    int font = 0;
    int stand_ins = 1;  // How many bytes follow a \u for readers that do not know it.
  };

  char take() {
    const char c = rest_.empty() ? '\0' : rest_.front();
    rest_.remove_prefix(rest_.empty() ? 0 : 1);
    return c;
  }

  void flush() {
    out_.content += to_utf8(pending_, pending_charset_);
    pending_.clear();
  }

  void put(std::string_view bytes, const std::string& charset) {
    if (group_.skipped || group_.rtf_only) return;
    if (!out_.is_html && (group_.hidden || group_.tiny)) return notes_.add(kHiddenText);
    if (charset != pending_charset_) flush();
    pending_charset_ = charset;
    pending_ += bytes;
  }

  void put_byte(char c) {
    if (to_skip_ > 0) {
      --to_skip_;
      return;
    }
    const auto own = font_charsets_.find(group_.font);
    put({&c, 1}, own == font_charsets_.end() ? charset_ : own->second);
  }

  void control() {
    const auto word = rest_.substr(
        0, rest_.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"));
    if (word.empty()) return symbol(take());
    int number = 1;
    const auto* end =
        std::from_chars(word.data() + word.size(), rest_.data() + rest_.size(), number).ptr;
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    if (rest_.starts_with(' ')) take();
    apply(word, number);
  }

  void symbol(char c) {
    if (c == '\'') {
      const auto digits = rest_.substr(0, 2);
      unsigned char byte = '?';
      std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16);
      rest_.remove_prefix(digits.size());
      put_byte(static_cast<char>(byte));
    } else if (c == '*') {
      const bool is_tag = out_.is_html && rest_.starts_with("\\htmltag");
      if (is_tag) group_.rtf_only = false;
      group_.skipped = group_.skipped || !is_tag;
    } else if (c != '-') {
      put_byte(c == '~' ? ' ' : c == '_' ? '-' : c);
    }
  }

  void apply(std::string_view word, int number) {
    static const std::map<std::string_view, std::string_view> characters = {
        {"par", "\n"},      {"line", "\n"},     {"row", "\n"},   {"tab", "\t"},
        {"cell", " | "},    {"lquote", "‘"},    {"rquote", "’"}, {"bullet", "•"},
        {"ldblquote", "“"}, {"rdblquote", "”"}, {"endash", "–"}, {"emdash", "—"}};
    if (characters.contains(word)) put(characters.at(word), "utf-8");
    if (is_any(word, {"fonttbl", "colortbl", "stylesheet", "info", "pict", "object"}))
      group_.skipped = true;
    if (word == "fromhtml") out_.is_html = true;
    if (word == "htmlrtf") group_.rtf_only = out_.is_html && number != 0;
    if (word == "ansicpg") charset_ = charset_of(number);
    if (word == "f") group_.font = number;
    if (word == "fcharset" && code_page_of_font(number) != 0)
      font_charsets_[group_.font] = charset_of(code_page_of_font(number));
    if (word == "v") group_.hidden = number != 0;
    if (word == "fs") group_.tiny = number < 5;
    if (word == "plain") group_.hidden = group_.tiny = false;
    if (word == "bin")
      rest_.remove_prefix(std::min(static_cast<std::size_t>(number), rest_.size()));
    if (word == "uc") group_.stand_ins = number;
    if (word == "u") {
      put(std::string{static_cast<char>(number), static_cast<char>(number >> 8)}, "utf-16le");
      to_skip_ = group_.stand_ins;
    }
  }

  std::string_view rest_;
  Notes& notes_;
  RichText out_;
  Group group_;
  int to_skip_ = 0;
  std::string charset_ = "cp1252";
  std::map<int, std::string> font_charsets_;
  // Bytes wait here, since a character may have several.
  std::string pending_, pending_charset_;
};

}  // namespace

std::optional<RichText> read_rich_text(std::string_view compressed, Notes& notes) {
  const auto rtf = decompressed(compressed);
  if (!rtf) return std::nullopt;
  return RtfReader(*rtf, notes).read();
}

std::string charset_of(std::int64_t code_page) {
  if (code_page == 65001) return "utf-8";
  if (code_page == 20866) return "koi8-r";
  if (code_page == 54936) return "gb18030";
  if (code_page > 28590 && code_page <= 28605) return cat("iso-8859-", code_page - 28590);
  return cat("cp", code_page);
}

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (auto i = bytes.size(); i-- > 0;) value = value << 8 | static_cast<unsigned char>(bytes[i]);
  return value;
}

}  // namespace postern::mime::office

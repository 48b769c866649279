// Labels and bytes come from strangers. A label stands for its largest common superset, much as in
// the WHATWG Encoding Standard, because that is what senders write under it.
#include "connectors/mime/reader/text/charset.hpp"

#include <iconv.h>
#include <uchardet.h>

#include <array>
#include <cerrno>
#include <map>
#include <memory>

#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mime {
namespace {

constexpr char kEscape = 0x1B;

enum class Kind {
  western,  // Often a default that says nothing about the bytes.
  eight_bit,
  shifting,  // ASCII bytes may stand for other characters.
};

struct Charset {
  const char* name;         // iconv's.
  std::string_view labels;  // In lower case, with letters and digits only.
  Kind kind = Kind::eight_bit;
};

constexpr auto kCharsets = std::to_array<Charset>({
    {"CP1252", "iso88591 latin1 l1 windows1252 cp1252 xcp1252 88591", Kind::western},
    {"ISO-8859-15", "iso885915 latin9 l9", Kind::western},
    {"ISO-8859-2", "iso88592 latin2 l2"},
    {"ISO-8859-3", "iso88593 latin3"},
    {"ISO-8859-4", "iso88594 latin4"},
    {"ISO-8859-5", "iso88595 cyrillic"},
    {"ISO-8859-6", "iso88596 iso88596i arabic asmo708"},
    {"ISO-8859-7", "iso88597 greek"},
    {"ISO-8859-10", "iso885910 latin6"},
    {"ISO-8859-13", "iso885913 latin7"},
    {"ISO-8859-14", "iso885914 latin8"},
    {"ISO-8859-16", "iso885916 latin10"},
    {"CP1250", "windows1250 cp1250 xcp1250"},
    {"CP1251", "windows1251 cp1251 xcp1251 win1251"},
    {"CP1253", "windows1253 cp1253"},
    {"CP1254", "windows1254 cp1254 iso88599 latin5"},
    {"CP1255", "windows1255 cp1255 iso88598 iso88598i hebrew"},
    {"CP1256", "windows1256 cp1256"},
    {"CP1257", "windows1257 cp1257"},
    {"CP1258", "windows1258 cp1258"},
    {"IBM874", "windows874 cp874 tis620 iso885911"},
    {"KOI8-R", "koi8r koi8"},
    {"KOI8-U", "koi8u koi8ru"},
    {"IBM437", "ibm437 cp437"},
    {"IBM850", "ibm850 cp850"},
    {"IBM852", "ibm852 cp852"},
    {"IBM855", "ibm855 cp855"},
    {"IBM866", "ibm866 cp866"},
    {"MACINTOSH", "macintosh macroman xmacroman mac"},
    {"MAC-CYRILLIC", "xmaccyrillic maccyrillic"},
    {"MAC-CENTRALEUROPE", "xmacce maccentraleurope"},
    {"VISCII", "viscii"},
    {"EUC-TW", "euctw"},
    {"GB18030", "gb2312 gb231280 gbk xgbk gb18030 cp936 ms936 windows936 euccn csgb2312"},
    {"BIG5", "big5 xxbig5 cnbig5 csbig5 cp950"},
    {"BIG5-HKSCS", "big5hkscs"},
    {"CP932", "shiftjis sjis xsjis windows31j cp932 ms932 mskanji"},
    {"EUC-JP-MS", "eucjp xeucjp cp51932"},
    {"UHC", "euckr ksc56011987 ksc56011989 ksc5601 cp949 windows949 uhc korean"},
    {"ISO-2022-KR", "iso2022kr", Kind::shifting},
    {"ISO-2022-JP-2", "iso2022jp iso2022jp1 iso2022jp2 csiso2022jp cp50220 cp50221",
     Kind::shifting},
    {"UTF-7", "utf7 unicode11utf7", Kind::shifting},
    {"UTF-16LE", "utf16 utf16le unicode ucs2", Kind::shifting},
    {"UTF-16BE", "utf16be unicodefffe", Kind::shifting},
});

struct Converter {
  iconv_t handle;
  Kind kind;
};

std::map<std::string_view, Converter>& converters() {
  static std::map<std::string_view, Converter> by_label;
  return by_label;
}

const Converter* find_converter(std::string_view label) {
  const auto found = converters().find(label);
  return found == converters().end() ? nullptr : &found->second;
}

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

std::string plain_label(std::string_view label) {
  auto out = lower(label);
  std::erase_if(out, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  return out;
}

std::string convert(std::string_view bytes, const Converter* converter) {
  if (converter == nullptr) return repair_utf8(bytes);
  std::string out;
  std::array<char, 4096> piece;
  auto* in = const_cast<char*>(bytes.data());
  auto left = bytes.size();
  iconv(converter->handle, nullptr, nullptr, nullptr, nullptr);
  for (bool flushed = false; !flushed;) {
    auto* end = piece.data();
    auto room = piece.size();
    // Some converters hold a letter back in case an accent follows.
    flushed = left == 0;
    const auto result = iconv(converter->handle, flushed ? nullptr : &in, &left, &end, &room);
    const bool bad_byte = result == static_cast<std::size_t>(-1) && errno != E2BIG && left > 0;
    out.append(piece.data(), end);
    if (bad_byte) {
      append_character(out, kReplacementCharacter);
      ++in;
      --left;
    }
  }
  return repair_utf8(out);
}

// ISO-2022-JP as Windows writes it, with circled digits and half-width kana, in Shift_JIS.
std::string jis_to_shift_jis(std::string_view bytes) {
  std::string out;
  char set = 'B';
  bool pairs = false;
  while (!bytes.empty()) {
    const int first = static_cast<unsigned char>(bytes[0]);
    std::size_t used = 1;
    if (first == kEscape && bytes.size() >= 3) {
      pairs = bytes[1] == '$';
      set = bytes[2];
      used = 3;
    } else if (pairs && first > ' ' && bytes.size() >= 2) {
      const int second = static_cast<unsigned char>(bytes[1]);
      out += static_cast<char>((first + 1) / 2 + (first < 0x5F ? 0x70 : 0xB0));
      out += static_cast<char>(second + (first % 2 == 0 ? 0x7E : second < 0x60 ? 0x1F : 0x20));
      used = 2;
    } else {
      out += static_cast<char>(set == 'I' && first > ' ' ? first | 0x80 : first);
    }
    bytes.remove_prefix(used);
  }
  return out;
}

// Keeps what is valid UTF-8, and reads the rest as Windows-1252.
std::string from_mixed(std::string_view bytes) {
  std::string out;
  while (!bytes.empty()) {
    const auto before = bytes;
    const bool bad = take_character(bytes) == kReplacementCharacter;
    const auto taken = before.substr(0, before.size() - bytes.size());
    if (bad && taken.size() == 1) {
      out += convert(taken, find_converter("cp1252"));
    } else {
      out += taken;
    }
  }
  return out;
}

std::string decode(std::string_view bytes, const std::string& label) {
  const auto* converter = find_converter(label);
  const auto high = bytes.size() - std::ranges::count_if(bytes, is_ascii);
  const bool japanese = label.starts_with("iso2022jp") || label.starts_with("cp5022");
  if (japanese && high == 0 && bytes.find("\x1B$(") == std::string_view::npos) {
    return convert(jis_to_shift_jis(bytes), find_converter("cp932"));
  }
  // Text in another charset is hardly ever valid UTF-8 by chance, unless it is very short.
  if (high >= 12 && is_utf8(bytes) && !contains(bytes, '\0')) return std::string(bytes);
  if (converter != nullptr && converter->kind == Kind::shifting) return convert(bytes, converter);
  const bool vague = converter != nullptr && converter->kind == Kind::western;
  if (high == 0 || (vague && is_utf8(bytes))) return std::string(bytes);
  return convert(bytes, converter);
}

// The detector is slow, so it gets a sample from around where plain ASCII ends.
std::string detected_label(std::string_view bytes) {
  constexpr std::size_t kSample = std::size_t{16} << 10;
  const auto* odd =
      std::ranges::find_if(bytes, [](char c) { return !is_ascii(c) || c == kEscape; });
  const auto at = static_cast<std::size_t>(odd - bytes.begin());
  const auto sample = bytes.substr(at - std::min(at, kSample / 4), kSample);
  const std::unique_ptr<uchardet, decltype(&uchardet_delete)> detector(uchardet_new(),
                                                                       &uchardet_delete);
  uchardet_handle_data(detector.get(), sample.data(), sample.size());
  uchardet_data_end(detector.get());
  return plain_label(uchardet_get_charset(detector.get()));
}

}  // namespace

void load_charsets() {
  for (const auto& charset : kCharsets) {
    iconv_t handle = iconv_open("UTF-8", charset.name);
    if (reinterpret_cast<std::intptr_t>(handle) == -1) continue;
    for (const auto label : split(charset.labels, ' '))
      converters()[label] = {handle, charset.kind};
  }
}

std::string to_utf8(std::string_view bytes, std::string_view label) {
  if (iequals(label, "utf-8") && is_utf8(bytes)) return std::string(bytes);
  if (bytes.starts_with("\xEF\xBB\xBF")) return from_mixed(bytes.substr(3));
  if (bytes.starts_with("\xFF\xFE")) return convert(bytes.substr(2), find_converter("utf16le"));
  if (bytes.starts_with("\xFE\xFF")) return convert(bytes.substr(2), find_converter("utf16be"));
  const auto name = plain_label(label);
  if (find_converter(name) != nullptr) return decode(bytes, name);
  // ISO 2022 is ASCII with escapes, and so valid UTF-8 too.
  const bool escaped = bytes.find(kEscape) != npos && std::ranges::all_of(bytes, is_ascii);
  if (!escaped && is_utf8(bytes)) return std::string(bytes);
  // A list's footer may be in another charset than the text above it.
  if (name == "utf8") return from_mixed(bytes);
  return decode(bytes, detected_label(bytes));
}

}  // namespace postern::mime

// winmail.dat ([MS-OXTNEF]) and S/MIME signed data (RFC 5652), from strangers. Every length in them
// is checked against the bytes that are left.
#include "connectors/mime/reader/containers.hpp"

#include "connectors/mime/reader/text/charset.hpp"
#include "connectors/mime/wire/bytes.hpp"

namespace postern::mime {
namespace {

class Bytes : public ByteReader {
 public:
  using ByteReader::ByteReader;

  std::uint32_t little_endian(std::size_t size) {
    std::uint32_t value = 0;
    const auto bytes = take(size);
    for (auto i = bytes.size(); i-- > 0;) value = value << 8 | static_cast<unsigned char>(bytes[i]);
    return value;
  }
  // A length, that many bytes, and padding to a multiple of four.
  std::string_view counted() {
    const auto value = take(little_endian(4));
    take(std::min((4 - value.size() % 4) % 4, rest().size()));
    return value;
  }
};

constexpr std::uint32_t kTnefSignature = 0x223E9F78;
enum Attribute : std::uint32_t {
  kBodyAttribute = 0x800C,
  kAttachData = 0x800F,
  kAttachTitle = 0x8010,
  kAttachStart = 0x9002,
  kMessageProperties = 0x9003,
  kAttachProperties = 0x9005,
  kCodePage = 0x9007,
};
// [MS-OXPROPS].
enum Property : std::uint32_t {
  kBody = 0x1000,
  kBodyHtml = 0x1013,
  kAttachContent = 0x3701,
  kLongFilename = 0x3707,
  kMimeTag = 0x370E,
};
// [MS-OXCDATA] section 2.11.1.
enum Type : std::uint32_t {
  kObject = 0x0D,
  kString8 = 0x1E,
  kUnicode = 0x1F,
  kGuid = 0x48,
  kBytes = 0x102,
  kMultiple = 0x1000,
};

std::size_t fixed_size(std::uint32_t type) {
  if (type == kGuid) return 16;
  const bool wide = type == 0x05 || type == 0x06 || type == 0x07 || type == 0x14 || type == 0x40;
  return wide ? 8 : 4;
}

class WinmailReader {
 public:
  Winmail read(Bytes in) {
    while (in.more()) {
      in.take(1);  // The level, which the attribute implies.
      const auto attribute = in.little_endian(4) & 0xFFFF;
      const auto value = in.take(in.little_endian(4));
      if (in.good()) take_attribute(attribute, value);
      in.take(2);  // The checksum.
    }
    return std::move(mail_);
  }

 private:
  std::string text(std::string_view bytes, std::uint32_t type = kString8) const {
    auto out = to_utf8(bytes, type == kUnicode ? "utf-16le" : charset_);
    return out.substr(0, out.find('\0'));
  }

  void take_attribute(std::uint32_t attribute, std::string_view value) {
    if (attribute == kCodePage) charset_ = cat("cp", Bytes(value).little_endian(4));
    if (attribute == kBodyAttribute) mail_.text = text(value);
    if (attribute == kAttachStart) mail_.files.emplace_back();
    if (attribute == kMessageProperties || attribute == kAttachProperties)
      read_properties(Bytes(value));
    if (mail_.files.empty()) return;
    if (attribute == kAttachTitle) mail_.files.back().filename = text(value);
    if (attribute == kAttachData) mail_.files.back().bytes = value;
  }

  // Section 2.1.3.4.
  void read_properties(Bytes in) {
    for (auto left = in.little_endian(4); left > 0 && in.more(); --left) {
      const auto full_type = in.little_endian(2);
      const auto type = full_type & ~kMultiple;
      const auto property = in.little_endian(2);
      if (property >= 0x8000) {
        in.take(16);
        in.little_endian(4) == 0 ? in.take(4) : in.counted();
      }
      const bool varies = type == kObject || type == kString8 || type == kUnicode || type == kBytes;
      auto values = varies || type != full_type ? in.little_endian(4) : 1;
      for (; values > 0 && in.more(); --values) {
        const auto value = varies ? in.counted() : in.take(fixed_size(type));
        if (varies && in.good()) take_property(property, type, value);
      }
    }
  }

  void take_property(std::uint32_t property, std::uint32_t type, std::string_view value) {
    if (mail_.files.empty()) {
      if (property == kBody) mail_.text = text(value, type);
      if (property == kBodyHtml) mail_.html = text(value, type);
      return;
    }
    auto& file = mail_.files.back();
    if (property == kLongFilename) file.filename = text(value, type);
    if (property == kMimeTag) file.content_type = text(value, type);
    // An object starts with the 16 bytes of its interface's id.
    if (property == kAttachContent) {
      file.bytes = value.substr(type == kObject ? std::min<std::size_t>(16, value.size()) : 0);
    }
  }

  Winmail mail_;
  std::string charset_;
};

// One element of BER (X.690 section 8.1).
struct Element {
  std::uint32_t tag = 0;
  std::string_view content;
};
constexpr std::uint32_t kOctets = 0x04;
constexpr std::uint32_t kConstructed = 0x20;
constexpr int kDeepestBer = 32;

// Its tag is 0 at the end, and after a fault.
Element take_element(Bytes& in, int depth = 0) {
  const auto tag = in.little_endian(1);
  std::uint64_t length = in.little_endian(1);
  if (length == 0x80) {
    // The content runs up to an element of two zero bytes.
    const auto start = in.rest();
    if (depth > kDeepestBer) in.take(UINT64_MAX);
    while (in.good() && take_element(in, depth + 1).tag != 0) continue;
    if (!in.good()) return {};
    return {tag, start.substr(0, start.size() - in.rest().size() - 2)};
  }
  if (length > 0x80) {
    const auto digits = in.take(length - 0x80);
    length = 0;
    for (const unsigned char digit : digits) length = length << 8 | digit;
  }
  const auto content = in.take(length);
  return {in.good() ? tag : 0, content};
}

Element child(const Element& parent, int index) {
  Bytes in(parent.content);
  for (; index > 0; --index) take_element(in);
  return take_element(in);
}

}  // namespace

std::optional<Winmail> unpack_winmail(std::string_view bytes) {
  Bytes in(bytes);
  if (in.little_endian(4) != kTnefSignature) return std::nullopt;
  in.take(2);
  return WinmailReader().read(in);
}

std::optional<std::string> signed_content(std::string_view bytes) {
  constexpr std::string_view kSignedData = "\x2A\x86\x48\x86\xF7\x0D\x01\x07\x02";
  const auto info = child({0, bytes}, 0);
  if (child(info, 0).content != kSignedData) return std::nullopt;
  // Sections 3, 5.1 and 5.2: content, SignedData, encapContentInfo, eContent and its octets.
  const auto octets = child(child(child(child(child(info, 1), 0), 2), 1), 0);
  if (octets.tag == kOctets) return std::string(octets.content);
  if (octets.tag != (kOctets | kConstructed)) return std::nullopt;
  std::string out;
  for (Bytes in(octets.content); in.more();) out += take_element(in).content;
  return out;
}

}  // namespace postern::mime

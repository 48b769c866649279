// The only user of GMime, which here splits strangers' mail into parts and undoes their transfer
// encodings.
#include "connectors/mime/reader/syntax/part.hpp"

#include <gmime/gmime.h>

#include <array>

namespace postern::mime {
namespace {

constexpr std::size_t kLongestCharset = 40;  // RFC 2978 section 2.3.

using Object = std::shared_ptr<void>;

Object own(void* object) {
  return {object, [](void* held) {
            if (held != nullptr) g_object_unref(held);
          }};
}

std::string field_of(GMimeObject* object, const char* name) {
  auto* header = g_mime_header_list_get_header(g_mime_object_get_header_list(object), name);
  const char* value = header == nullptr ? nullptr : g_mime_header_get_raw_value(header);
  return unfold(value == nullptr ? "" : value);
}

std::optional<std::uint64_t> omitted_size(std::string_view value) {
  const auto size = parse_integer(value);
  if (!size || *size < 0) return std::nullopt;
  return *size;
}

std::string child_id(const std::string& parent, int number) {
  return cat(parent, parent.empty() ? "" : ".", number);
}

// A multipart whose boundary never comes is shown as the text that it holds.
Object prologue_as_leaf(GMimeMultipart* multipart) {
  const char* prologue = g_mime_multipart_get_prologue(multipart);
  const std::string_view text = prologue == nullptr ? "" : prologue;
  const auto stream = own(g_mime_stream_mem_new_with_buffer(text.data(), text.size()));
  const auto content = own(g_mime_data_wrapper_new_with_stream(
      static_cast<GMimeStream*>(stream.get()), GMIME_CONTENT_ENCODING_DEFAULT));
  auto* leaf = g_mime_part_new();
  g_mime_part_set_content(leaf, static_cast<GMimeDataWrapper*>(content.get()));
  return own(leaf);
}

Part describe(GMimeObject* object, std::string id, std::string_view default_type,
              Allowance& allowance) {
  if (std::ranges::count(id, '.') >= allowance.most_depth) {
    throw Unreadable(cat("Its parts are nested more than ", allowance.most_depth,
                         " deep (limits.message_depth)."));
  }
  Part part{.id = std::move(id),
            .content_type = field_of(object, "Content-Type"),
            .disposition = field_of(object, "Content-Disposition")};
  part.type = media_type(part.content_type, default_type);
  part.content_id = trim(field_of(object, "Content-ID"));
  std::erase_if(part.content_id, [](char c) { return c == '<' || c == '>'; });
  if (allowance.skeleton) part.omitted = omitted_size(field_of(object, "X-Postern-Omitted"));
  if (!GMIME_IS_MULTIPART(object)) {
    part.source = own(g_object_ref(object));
    return part;
  }
  auto* multipart = reinterpret_cast<GMimeMultipart*>(object);
  const int count = g_mime_multipart_get_count(multipart);
  if ((allowance.parts += count) > allowance.most_parts) {
    throw Unreadable(
        cat("It has more than ", allowance.most_parts, " parts (limits.message_parts)."));
  }
  // RFC 2046 section 5.1.5.
  const auto* inner_default = part.type == "multipart/digest" ? "message/rfc822" : "text/plain";
  for (int i = 0; i < count; ++i) {
    part.children.push_back(describe(g_mime_multipart_get_part(multipart, i),
                                     child_id(part.id, i + 1), inner_default, allowance));
  }
  if (count == 0) {
    part.type = "text/plain";
    part.source = prologue_as_leaf(multipart);
  }
  return part;
}

void pass_charset_on(Part& wrapper) {
  auto charset = parameter(wrapper.content_type, "charset");
  if (charset.empty()) charset = wrapper.wrapper_charset;
  for (auto& child : wrapper.children) {
    child.wrapper_charset = charset.substr(0, kLongestCharset);
    if (!child.children.empty()) pass_charset_on(child);
  }
}

// GMime gets only the fields that shape the tree. It would make an object of every other one, and
// parse addresses by a recursion that a long field overflows.
Object content_stream(const Header& header) {
  std::string fields;
  for (const auto* name : {"Content-Type", "Content-Transfer-Encoding", "Content-Disposition"}) {
    if (const auto value = header.find(name)) fields += cat(name, ": ", *value, "\r\n");
  }
  fields += "MIME-Version: 1.0\r\n\r\n";
  auto* bytes = g_byte_array_sized_new(static_cast<guint>(fields.size() + header.body.size()));
  for (const auto piece : {std::string_view(fields), header.body}) {
    g_byte_array_append(bytes, reinterpret_cast<const guint8*>(piece.data()),
                        static_cast<guint>(piece.size()));
  }
  return own(g_mime_stream_mem_new_with_byte_array(bytes));
}

// The bytes of a stream in memory, or of the piece of one that a part is.
std::string_view view_of(GMimeStream* stream) {
  if (!GMIME_IS_STREAM_MEM(stream)) throw Unreadable("One of its parts cannot be decoded.");
  const auto* all = g_mime_stream_mem_get_byte_array(reinterpret_cast<GMimeStreamMem*>(stream));
  return std::string_view(reinterpret_cast<const char*>(all->data), all->len)
      .substr(stream->bound_start, g_mime_stream_length(stream));
}

constexpr std::uint8_t kNoDigit = 64;
constexpr auto kDigits = [] {
  constexpr std::string_view kAlphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<std::uint8_t, 256> digits{};
  digits.fill(kNoDigit);
  for (std::size_t i = 0; i < kAlphabet.size(); ++i) {
    digits.at(static_cast<unsigned char>(kAlphabet[i])) = static_cast<std::uint8_t>(i);
  }
  return digits;
}();

// What follows the padding is more of the body, unless it is a mailing list's footer.
std::string_view without_footer(std::string_view text) {
  const auto padding = text.find('=');
  const bool is_body =
      padding == npos || std::ranges::all_of(text.substr(padding), [](unsigned char c) {
        return kDigits[c] != kNoDigit || c == '=' || c == '\r' || c == '\n';
      });
  return is_body ? text : text.substr(0, padding);
}

// Without the table, so that the compiler does many bytes at once.
std::uint64_t count_digits(std::string_view text) {
  std::uint32_t count = 0;
  for (const unsigned char c : text) {
    const bool is_letter = static_cast<unsigned char>((c | 0x20) - 'a') < 26;
    const bool is_number = static_cast<unsigned char>(c - '/') < 11;  // Or the slash.
    count += (is_letter ? 1 : 0) | (is_number ? 1 : 0) | (c == '+' ? 1 : 0);
  }
  return count;
}

// What decode_base64() would give.
std::uint64_t decoded_size(std::string_view text) {
  std::uint64_t size = 0;
  for (text = without_footer(text); !text.empty();) {
    const auto run = text.substr(0, text.find('='));
    size += count_digits(run) * 3 / 4;
    text.remove_prefix(std::min(run.size() + 1, text.size()));
  }
  return size;
}

// RFC 2045 section 6.8: other characters are ignored. GMime would lose the end of a body that lacks
// its padding, and all but the first line of one whose every line is padded.
std::string decode_base64(std::string_view text) {
  text = without_footer(text);
  std::string out(text.size() / 4 * 3 + 3, '\0');
  char* end = out.data();
  unsigned buffer = 0;
  int bits = 0;
  for (const unsigned char c : text) {
    if (kDigits[c] == kNoDigit) {
      if (c == '=') bits = 0;
      continue;
    }
    buffer = buffer << 6 | kDigits[c];
    if ((bits += 6) >= 8) *end++ = static_cast<char>(buffer >> (bits -= 8));
  }
  out.resize(static_cast<std::size_t>(end - out.data()));
  return out;
}

GMimeDataWrapper* content_of(const Part& part) {
  auto* object = part.source.get();
  return GMIME_IS_PART(object) ? g_mime_part_get_content(static_cast<GMimePart*>(object)) : nullptr;
}

}  // namespace

std::string Part::bytes() const {
  auto* content = content_of(*this);
  if (content == nullptr) return {};
  const auto encoding = g_mime_data_wrapper_get_encoding(content);
  if (encoding == GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE ||
      encoding == GMIME_CONTENT_ENCODING_UUENCODE) {
    auto* stream = g_mime_stream_mem_new();
    const auto owner = own(stream);
    g_mime_data_wrapper_write_to_stream(content, stream);
    return std::string(view_of(stream));
  }
  const auto raw = view_of(g_mime_data_wrapper_get_stream(content));
  return encoding == GMIME_CONTENT_ENCODING_BASE64 ? decode_base64(raw) : std::string(raw);
}

std::uint64_t Part::size() const {
  if (omitted) return *omitted;
  auto* content = content_of(*this);
  return content != nullptr &&
                 g_mime_data_wrapper_get_encoding(content) == GMIME_CONTENT_ENCODING_BASE64
             ? decoded_size(view_of(g_mime_data_wrapper_get_stream(content)))
             : bytes().size();
}

void load_mime() {
  g_mime_init();
  // An attached message keeps its exact bytes, and is parsed only if it is asked for.
  for (const auto* subtype : {"rfc822", "rfc2822", "news", "global"}) {
    g_mime_object_register_type("message", subtype, GMIME_TYPE_PART);
  }
}

Part parse_parts(const Header& header, Allowance& allowance, const std::string& holder) {
  const auto stream = content_stream(header);
  const auto parser = own(g_mime_parser_new_with_stream(static_cast<GMimeStream*>(stream.get())));
  const auto root =
      own(g_mime_parser_construct_part(static_cast<GMimeParser*>(parser.get()), nullptr));
  if (!root) throw Unreadable("It is not in the form of a mail.");
  auto part = describe(static_cast<GMimeObject*>(root.get()), holder, "text/plain", allowance);
  if (part.children.empty()) part.id = child_id(holder, 1);
  pass_charset_on(part);
  return part;
}

}  // namespace postern::mime

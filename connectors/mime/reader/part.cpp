// The only user of GMime, which here splits strangers' mail into parts and undoes their transfer
// encodings.
#include "connectors/mime/reader/part.hpp"

#include <gmime/gmime.h>

#include <array>

namespace postern::mime {
namespace {

using Object = std::shared_ptr<void>;
constexpr std::string_view kOmitted = "X-Postern-Omitted";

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

Part describe(GMimeObject* object, std::string id, std::string_view default_type, int depth,
              Allowance& allowance) {
  if (depth > allowance.most_depth) {
    throw Unreadable(cat("Its parts are nested more than ", allowance.most_depth, " deep."));
  }
  Part part{.id = std::move(id),
            .content_type = field_of(object, "Content-Type"),
            .disposition = field_of(object, "Content-Disposition")};
  part.type = media_type(part.content_type, default_type);
  if (allowance.skeleton) part.omitted = omitted_size(field_of(object, kOmitted.data()));
  if (!GMIME_IS_MULTIPART(object)) {
    part.source = own(g_object_ref(object));
    return part;
  }
  auto* multipart = reinterpret_cast<GMimeMultipart*>(object);
  const int count = g_mime_multipart_get_count(multipart);
  if ((allowance.parts += count) > allowance.most_parts) {
    throw Unreadable(cat("It has more than ", allowance.most_parts, " parts."));
  }
  // RFC 2046 section 5.1.5.
  const auto* inner_default = part.type == "multipart/digest" ? "message/rfc822" : "text/plain";
  for (int i = 0; i < count; ++i) {
    part.children.push_back(describe(g_mime_multipart_get_part(multipart, i),
                                     child_id(part.id, i + 1), inner_default, depth + 1,
                                     allowance));
  }
  if (count == 0) {
    part.type = "text/plain";
    part.source = prologue_as_leaf(multipart);
  }
  return part;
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

// Hands the decoded body of a leaf to `take`, piece by piece.
template <class Take>
void decode(const Object& source, Take take) {
  if (!GMIME_IS_PART(source.get())) return;
  auto* content = g_mime_part_get_content(static_cast<GMimePart*>(source.get()));
  if (content == nullptr) return;
  auto* stream = g_mime_data_wrapper_get_stream(content);
  g_mime_stream_reset(stream);
  Object filtered;
  const auto encoding = g_mime_data_wrapper_get_encoding(content);
  if (encoding == GMIME_CONTENT_ENCODING_BASE64 || encoding == GMIME_CONTENT_ENCODING_UUENCODE ||
      encoding == GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE) {
    stream = g_mime_stream_filter_new(stream);
    filtered = own(stream);
    const auto filter = own(g_mime_filter_basic_new(encoding, FALSE));
    g_mime_stream_filter_add(reinterpret_cast<GMimeStreamFilter*>(stream),
                             static_cast<GMimeFilter*>(filter.get()));
  }
  std::array<char, 4096> piece;
  while (g_mime_stream_eos(stream) == FALSE) {
    const auto size = g_mime_stream_read(stream, piece.data(), piece.size());
    if (size < 0) break;
    take(std::string_view(piece.data(), static_cast<std::size_t>(size)));
  }
}

}  // namespace

std::string Part::bytes() const {
  std::string out;
  decode(source, [&out](std::string_view piece) { out += piece; });
  return out;
}

std::uint64_t Part::size() const {
  if (omitted) return *omitted;
  std::uint64_t total = 0;
  decode(source, [&total](std::string_view piece) { total += piece.size(); });
  return total;
}

void load_mime() {
  g_mime_init();
  // An attached message keeps its exact bytes, and is parsed only if it is asked for.
  for (const auto* subtype : {"rfc822", "rfc2822", "news", "global"}) {
    g_mime_object_register_type("message", subtype, GMIME_TYPE_PART);
  }
}

Part parse_parts(const Header& header, Allowance& allowance, const std::string& id, int depth) {
  const auto stream = content_stream(header);
  const auto parser = own(g_mime_parser_new_with_stream(static_cast<GMimeStream*>(stream.get())));
  const auto root =
      own(g_mime_parser_construct_part(static_cast<GMimeParser*>(parser.get()), nullptr));
  if (!root) throw Unreadable("It is not in the form of a mail.");
  auto part = describe(static_cast<GMimeObject*>(root.get()), id, "text/plain", depth, allowance);
  if (part.children.empty()) {
    part.id = child_id(id, 1);
    if (allowance.skeleton) part.omitted = omitted_size(header.find(kOmitted).value_or(""));
  }
  return part;
}

}  // namespace postern::mime

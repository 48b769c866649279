#include "connectors/mime/detach.hpp"

#include "connectors/net/url.hpp"

namespace postern::mime {
namespace {

// What follows `start`, up to `end`.
std::string_view between(std::string_view text, std::string_view start, std::string_view end) {
  const auto at = text.find(start);
  if (at == npos) return {};
  text.remove_prefix(at + start.size());
  return text.substr(0, text.find(end));
}

// Each field on one line, between two line feeds.
std::string unfolded_header(std::string_view entity) {
  std::string header;
  for (auto line : split(entity.substr(0, entity.find("\r\n\r\n")), '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    header += line.starts_with(' ') || line.starts_with('\t') ? cat(' ', line.substr(1))
                                                              : cat('\n', line);
  }
  return header + '\n';
}

// In the forms of encode_file_parameter().
std::string filename_in(std::string_view disposition) {
  if (disposition.find('"') != npos) return std::string(between(disposition, "\"", "\""));
  std::string encoded;
  for (const auto piece : split(disposition, ';')) encoded += between(piece, "*=", ";");
  return net::percent_decoded(encoded.substr(encoded.rfind('\'') + 1));
}

// `lead` is the delimiter before it, which a file takes along.
void sort_entity(std::string_view entity, std::string_view lead, Detached& out) {
  const auto header = unfolded_header(entity);
  const auto type = between(header, "\nContent-Type: ", "\n");
  if (const auto disposition = between(header, "\nContent-Disposition: ", "\n");
      !disposition.empty()) {
    out.files.push_back(
        {filename_in(disposition), std::string(type.substr(0, type.find("; name"))),
         from_base64(entity.substr(std::min(entity.find("\r\n\r\n"), entity.size()))).value(),
         std::string(between(header, "\nContent-ID: <", ">"))});
    return;
  }
  out.message += lead;
  // A boundary is random, so no text holds it.
  const auto delimiter = cat("\r\n--", between(type, "boundary=", ";"));
  auto at = type.starts_with("multipart/") ? entity.find(delimiter) : npos;
  out.message += entity.substr(0, at);
  while (at != npos) {
    const auto start = at + delimiter.size() + 2;
    const auto next = entity.find(delimiter, start);
    if (next == npos) {
      out.message += entity.substr(at);
    } else {
      sort_entity(entity.substr(start, next - start), entity.substr(at, start - at), out);
    }
    at = next;
  }
}

}  // namespace

Detached detach_files(std::string_view composed) {
  Detached out;
  sort_entity(composed, "", out);
  return out;
}

}  // namespace postern::mime

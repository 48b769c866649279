#include "connectors/mime/reader/bounce.hpp"

namespace postern::mime {
namespace {

constexpr std::size_t kMostReported = 200;

void add_failure(Bounce& bounce, std::string_view written, std::string_view status) {
  written = trim(written.substr(written.find(';') + 1));
  if (written.starts_with('<') && written.ends_with('>'))
    written = written.substr(1, written.size() - 2);
  const auto address = Address::parse(written);
  if (!address || bounce.failures.size() == kMostReported) return;
  const auto code =
      status.substr(0, std::min<std::size_t>(status.find_first_not_of("0123456789."), 9));
  bounce.failures.push_back(cat(address->key(), ' ', code));
}

void add_ids(Bounce& bounce, const std::optional<std::string>& field) {
  for (auto& id : message_ids(field.value_or(""))) {
    if (bounce.message_ids.size() < kMostReported) bounce.message_ids.push_back(std::move(id));
  }
}

// RFC 3464 section 2: blocks of fields, one for the message and then one for each recipient.
void read_status(Bounce& bounce, std::string_view rest) {
  while (!(rest = trim(rest)).empty()) {
    const auto block = split_header(rest);
    add_ids(bounce, block.find("X-Original-Message-ID"));
    if (istarts_with(block.find("Action").value_or(""), "failed")) {
      for (const auto* name : {"Original-Recipient", "Final-Recipient"})
        add_failure(bounce, block.find(name).value_or(""), block.find("Status").value_or(""));
    }
    if (block.body.size() >= rest.size()) return;
    rest = block.body;
  }
}

void read_report(Bounce& bounce, const Part& part) {
  for (const auto& child : part.children) read_report(bounce, child);
  if (!part.children.empty()) return;
  if (part.type.ends_with("delivery-status")) return read_status(bounce, part.bytes());
  if (!part.type.starts_with("message/") && !part.type.starts_with("text/")) return;
  // Exim and others put the returned header into their prose.
  const auto bytes = '\n' + part.bytes();
  const auto at = lower(bytes).find("\nmessage-id:");
  if (at != npos)
    add_ids(bounce, split_header(std::string_view(bytes).substr(at + 1)).find("Message-ID"));
}

}  // namespace

Bounce bounce_of(const Header& header, Allowance allowance) {
  const auto failed = header.find("X-Failed-Recipients");
  if (!failed && !istarts_with(header.find("Content-Type").value_or(""), "multipart/report"))
    return {};
  Bounce bounce;
  add_ids(bounce, header.find("In-Reply-To"));
  read_report(bounce, parse_parts(header, allowance));
  if (failed && bounce.failures.empty()) {
    for (const auto address : split(*failed, ',')) add_failure(bounce, address, "");
  }
  return bounce.failures.empty() ? Bounce() : bounce;
}

}  // namespace postern::mime

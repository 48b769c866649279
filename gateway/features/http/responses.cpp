#include "gateway/features/http/responses.hpp"

#include "gateway/base/log.hpp"
#include "gateway/features/registry/evidence.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

constexpr std::int64_t kKeptBytes = std::int64_t{256} << 20;

bool is_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80; }

}  // namespace

void add_strings(const json::value& value, std::string& lines) {
  if (const auto* text = value.if_string()) lines += cat('\n', std::string_view(*text));
  if (const auto* list = value.if_array()) {
    for (const auto& item : *list) add_strings(item, lines);
  }
  if (const auto* members = value.if_object()) {
    for (const auto& member : *members) add_strings(member.value(), lines);
  }
}

void note_answer_read(Call& call, const std::string& source, std::string_view text) {
  std::string read(text);
  if (const auto parsed = parse_json(text)) add_strings(*parsed, read);
  call.shown.push_back(shown_copy(
      source, {.from = lower(source), .text = read, .kind = policy::SeenMail::Kind::answer}));
}

// The dispatcher's next write syncs it.
void Responses::keep(const Action& action, const StoredResponse& response) {
  const auto now = core_.now();
  core_.db.write([&](Tx& tx) { store::insert_response(tx.db, action.id, response, now); },
                 Survives::crash);
  if ((kept_since_ += std::ssize(response.body) + std::ssize(response.headers)) > kKeptBytes / 8)
    forget_old();
}

void Responses::forget_old() {
  kept_since_ = 0;
  // The newest always fits, also as base64.
  const auto bytes = std::max(kKeptBytes, 4 * core_.settings.http_response_bytes);
  try {
    core_.db.write([&](Tx& tx) { store::forget_responses(tx.db, bytes); }, Survives::crash);
  } catch (const sql::Failure& fault) {
    log_fault("retention", fault);
  }
}

std::optional<StoredResponse> Responses::page(Call& call, const Action& action,
                                              const std::string& source,
                                              std::int64_t offset) const {
  const auto page_size = std::max<std::int64_t>(4, core_.settings.text_bytes / 4 * 4);
  const auto db = core_.db.read();
  auto stored = store::response_of(*db, action.id, offset, page_size + 4);
  if (!stored) return stored;
  auto& part = stored->body;
  if (offset > stored->size || (!part.empty() && is_continuation(part.front()))) {
    throw invalid(cat("`offset` is inside a character, or past the end, which is at ", stored->size,
                      ". Use next_offset."));
  }
  part.resize(utf8_prefix(part, static_cast<std::size_t>(page_size)).size());
  if (stored->binary) return stored;
  const auto stretch =
      std::ssize(part) == stored->size
          ? std::nullopt
          : store::response_of(*db, action.id, offset / kCopyStretch * kCopyStretch,
                               2 * kCopyStretch);
  note_answer_read(call, source, stretch ? stretch->body : part);
  return stored;
}

}  // namespace postern

// Reads a BODYSTRUCTURE (RFC 3501 section 7.4.2), whose shape the message's sender chose. When in
// doubt there is no skeleton, and the message is fetched as it is.
#include "connectors/imap/skeleton.hpp"

namespace postern::connectors::imap {
namespace {

constexpr std::size_t kMaxSteps = 200;  // Keeps the FETCH command short enough for any server.
constexpr std::size_t kMaxSection = 20;
constexpr std::string_view kMark = "X-Postern-Omitted";

// Positions in the description of a part that is not a multipart.
enum Field : std::size_t {
  kType = 0,
  kSubtype = 1,
  kEncoding = 5,
  kSize = 6,
  kTextDisposition = 9
};

bool is_multipart(const Value& part) { return part.at(0).kind == Value::Kind::list; }

// What a person reads as the mail itself.
bool is_body_text(const Value& part) {
  const auto& subtype = part.at(kSubtype).text;
  return iequals(part.at(kType).text, "text") &&
         (iequals(subtype, "plain") || iequals(subtype, "html")) &&
         !iequals(part.at(kTextDisposition).at(0).text, "attachment");
}

bool ends_header(std::string_view block) {
  return block == "\r\n" || block == "\n" || block.ends_with("\n\r\n") || block.ends_with("\n\n");
}

}  // namespace

std::optional<Skeleton> Skeleton::plan(const Value& structure, std::size_t keep_up_to) {
  Skeleton skeleton;
  skeleton.keep_up_to_ = keep_up_to;
  skeleton.steps_.push_back({"", "HEADER"});
  if (!is_multipart(structure) || !skeleton.add_multipart(structure, "") || !skeleton.omits_) {
    return std::nullopt;
  }
  return skeleton;
}

bool Skeleton::add_multipart(const Value& structure, const std::string& prefix) {
  std::size_t count = 0;
  while (structure.at(count).kind == Value::Kind::list) ++count;
  const auto* boundary = structure.at(count + 1).find("boundary");
  if (boundary == nullptr || boundary->text.empty() ||
      boundary->text.find_first_of("\r\n") != std::string::npos) {
    return false;
  }
  for (std::size_t i = 0; i < count; ++i) {
    const auto delimiter = cat(i == 0 ? "" : "\r\n", "--", boundary->text, "\r\n");
    if (!add_part(structure.at(i), cat(prefix, i + 1), delimiter)) return false;
  }
  steps_.push_back({cat("\r\n--", boundary->text, "--\r\n"), ""});
  return true;
}

bool Skeleton::add_part(const Value& part, const std::string& section, std::string delimiter) {
  if (steps_.size() > kMaxSteps || section.size() > kMaxSection) return false;
  steps_.push_back({std::move(delimiter), section + ".MIME"});
  if (is_multipart(part)) return add_multipart(part, section + ".");

  const auto size = part.at(kSize).number().value_or(-1);
  if (size < 0 || size > UINT32_MAX) return false;
  if (static_cast<std::size_t>(size) <= keep_up_to_ || is_body_text(part)) {
    steps_.push_back({"", section});
    size_ += size;
  } else {
    // A line of base64 has 78 bytes and holds 57.
    const auto decoded = iequals(part.at(kEncoding).text, "base64") ? size * 57 / 78 : size;
    steps_.back().text += cat(kMark, ": ", decoded, "\r\n");
    omits_ = true;
  }
  return true;
}

Strings Skeleton::sections() const {
  Strings sections;
  for (const auto& step : steps_) {
    if (!step.section.empty()) sections.push_back(step.section);
  }
  return sections;
}

std::optional<std::string> Skeleton::assemble(
    const std::map<std::string, std::string>& fetched) const {
  std::string message;
  for (const auto& [text, section] : steps_) {
    message += text;
    if (section.empty()) continue;
    const auto found = fetched.find(section);
    if (found == fetched.end()) return std::nullopt;
    const auto& bytes = found->second;
    if (section == "HEADER" || section.ends_with(".MIME")) {
      // The mark must be ours alone, or a sender could use it to hide a part.
      if (!ends_header(bytes) || bytes.starts_with(' ') || bytes.starts_with('\t') ||
          lower(bytes).find(lower(kMark)) != std::string::npos) {
        return std::nullopt;
      }
    }
    message += bytes;
  }
  return message;
}

}  // namespace postern::connectors::imap

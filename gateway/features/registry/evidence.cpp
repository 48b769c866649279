#include "gateway/features/registry/evidence.hpp"

#include "gateway/base/crypto.hpp"
#include "policy/values/enums.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

using SourceKind = policy::SeenMail::Kind;
constexpr std::pair<SourceKind, std::string_view> kSourceKinds[] = {{SourceKind::mail, "mail"},
                                                                    {SourceKind::event, "event"},
                                                                    {SourceKind::answer, "answer"},
                                                                    {SourceKind::owner, "owner"}};
constexpr std::string_view kBeforeEdit = "Before your edit: ";

std::string evidence_text(const Evidence& evidence) {
  const auto warnings = to_array(evidence.warnings, [](const policy::Warning& warning) {
    return json::object{
        {"level", static_cast<int>(warning.level)}, {"code", warning.code}, {"text", warning.text}};
  });
  return to_text(json::object{{"warnings", warnings},
                              {"remarks", to_array(evidence.remarks)},
                              {"file_texts", to_array(evidence.file_texts)},
                              {"missing", evidence.missing},
                              {"provisional", evidence.provisional}});
}

Evidence evidence_from(std::string_view text) {
  const auto stored = stored_object(text);
  Evidence evidence{{.remarks = strings_at(stored, "remarks")},
                    strings_at(stored, "file_texts"),
                    integer_at(stored, "missing").value_or(0),
                    flag_at(stored, "provisional")};
  for (const auto& item : array_at(stored, "warnings")) {
    const auto& warning = item.as_object();
    evidence.warnings.push_back({static_cast<Severity>(integer_at(warning, "level").value_or(0)),
                                 text_at(warning, "code"), text_at(warning, "text")});
  }
  return evidence;
}

}  // namespace

Shown shown_copy(std::string source, const policy::SeenMail& what) {
  auto copy = to_text(
      json::object{{"kind", value_for(kSourceKinds, what.kind)},
                   {"id", what.id},
                   {"from", what.from},
                   {"addresses", to_array(Strings(what.addresses.begin(), what.addresses.end()))},
                   {"subject", what.subject},
                   {"date", to_unix(what.date)},
                   {"text", repair_utf8(what.text)}});
  return {std::string(what.id.empty() ? "-" : what.id),
          cat(Shown::kCopy, hex(crypto::sha256({copy})).substr(0, 32)), std::move(source),
          std::move(copy)};
}

Shown owners_words(std::string_view what, std::string_view text, const Strings& seen_by) {
  const std::vector<std::string_view> people(seen_by.begin(), seen_by.end());
  return shown_copy(
      "", {.addresses = people, .subject = what, .text = text, .kind = SourceKind::owner});
}

void read_copy(const Shown& shown, const std::function<void(const policy::SeenMail&)>& use) {
  const auto copy = stored_object(shown.copy);
  const auto addresses = strings_at(copy, "addresses");
  const std::vector<std::string_view> views(addresses.begin(), addresses.end());
  const auto date = from_unix(integer_at(copy, "date").value_or(0));
  use({text_at(copy, "id"), text_at(copy, "from"), views, text_at(copy, "subject"), date,
       text_at(copy, "text"), date, enum_for(kSourceKinds, text_at(copy, "kind")).value()});
}

namespace store {

std::optional<StoredEvidence> evidence_of(sql::Connection& db, std::string_view id) {
  auto row = db.query("SELECT digest, found FROM assessments WHERE id = ?", id);
  if (!row.next()) return std::nullopt;
  return StoredEvidence{row.text(0), evidence_from(row.view(1))};
}

Evidence add_evidence(sql::Connection& db, std::string_view id, std::string_view digest,
                      Evidence evidence) {
  const auto earlier = evidence_of(db, id);
  const bool same = earlier && earlier->digest == digest;
  if (same || (earlier && evidence.missing > earlier->evidence.missing)) {
    for (auto warning : earlier->evidence.warnings) {
      if (warning.level == Severity::note || warning.code == "provisional" ||
          contains(evidence.warnings, warning))
        continue;
      if (!same && !warning.text.starts_with(kBeforeEdit)) warning.text.insert(0, kBeforeEdit);
      evidence.warnings.push_back(std::move(warning));
    }
  }
  db.run("INSERT OR REPLACE INTO assessments VALUES (?, ?, '', '', ?)", id, digest,
         evidence_text(evidence));
  return evidence;
}

}  // namespace store

}  // namespace postern

#include "gateway/features/registry/lines.hpp"

#include "gateway/base/log.hpp"
#include "policy/values/json.hpp"

namespace postern {

void save_line(Core& core, web::CardView& card) {
  auto& line = card.item.line;
  const auto worst = std::ranges::max_element(card.warnings, {}, &web::Warning::level);
  if (worst != card.warnings.end() && worst->level != Severity::note) line.worst = *worst;
  const auto text =
      to_text(json::object{{"heading", line.heading},
                           {"name", line.name},
                           {"excerpt", line.excerpt},
                           {"original", line.original},
                           {"level", line.worst ? static_cast<int>(line.worst->level) : 0},
                           {"worst", line.worst ? line.worst->text : ""}});
  if (core.db.read()->integer("SELECT 1 FROM assessments WHERE id = ? AND line = ?", card.item.id,
                              text))
    return;
  try {
    core.db.write(
        [&](Tx& tx) {
          tx.db.run(
              "UPDATE assessments SET line = ?, thread = ? WHERE id = ? AND ? IN (digest, '')",
              text, line.thread, card.item.id, card.digest);
        },
        Survives::crash);
  } catch (const sql::Failure& fault) {
    log_fault("queue", fault);  // On a full disk the owner can still read the card.
  }
}

std::optional<web::LineView> stored_line(sql::Connection& db, std::string_view id,
                                         std::string_view digest) {
  auto row = db.query(
      "SELECT line, thread FROM assessments WHERE id = ? AND ? IN (digest, '') AND line <> ''", id,
      digest);
  if (!row.next()) return std::nullopt;
  const auto stored = stored_object(row.view(0));
  web::LineView line{text_at(stored, "heading"),
                     text_at(stored, "name"),
                     text_at(stored, "excerpt"),
                     std::nullopt,
                     row.text(1),
                     text_at(stored, "original")};
  if (auto worst = text_at(stored, "worst"); !worst.empty()) {
    line.worst = {static_cast<Severity>(integer_at(stored, "level").value_or(0)), std::move(worst)};
  }
  return line;
}

}  // namespace postern

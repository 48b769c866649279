#include "gateway/features/registry/action_kind.hpp"

#include "gateway/base/crypto.hpp"

namespace postern {

web::Warning warning_view(const policy::Warning& warning) {
  return {warning.level, warning.text, warning.code, warning.about};
}

void show_evidence(const Evidence& evidence, web::CardView& card) {
  card.warnings = mapped(evidence.warnings, warning_view);
  card.remarks = evidence.remarks;
  card.file_texts = evidence.file_texts;
}

void ActionKind::describe(const web::CardContent& content, json::object& result) const {
  const auto* words = content.get_if<web::WordsCard>();
  if (words == nullptr) {
    result["lines"] = to_array(content.get<web::PlainCard>().lines);
    return;
  }
  Strings lines{words->heading, words->remark};
  if (words->mail && !words->mail->from.empty())
    lines.push_back(cat(words->mail_heading, ": ", words->mail->from.front().address));
  for (const auto& choice : words->choices) lines.push_back(cat("Choice: ", in_quotes(choice)));
  result["lines"] = to_array(lines);
  result["text"] = words->text;
  result["quoted"] = words->text;
  result["choices"] = to_array(words->choices);
}

void sort_warnings(web::CardView& card) {
  std::ranges::stable_sort(card.warnings, std::greater(), [](const web::Warning& warning) {
    return std::pair(warning.code == "incomplete", warning.level);
  });
  for (const auto& warning : card.warnings) {
    if (warning.level == Severity::note) continue;
    card.warnings_seen +=
        hex(crypto::sha256({warning.about.empty() ? warning.text : warning.about})).substr(0, 12) +
        ' ';
  }
}

void require_seen(const web::CardView& card, std::string_view seen) {
  const auto shown = split(seen, ' ');
  for (const auto key : split(card.warnings_seen, ' ')) {
    if (key.empty() || contains(shown, key)) continue;
    throw Error(Code::conflict,
                "This has a new warning since you opened it, so nothing was sent or done. Read it, "
                "and decide again.");
  }
}

}  // namespace postern

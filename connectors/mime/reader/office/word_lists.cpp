#include "connectors/mime/reader/office/word_lists.hpp"

#include "connectors/mime/reader/office/transcript.hpp"

namespace postern::mime::office {
namespace {

Node at_level(Node parent, const char* name, int level) {
  return parent.find_child_by_attribute(name, "w:ilvl", cat(level).c_str());
}

char numeral_style(std::string_view format) {
  if (format.ends_with("Letter")) return format.starts_with("upper") ? 'A' : 'a';
  if (format.ends_with("Roman")) return format.starts_with("upper") ? 'I' : 'i';
  return '1';
}

int start_in(Node start) { return std::clamp(start.attribute("w:val").as_int(), 0, 1'000'000); }

}  // namespace

WordLists::WordLists(Node numbering) {
  for (const auto each : numbering.children("w:num")) lists_[value_of(each, "w:numId")] = {each};
  for (const auto each : numbering.children("w:abstractNum"))
    definitions_[value_of(each, "w:abstractNumId")] = {each};
}

std::string WordLists::next_label(std::string_view list, int level) {
  const auto found = lists_.find(list);
  if (found == lists_.end() || level < 0 || level >= kLevels) return "";
  const auto instance = found->second.instance;
  auto& definition = definitions_[word_value(instance, "w:abstractNumId")];
  auto& counts = definition.counts;
  const auto rules = [&](int of) {
    const auto own = at_level(instance, "w:lvlOverride", of).child("w:lvl");
    return own ? own : at_level(definition.abstract, "w:lvl", of);
  };
  // Lists of one definition count on from each other, unless one names its own start.
  const auto restart = at_level(instance, "w:lvlOverride", level).child("w:startOverride");
  auto& count = counts.at(level);
  if (restart && !found->second.begun) {
    count = start_in(restart);
  } else {
    count = count ? *count + 1 : start_in(rules(level).child("w:start"));
  }
  found->second.begun = true;
  std::fill(counts.begin() + level + 1, counts.end(), std::nullopt);

  if (word_value(rules(level), "w:numFmt") == "bullet") return "- ";
  std::string label;
  const auto pattern = word_value(rules(level), "w:lvlText");
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const int of = pattern[i] == '%' && i + 1 < pattern.size() ? pattern[i + 1] - '1' : -1;
    if (of < 0 || of >= kLevels) {
      label += pattern[i];
      continue;
    }
    ++i;
    const auto format = rules(level).child("w:isLgl") ? "" : word_value(rules(of), "w:numFmt");
    if (format != "none")
      label += numeral(counts.at(of).value_or(start_in(rules(of).child("w:start"))),
                       numeral_style(format));
  }
  return label.empty() ? "" : label + ' ';
}

}  // namespace postern::mime::office

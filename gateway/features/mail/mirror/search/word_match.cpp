#include "gateway/features/mail/mirror/search/word_match.hpp"

#include <map>
#include "gateway/features/mail/mirror/store/languages.hpp"

namespace postern::mirror {
namespace {

// The ways to write the clause. A form of a word counts only in the languages that have it.
std::vector<Spelling> spellings(Reader& reader, const Clause& clause) {
  const auto& [terms, open_ended] = clause.phrase;
  Spelling written;
  each_term(terms, [&](auto term) { written.phrase.push_back({{cat(clause.tag, term)}}); });
  Word& last = written.phrase.back();
  if (open_ended) last = {.prefix = last.terms.front()};
  if (open_ended || clause.exact || written.phrase.size() > 1) return {written};
  const WordForms forms(terms);
  if (forms.prefix().empty()) return {written};

  std::map<Languages, Word> words;
  for (const auto& term :
       reader.terms(cat(clause.tag, forms.prefix()), clause.tag.size() + forms.longest())) {
    const auto form = std::string_view(term).substr(clause.tag.size());
    const auto languages = form == terms ? kAnyLanguage : forms.languages_of(form);
    if (languages != 0) words[languages].terms.push_back(term);
  }
  return mapped(words, [](const auto& entry) {
    auto marks = marks_of(entry.first);
    std::ranges::sort(marks);
    return Spelling{{entry.second}, {std::move(marks)}};
  });
}

// In thousandths. A second occurrence adds less than the first.
int saturated(int count) { return 2000 * count / (count + 1); }

// A word near the start is likelier to be what the text is about.
int body_score(const Occurrences& found) {
  return found.in_body == 0
             ? 0
             : saturated(found.in_body) + static_cast<int>(25'000 / (50 + found.first));
}

}  // namespace

int Match::score() const {
  int score = files ? body_score(*files) / 2 : 0;
  if (mail)
    score +=
        body_score(*mail) + (mail->in_subject > 0 ? 2500 : 0) + (mail->in_people > 0 ? 1500 : 0);
  return score;
}

WordMatch::WordMatch(ScopedReader& scoped, const Clause& clause) {
  const auto& scope = scoped.scope();
  Reader& reader = scoped.reader();
  auto all = spellings(reader, clause);
  if (scope.some_bodies(scoped.account())) mail_ = reader.hits(Index::mail, all);
  if (scope.some_attachments(scoped.account()) && clause.tag.empty())
    files_ = reader.hits(Index::files, all);
  if (scope.all_bodies(scoped.account())) return;
  // A mail's language is told from its body, so it must not count where that is closed.
  for (auto& spelling : all) spelling.marks = {};
  headers_ = reader.hits(Index::mail, std::move(all), Hits::Within::headers);
}

Position WordMatch::seek(Position at_most) {
  Position found = kNowhere;
  for (auto* hits : {&headers_, &mail_, &files_}) {
    if (*hits) found = std::max(found, (*hits)->seek(at_most));
  }
  return found;
}

Match WordMatch::at(Position position, const policy::ReadAccess& access) {
  auto& hits = access.bodies ? mail_ : headers_;
  return {hits ? hits->at(position) : std::nullopt,
          files_ && access.attachments ? files_->at(position) : std::nullopt};
}

int WordMatch::best_score(Position position) {
  for (auto* hits : {&headers_, &mail_, &files_}) {
    if (*hits) (*hits)->remember();
  }
  return std::max(at(position, {}).score(),
                  at(position, {.bodies = true, .attachments = true}).score());
}

}  // namespace postern::mirror

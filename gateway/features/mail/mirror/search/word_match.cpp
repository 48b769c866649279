#include "gateway/features/mail/mirror/search/word_match.hpp"

#include <map>
#include "gateway/features/mail/mirror/store/languages.hpp"

namespace postern::mirror {
namespace {

// The index answers a prefix only by reading all its hits. Up to so many terms, it is asked for
// each of them instead, and reads no more than a page needs.
constexpr std::size_t kMostCompletions = 32;

std::string either(const Strings& phrases) { return cat('(', join(phrases, " OR "), ')'); }

// The phrases that count as the clause, by the languages in which they do.
std::map<Languages, Strings> spellings(Reader& reader, const Clause& clause) {
  const auto& [terms, open_ended] = clause.phrase;
  const std::string phrase(trim(tagged(clause.tag, terms)));
  const bool one_term = terms.find(' ') == npos;
  std::map<Languages, Strings> found{{kAnyLanguage, {fts_string(phrase)}}};
  if (open_ended) {
    const auto completions =
        one_term ? reader.terms(phrase, kEndless, kMostCompletions + 1) : Strings();
    if (!one_term || completions.size() > kMostCompletions) {
      found[kAnyLanguage].front() += '*';
    } else if (!completions.empty()) {
      found[kAnyLanguage] = mapped(completions, fts_string);
    }
  } else if (one_term && !clause.exact) {
    const WordForms forms(terms);
    if (forms.prefix().empty()) return found;
    for (const auto& term :
         reader.terms(cat(clause.tag, forms.prefix()), clause.tag.size() + forms.longest())) {
      const auto languages =
          term == phrase ? 0 : forms.languages_of(std::string_view(term).substr(clause.tag.size()));
      if (languages != 0) found[languages].push_back(fts_string(term));
    }
  }
  return found;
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
  Strings in_any_language;
  Strings in_its_language;
  for (const auto& [languages, phrases] : spellings(scoped.reader(), clause)) {
    in_any_language.push_back(either(phrases));
    in_its_language.push_back(languages == kAnyLanguage
                                  ? either(phrases)
                                  : cat('(', either(phrases), " AND ",
                                        either(mapped(marks_of(languages), fts_string)), ')'));
  }
  const auto& scope = scoped.scope();
  Reader& reader = scoped.reader();
  // A mail's language is told from its body, so it must not count where that is closed.
  if (!scope.all_bodies(scoped.account()))
    headers_.emplace(reader.hits(Index::mail, "{subject people}:" + either(in_any_language)));
  if (scope.some_bodies(scoped.account()))
    mail_.emplace(reader.hits(Index::mail, either(in_its_language)));
  if (scope.some_attachments(scoped.account()) && clause.tag.empty())
    files_.emplace(reader.hits(Index::files, either(in_its_language)));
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

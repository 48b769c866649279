// The forms of a word. The index holds words as they were written, so that a quoted one is exact.
// A search asks for each form, in the mail whose language has that form.
#pragma once

#include "policy/values/text.hpp"

namespace postern::mirror {

// A set of languages, one bit each.
using Languages = unsigned;
// English words turn up in any mail, and Russian forms can be taken for no other language's.
constexpr Languages kAnyLanguage = 1;

// Terms for the index that name the languages of a text with these terms. They name all languages
// if the text is too short to tell.
std::string language_marks(std::string_view head, std::string_view body);
Strings marks_of(Languages languages);

class WordForms {
 public:
  // `word` is one term.
  explicit WordForms(std::string word);

  // Every form begins with this, and has at most longest() bytes. Empty if the word has no forms.
  std::string_view prefix() const { return prefix_; }
  std::size_t longest() const;
  // Those in which the term is a form of the word.
  Languages languages_of(std::string_view term) const;

 private:
  struct Stem {
    std::string text, prefix;
  };
  std::string word_, prefix_;
  std::vector<Stem> stems_;  // By language.
};

}  // namespace postern::mirror

#include "gateway/features/mail/mirror/store/languages.hpp"

#include <libstemmer.h>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <new>
#include "gateway/features/mail/mirror/index/terms.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mirror {
namespace {

struct Language {
  const char* code;
  std::string_view common_words;  // Folded. Each has at most four bytes.
  bool in_any_mail = false;
};

constexpr std::array<Language, 12> kLanguages = {{
    {"en", "the and you that with have this are your from will was be it of to", true},
    {"ru", "", true},
    {"de", "und der die das ist ich wir sie mit ein eine den auf zu von fur sind im"},
    {"fr", "le les des est vous nous pour une et du dans avec je pas au sont"},
    {"es", "el los las que por para con una del es y su esta hola"},
    {"it", "il che di per non una con sono del gli ho alla nel ciao"},
    {"pt", "nao que para com uma os voce em da dos ao seu sua ola"},
    {"nl", "het een van ik niet voor zijn op te dat wij bij naar je"},
    {"sv", "och att det jag ar inte som till med ett har vi hej"},
    {"da", "og det jeg er ikke som til med af har vi hej"},
    {"no", "og det jeg er ikke som til med av har vi hei"},
    {"fi", "ja ei se etta olen oli mina kun myos ovat voi hei"},
}};

// A shorter stem would make forms of too many other words.
constexpr std::size_t kShortestStem = 3;
constexpr std::size_t kLongestEnding = 5;
// The language is told from so much of a text's start.
constexpr std::size_t kSampleBytes = 2048;

Languages bit_of(std::size_t language) { return Languages{2} << language; }

// A word of at most four bytes, as a number.
std::uint32_t packed(std::string_view word) {
  std::uint32_t bytes = 0;
  for (const unsigned char c : word) bytes = bytes << 8 | c;
  return bytes;
}

boost::unordered_flat_map<std::uint32_t, Languages> common_words() {
  boost::unordered_flat_map<std::uint32_t, Languages> all;
  for (std::size_t i = 0; i < kLanguages.size(); ++i)
    each_term(kLanguages.at(i).common_words, [&](auto word) { all[packed(word)] |= bit_of(i); });
  return all;
}

// It lasts until this thread's next call for that language.
std::string_view stem_of(std::size_t language, std::string_view term) {
  using Stemmer = std::unique_ptr<sb_stemmer, decltype([](auto* s) { sb_stemmer_delete(s); })>;
  thread_local std::array<Stemmer, kLanguages.size()> stemmers;
  auto& stemmer = stemmers.at(language);
  if (!stemmer) stemmer.reset(sb_stemmer_new(kLanguages.at(language).code, nullptr));
  const auto* bytes = reinterpret_cast<const sb_symbol*>(term.data());
  const auto* stem =
      stemmer ? sb_stemmer_stem(stemmer.get(), bytes, static_cast<int>(term.size())) : nullptr;
  if (stem == nullptr) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(stem),
          static_cast<std::size_t>(sb_stemmer_length(stemmer.get()))};
}

std::string_view shared_start(std::string_view a, std::string_view b) {
  return utf8_prefix(a, std::ranges::mismatch(a, b).in1 - a.begin());
}

// The stemmers miss some plurals once the accents are gone: facturación and facturaciones,
// reunião and reuniões.
std::string singular(std::string_view word) {
  if (word.ends_with("ones")) return std::string(word.substr(0, word.size() - 2));
  if (word.ends_with("oes")) return cat(word.substr(0, word.size() - 3), "ao");
  return std::string(word);
}

std::string_view stem_in(std::size_t language, std::string_view term) {
  const std::string_view code = kLanguages.at(language).code;
  return code == "es" || code == "pt" ? stem_of(language, singular(term)) : stem_of(language, term);
}

}  // namespace

Strings marks_of(Languages languages) {
  Strings marks;
  for (std::size_t i = 0; i < kLanguages.size(); ++i) {
    const auto& language = kLanguages.at(i);
    if ((languages & bit_of(i)) != 0 && !language.in_any_mail)
      marks.push_back(cat("\u00ac", language.code));
  }
  return marks;
}

std::string language_marks(std::string_view head, std::string_view body) {
  static const auto common = common_words();
  std::array<int, kLanguages.size()> counts{};
  for (const auto terms : {head, body}) {
    each_term(terms.substr(0, kSampleBytes), [&](std::string_view term) {
      const auto found = term.size() <= 4 ? common.find(packed(term)) : common.end();
      if (found == common.end()) return;
      for (std::size_t i = 0; i < counts.size(); ++i)
        counts.at(i) += (found->second & bit_of(i)) != 0 ? 1 : 0;
    });
  }
  // A mail may be in two languages, as an answer and its quotation are.
  const int most = std::ranges::max(counts);
  Languages found = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (most < 2 || counts.at(i) >= 3 || counts.at(i) * 3 >= most) found |= bit_of(i);
  }
  return join(marks_of(found), " ");
}

WordForms::WordForms(std::string word) : word_(std::move(word)) {
  if (word_.size() < kShortestStem || word_.find_first_of("0123456789") != npos) return;
  prefix_ = word_;
  for (std::size_t i = 0; i < kLanguages.size(); ++i) {
    const std::string stem(stem_in(i, word_));
    auto prefix = shared_start(stem, word_);
    // A stem's last vowel may be none of a form's: company and companies, hope and hoping.
    if (prefix.size() > kShortestStem && std::string_view("aeiouy").find(prefix.back()) != npos)
      prefix.remove_suffix(1);
    if (prefix.size() > kShortestStem && prefix.ends_with("al"))
      prefix.remove_suffix(1);  // journaux
    if (prefix.size() < kShortestStem) prefix = utf8_prefix(word_, kShortestStem + 1);
    if (prefix.size() < prefix_.size()) prefix_ = prefix;
    stems_.push_back({stem, std::string(prefix)});
  }
}

std::size_t WordForms::longest() const {
  const bool two_bytes_each = static_cast<unsigned char>(word_.back()) >= 0x80;
  return word_.size() + kLongestEnding * (two_bytes_each ? 2 : 1);
}

Languages WordForms::languages_of(std::string_view term) const {
  Languages found = 0;
  for (std::size_t i = 0; i < stems_.size(); ++i) {
    if (!term.starts_with(stems_[i].prefix) || stem_in(i, term) != stems_[i].text) continue;
    if (kLanguages.at(i).in_any_mail) return kAnyLanguage;
    found |= bit_of(i);
  }
  return found;
}

}  // namespace postern::mirror

// Warnings on what a mail holds. The words are an agent's, and the quotation a stranger's.
#include <unordered_set>

#include "policy/prose.hpp"
#include "policy/values/unicode.hpp"
#include "policy/warnings/report.hpp"
#include "policy/warnings/sensitive.hpp"

namespace postern::policy {
namespace {

// Whether the quotation only goes back to people who have it.
bool quotation_is_old_news(const Report& report) {
  for (std::size_t i = 0; i < report.standings.size() && report.facts.original; ++i) {
    if (!report.has_seen(i, report.facts.original->mail)) return false;
  }
  return report.facts.original.has_value();
}

void check_sensitive(Report& report) {
  constexpr std::size_t kNamed = 5;
  const auto& mail = report.facts.mail;
  std::unordered_set<std::string_view> seen;
  std::size_t named[2] = {};  // Of each kind, so that many of one cannot crowd out the other.
  const auto search = [&](std::string_view text, std::string_view place, bool old_news) {
    for (const auto& one : find_sensitive(text)) {
      const bool key = one.kind == Sensitive::Kind::key;
      // A private key that lacks its last line runs to the end of whichever text it is in.
      if (!seen.insert(one.value.substr(0, 128)).second) continue;
      const auto count = ++named[key ? 1 : 0];
      if (count > kNamed + 1) continue;
      const auto level = old_news ? Severity::note : key ? Severity::danger : Severity::caution;
      report.add(level, key ? "key" : "card_number",
                 count > kNamed
                     ? cat(place, " holds more ", key ? "keys." : "card numbers.")
                     : cat(place, " holds what looks like ", one.name, " (", one.hint, ")."));
    }
  };
  search(mail.subject, "The subject",
         quotation_is_old_news(report) && !report.facts.original->mail.subject.empty() &&
             mail.subject.size() <= report.facts.original->mail.subject.size() + 5 &&
             mail.subject.ends_with(report.facts.original->mail.subject));
  search(mail.words, "The text", false);
  for (const auto& to : mail.recipients) search(to.name, "A recipient's name", false);
  for (const auto& file : mail.attachments) {
    search(file.filename, "A file's name", false);
    search(file.text, cat("The file ", excerpt(file.filename)), false);
  }
  search(mail.text, report.facts.original ? "The quoted text" : "The text",
         quotation_is_old_news(report));
}

struct Invisibles {
  std::size_t count = 0;
  char32_t example = 0;
  bool deceptive = false;
};

// These reorder what is shown, or spell out text that is not shown at all.
bool is_deceptive(char32_t c) {
  return c == 0x202D || c == 0x202E || (c >= 0xE0000 && c <= 0xE007F);
}

// One joiner or selector is part of an emoji, and of ordinary Persian, Hindi or Hebrew writing.
bool is_spelling(char32_t before, char32_t c, std::string_view rest) {
  if (c == 0xFE0E || c == 0xFE0F) {
    return (before >= 0xA9 && !is_invisible(before)) || rest.starts_with("\u20E3");
  }
  return c >= 0x200C && c <= 0x200F && before >= 0x590 &&
         (before == 0xFE0F || !is_invisible(before));
}

void find_invisibles(std::string_view text, Invisibles& found) {
  for (char32_t before = 0; !text.empty();) {
    const char32_t c = take_character(text);
    if (is_invisible(c) && c != '\n' && c != '\t' && !(c == '\r' && text.starts_with('\n')) &&
        !is_spelling(before, c, text)) {
      if (found.count++ == 0 || (is_deceptive(c) && !found.deceptive)) found.example = c;
      found.deceptive = found.deceptive || is_deceptive(c);
    }
    before = c;
  }
}

void check_invisibles(Report& report) {
  const auto& mail = report.facts.mail;
  Invisibles found;
  find_invisibles(mail.words, found);
  const auto& original = report.facts.original;
  // A reply takes its subject from the original.
  auto subject = mail.subject;
  if (original && subject.ends_with(original->mail.subject)) {
    subject.remove_suffix(original->mail.subject.size());
  }
  find_invisibles(subject, found);
  for (const auto& file : mail.attachments) find_invisibles(file.filename, found);
  for (std::size_t i = 0; i < mail.recipients.size(); ++i) {
    if (!report.standings[i].on_original) find_invisibles(mail.recipients[i].name, found);
  }
  const bool written = found.count > 0;
  if (!written) {
    for (const auto text : {mail.subject, mail.text}) find_invisibles(text, found);
    for (const auto& to : mail.recipients) find_invisibles(to.name, found);
  }
  if (found.count == 0) return;
  std::string example;
  append_character(example, found.example);
  const auto level = written ? (found.deceptive ? Severity::danger : Severity::caution)
                     : found.deceptive && !quotation_is_old_news(report) ? Severity::caution
                                                                         : Severity::note;
  report.add(level, "invisible",
             cat(written || !original ? "This holds " : "What is taken from the original holds ",
                 counted(static_cast<std::int64_t>(found.count), "invisible character"),
                 found.count > 1 ? ", such as " : ", ", reveal_invisible(example, ""),
                 found.deceptive ? ", which can hide or reorder text." : "."));
}

void check_padding(Report& report) {
  constexpr std::size_t kScreenful = 12;
  constexpr std::size_t kLineWidth = 80;
  std::size_t gap = 0;  // In columns.
  auto words = trim(report.facts.mail.words);
  while (!words.empty() && gap < kScreenful * kLineWidth) {
    const char32_t c = take_character(words);
    const bool space = c == ' ' || c == 0xA0 || c == 0x3000 || (c >= 0x2000 && c <= 0x200A);
    gap = c == '\n' ? gap + kLineWidth : c == '\t' ? gap + 8 : space || c == '\r' ? gap + 1 : 0;
  }
  if (words.empty()) return;
  report.add(Severity::caution, "padding",
             cat("The text goes on after a long blank stretch, with ", excerpt(words), "."));
}

constexpr std::string_view kPromises =
    "i attached|i've attached|i’ve attached|have attached|i attach|am attaching|i'm attaching|"
    "i’m attaching|are attaching|find attached|see attached|see the attach|see attachment|"
    "attached is|attached are|attached you|attached please|is attached|are attached|attached here|"
    "find enclosed|have enclosed|i enclose|anbei|im anhang find|im anhang send|angehängt|ci-joint|"
    "te adjunto|le adjunto|adjunto el|adjunto la|segue em anexo|envio em anexo|in allegato|"
    "bijgevoegd|w załączeniu|w załączniku|bifogar|ekte |прилагаю|рикрепляю|о вложении|у вкладенні|"
    "添付します|添付しました|添付いたし|见附件|請見附件|附上|첨부합니다|첨부했|첨부드립|terlampir|"
    "đính kèm";
constexpr std::string_view kMentions = "attached|pièce jointe|im anhang|adjunto|em anexo";
constexpr std::string_view kDenials = "no |not |nothing|n't|n’t|forgot|kein|nicht|pas ";

bool has_phrase(std::string_view text, std::string_view phrases) {
  for (const auto phrase : split(phrases, '|')) {
    for (auto at = text.find(phrase); at != npos; at = text.find(phrase, at + 1)) {
      if (!is_letter(byte_at(text, at - 1)) || phrase.starts_with("n'") ||
          phrase.starts_with("n’")) {
        return true;
      }
    }
  }
  return false;
}

void check_missing_attachment(Report& report) {
  const auto& facts = report.facts;
  if (!facts.mail.attachments.empty()) return;
  auto words =
      lower(facts.original ? facts.mail.words
                           : std::string_view(cat(facts.mail.subject, ".", facts.mail.words)));
  std::string own;
  for (const auto line : split(words, '\n')) {
    if (!line.starts_with('>')) own += cat(trim(line), ' ');
  }
  if (!has_phrase(own, kPromises) && !has_phrase(own, kMentions)) return;
  // In a reply or a forward, "the attached plan" is most often the other person's.
  bool promised = false;
  for (const auto sentence : split(own, '.')) {
    const bool said =
        has_phrase(sentence, kPromises) || (!facts.original && has_phrase(sentence, kMentions));
    promised = promised || (said && !has_phrase(sentence, kDenials));
  }
  const bool forward = facts.original && facts.original->forwarded;
  report.add(promised && !forward ? Severity::caution : Severity::note, "missing_attachment",
             "The text speaks of an attachment, but the mail has none.");
}

}  // namespace

void check_content(Report& report) {
  check_sensitive(report);
  check_invisibles(report);
  check_padding(report);
  check_missing_attachment(report);
}

}  // namespace postern::policy

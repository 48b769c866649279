// The text written here comes from strangers and agents. None of it may become markup, and none of
// it may be there without being seen.
#include "web/markup/html.hpp"

#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern::web {
namespace {

constexpr std::size_t kMostNamed = 6;  // Of the invisible characters in one run.
constexpr std::int64_t kMostBlankLines = 4;
constexpr std::int64_t kMostSpacesInProse = 60;
constexpr std::int64_t kMostSpacesInLine = 8;

void escape(std::string& out, std::string_view text) {
  for (const char c : text) {
    switch (c) {
      case '&':
        out += "&amp;";
        break;
      case '<':
        out += "&lt;";
        break;
      case '>':
        out += "&gt;";
        break;
      case '"':
        out += "&quot;";
        break;
      case '\'':
        out += "&#39;";
        break;
      default:
        out += c;
    }
  }
}

// Unicode's category Zs.
bool is_space(char32_t c) {
  return c == ' ' || c == 0xA0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x202F ||
         c == 0x205F || c == 0x3000;
}

// Persian, the scripts of India and emoji need these in ordinary words.
bool is_joiner(char32_t c) { return c == 0x200C || c == 0x200D || c == 0xFE0F; }

// "⟨U+202E⟩"
std::string name_of(char32_t c) {
  std::string character;
  append_character(character, c);
  return reveal_invisible(character, "");
}

// Writes text between tags, a run of like characters at a time.
class ContentWriter {
 public:
  ContentWriter(std::string& out, std::string_view text, bool prose)
      : out_(out), rest_(text), prose_(prose) {}

  void write() {
    for (bool after_foreign_letter = false; !rest_.empty();) {
      const Kind kind = next_kind();
      const std::string_view run = take_run(kind);
      if (kind == Kind::visible) escape(out_, run);
      if (kind == Kind::blank) write_blanks(run);
      if (kind == Kind::invisible) write_invisible(run, after_foreign_letter);
      after_foreign_letter = kind == Kind::visible && static_cast<unsigned char>(run.back()) > 0x7F;
    }
  }

 private:
  enum class Kind { visible, blank, invisible };

  Kind take(std::string_view& text) const {
    const char32_t c = take_character(text);
    const bool layout = c == '\n' || c == '\t' || (c == '\r' && text.starts_with('\n'));
    if (is_space(c) || (prose_ && layout)) return Kind::blank;
    return is_invisible(c) ? Kind::invisible : Kind::visible;
  }

  Kind next_kind() const {
    std::string_view ahead = rest_;
    return take(ahead);
  }

  std::string_view take_run(Kind kind) {
    const std::string_view start = rest_;
    for (auto ahead = rest_; !ahead.empty() && take(ahead) == kind;) rest_ = ahead;
    return start.substr(0, start.size() - rest_.size());
  }

  // Padding could push the rest of a text out of sight.
  void write_blanks(std::string_view run) {
    std::int64_t breaks = 0;
    std::int64_t spaces = 0;
    for (auto left = run; !left.empty();) {
      const char32_t c = take_character(left);
      if (c != '\r') ++(c == '\n' ? breaks : spaces);
    }
    if (breaks - 1 > kMostBlankLines) {
      out_ += cat(R"(<span class="padding lines" dir="ltr">)", breaks - 1, " blank lines</span>");
    } else if (spaces > (prose_ ? kMostSpacesInProse : kMostSpacesInLine)) {
      out_ += cat(R"(<span class="padding" dir="ltr">)", spaces, " blank spaces</span>");
      out_.append(static_cast<std::size_t>(breaks), '\n');
    } else {
      out_ += run;
    }
  }

  void write_invisible(std::string_view run, bool after_foreign_letter) {
    std::string names;
    std::size_t count = 0;
    bool all_joiners = true;
    for (auto left = run; !left.empty();) {
      const char32_t c = take_character(left);
      all_joiners = all_joiners && is_joiner(c);
      if (++count <= kMostNamed) names += name_of(c);
    }
    if (count > kMostNamed) names += cat(" and ", count - kMostNamed, " more");
    if (after_foreign_letter && all_joiners && count <= 2) {
      // It keeps its effect and gets a thin mark, so that the word stays readable.
      out_ += cat(run, R"(<span class="joiner" title=")", names, R"("></span>)");
    } else {
      out_ += cat(R"(<span class="unseen" dir="ltr" title="Invisible in a mail program">)", names,
                  "</span>");
    }
  }

  std::string& out_;
  std::string_view rest_;
  bool prose_;
};

}  // namespace

Html& Html::operator+=(const Html& more) {
  bytes_ += more.bytes_;
  return *this;
}

void Html::write(std::string_view text, Place place) {
  if (place == Place::content) {
    ContentWriter(bytes_, repair_utf8(text), false).write();
  } else {
    escape(bytes_, reveal_invisible(text, ""));
  }
}

void Html::write(Prose prose, Place /*place*/) {
  ContentWriter(bytes_, repair_utf8(prose.text), true).write();
}

void Html::write(Typed typed, Place /*place*/) { escape(bytes_, repair_utf8(typed.text)); }

void Html::write(const LocalUrl& url, Place /*place*/) { escape(bytes_, url.str()); }

void Html::write(OutsideUrl url, Place /*place*/) {
  escape(bytes_,
         url.text.starts_with("https://") || url.text.starts_with("http://") ? url.text : "/");
}

void Html::write(const Html& inner, Place /*place*/) { *this += inner; }

}  // namespace postern::web

// Markup that only a string literal can supply. Every other string is written as text.
//
//   html(R"(<a href="{}" title="{}">{}</a>)", url, title, label)
//
// The compiler checks each {} against its place: a link takes only a LocalUrl, Html goes only
// between tags, and nothing goes into a tag outside the quotes of a known attribute.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "web/markup/url.hpp"

namespace postern::web {

// Text whose line breaks count. Its element needs `white-space: pre-wrap`.
struct Prose {
  std::string_view text;
};

// What a form's field holds. It must come back unchanged, so nothing in it is made visible.
struct Typed {
  std::string_view text;
};

// The one kind of link that leaves the dashboard: to a provider's page, or back to a client. It
// must start with https:// or http://.
struct OutsideUrl {
  std::string_view text;
};

enum class Place {
  content,  // Between tags.
  label,    // An attribute's value or the page's title, where no tag can be.
  link,
  forbidden,
};

// The place of a value that follows `markup`.
constexpr Place place_after(std::string_view markup) {
  const auto open = markup.rfind('<');
  if (open == std::string_view::npos) return Place::content;
  const auto tag = markup.substr(open);
  if (tag.find('>') != std::string_view::npos) {
    if (tag.starts_with("<script") || tag.starts_with("<style")) return Place::forbidden;
    return tag.starts_with("<title") ? Place::label : Place::content;
  }
  std::size_t quotes = 0;
  for (const char c : tag) quotes += c == '"' ? 1 : 0;
  if (quotes % 2 == 0) return Place::forbidden;
  const auto quote = tag.rfind('"');
  const auto start = tag.find_last_of(" \n", quote) + 1;
  const auto name = tag.substr(start, quote - start);
  if (name == "href=" || name == "src=" || name == "action=") {
    return quote + 1 == tag.size() ? Place::link : Place::forbidden;
  }
  for (const std::string_view inert :
       {"class=", "title=", "value=", "datetime=", "id=", "for=", "name=", "placeholder=",
        "autocomplete=", "max=", "x=", "y=", "width=", "height="}) {
    if (name == inert) return Place::label;
  }
  return name.starts_with("aria-") || name.starts_with("data-") ? Place::label : Place::forbidden;
}

class Html;

template <class Value>
constexpr bool fits(Place place) {
  if (std::is_same_v<Value, LocalUrl>) return place == Place::link || place == Place::label;
  if (std::is_same_v<Value, OutsideUrl>) return place == Place::link;
  if (std::is_same_v<Value, Html> || std::is_same_v<Value, Prose>) return place == Place::content;
  return place == Place::content || place == Place::label;
}

// A literal, cut at each {}. One that does not suit its values does not compile.
template <class... Values>
class Markup {
 public:
  consteval Markup(const char* literal) {
    const std::string_view whole = literal;
    std::size_t start = 0;
    for (std::size_t i = 0; i < sizeof...(Values); ++i) {
      const auto hole = whole.find("{}", start);
      require(hole != std::string_view::npos);
      pieces_[i] = whole.substr(start, hole - start);
      places_[i] = place_after(whole.substr(0, hole));
      start = hole + 2;
    }
    pieces_.back() = whole.substr(start);
    require(pieces_.back().find("{}") == std::string_view::npos);
    require(place_after(whole) == Place::content);
    [[maybe_unused]] std::size_t next = 0;
    (require(fits<Values>(places_[next++])), ...);
  }

 private:
  friend class Html;

  static void markup_does_not_suit_its_values() {}
  static constexpr void require(bool holds) {
    if (!holds) markup_does_not_suit_its_values();
  }

  std::array<std::string_view, sizeof...(Values) + 1> pieces_{};
  std::array<Place, sizeof...(Values) + 1> places_{};
};

class Html {
 public:
  // Values are strings, Prose, Typed, URLs or Html. In a string, characters that cannot be seen
  // are shown by their numbers, and a long run of blanks by its length.
  template <class... Values>
  Html& add(const Markup<std::type_identity_t<Values>...>& markup, const Values&... values) {
    [[maybe_unused]] std::size_t next = 0;
    ((bytes_ += markup.pieces_[next], write(values, markup.places_[next]), ++next), ...);
    bytes_ += markup.pieces_.back();
    return *this;
  }
  Html& operator+=(const Html& more);

  bool empty() const { return bytes_.empty(); }
  std::string release() && { return std::move(bytes_); }

 private:
  void write(std::string_view text, Place place);
  void write(Prose prose, Place place);
  void write(Typed typed, Place place);
  void write(const LocalUrl& url, Place place);
  void write(OutsideUrl url, Place place);
  void write(const Html& inner, Place place);

  std::string bytes_;
};

template <class... Values>
Html html(const Markup<std::type_identity_t<Values>...>& markup, const Values&... values) {
  Html made;
  made.add<Values...>(markup, values...);
  return made;
}

}  // namespace postern::web

#include "policy/grant_field.hpp"

#include <array>

namespace postern::policy {
namespace {

using Kind = GrantNode::Kind;

struct Table {
  std::string_view path;
  std::string_view keys;
};
constexpr std::array<Table, 9> kTables = {{
    {"", "expires accounts may_ask may_tell memory mail calendar http model upstream"},
    {"mail", "read send organize"},
    {"mail.read", "folders max_age exclude_addresses bodies attachments pictures secrets"},
    {"mail.send", "mode recipients max_recipients per_day attachments"},
    {"mail.organize", "folders labels unsubscribe"},
    {"calendar", "calendars read write attendees per_day"},
    {"http", "service methods paths query mode per_day"},
    {"model", "name models per_day"},
    {"upstream", "name tools mode per_day"},
}};

std::string place(std::string_view path) {
  return path.empty() ? "at the top of the grant, before any table" : cat("in [", path, "]");
}

std::string advice_on_key(std::string_view key, std::string_view path) {
  Strings known;
  Strings homes;
  for (const auto& table : kTables) {
    const auto keys = split(table.keys, ' ');
    if (table.path == path) known = Strings(keys.begin(), keys.end());
    if (table.path == cat("mail.", key)) return cat("The table is called [", table.path, "].");
    if (contains(keys, key)) homes.push_back(place(table.path));
  }
  if (!homes.empty()) return cat("It belongs ", join(homes, " or "), ".");
  if (key.starts_with("mail.")) return R"(Nest the tables, as in {"mail": {"read": {}}}.)";
  return suggestion(key, known);
}

}  // namespace

void Field::refuse(std::string_view message) const {
  if (node_->line != 0) throw error_at_line(node_->line, message);
  if (path_.empty()) throw invalid(std::string(message));
  throw invalid(cat("In the grant, at ", in_quotes(path_), ": ", message)).at(path_, message);
}

void Field::require_table() const {
  if (node_->kind != Kind::table) {
    if (path_.empty()) refuse(R"(A grant must be an object, such as {"mail": {"read": {}}}.)");
    must_be(node_->line != 0 ? cat("a table. Write [", path_, "] on a line of its own")
                             : "an object, such as {}");
  }
  const auto* table =
      std::ranges::find_if(kTables, [&](const Table& t) { return t.path == path_; });
  for (const auto& child : node_->children) {
    if (contains(split(table->keys, ' '), child.key)) continue;
    member(child).refuse(cat(in_quotes(child.key), " is not a known key",
                             path_.empty() ? "" : cat(" of [", path_, "]"), ". ",
                             advice_on_key(child.key, path_)));
  }
}

std::optional<Field> Field::find(std::string_view key) const {
  for (const auto& child : node_->children) {
    if (child.key == key) return member(child);
  }
  return std::nullopt;
}

Field Field::require(std::string_view key, std::string_view advice) const {
  auto field = find(key);
  if (!field) refuse(cat("[", path_, "] needs '", key, "'. ", advice));
  return *std::move(field);
}

bool Field::boolean() const {
  if (node_->kind != Kind::boolean) must_be("true or false, without quotes");
  return node_->number != 0;
}

int Field::count() const {
  if (node_->kind != Kind::integer || node_->number < 0 || node_->number > 1'000'000'000) {
    must_be("a whole number from 0 to 1000000000, without quotes");
  }
  return static_cast<int>(node_->number);
}

std::string_view Field::text(std::string_view example) const {
  if (node_->kind != Kind::text) must_be(cat("text in quotes, such as ", example));
  return trim(node_->text);
}

bool Field::chooses(std::string_view first, std::string_view second) const {
  const auto both = cat('"', first, "\" or \"", second, '"');
  const auto word = text(both);
  if (!iequals(word, first) && !iequals(word, second)) {
    must_be(cat(both, ", not ", in_quotes(word)));
  }
  return iequals(word, second);
}

std::vector<Field> Field::items() const {
  if (node_->kind == Kind::text) return {*this};
  std::vector<Field> out;
  bool all_text = node_->kind == Kind::list;
  for (const auto& child : node_->children) {
    all_text = all_text && child.kind == Kind::text;
    out.emplace_back(child, path_);
  }
  if (!all_text) must_be(R"(a list of texts in quotes, such as ["one", "two"])");
  return out;
}

void Field::must_be(std::string_view what) const {
  refuse(cat('\'', path_, "' must be ", what, "."));
}

Field Field::member(const GrantNode& child) const {
  return {child, path_.empty() ? child.key : cat(path_, '.', child.key)};
}

std::vector<Field> Field::tables(std::string_view key) const {
  const auto field = find(key);
  if (!field) return {};
  if (field->node_->kind != Kind::list) return {*field};
  std::vector<Field> out;
  for (const auto& child : field->node_->children) out.emplace_back(child, field->path_);
  return out;
}

}  // namespace postern::policy

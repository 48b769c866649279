// Checks a grant. The owner writes them, and so does an agent that narrows a token or asks for
// more. Whatever is not understood is refused, never skipped.
#include "policy/grant.hpp"

#include <array>

#include "policy/grant_document.hpp"
#include "policy/values/folder.hpp"

namespace postern::policy {
namespace {

using Kind = GrantNode::Kind;

struct Table {
  std::string_view path;
  std::string_view keys;
};
constexpr std::array<Table, 5> kTables = {{
    {"", "expires accounts may_ask mail"},
    {"mail", "read send organize"},
    {"mail.read", "folders max_age exclude_addresses bodies attachments secrets"},
    {"mail.send", "mode recipients max_recipients per_day attachments"},
    {"mail.organize", "folders"},
}};
constexpr std::array<std::string_view, 3> kUnsupported = {"calendar", "http", "model"};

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

// One value and the path of keys that leads to it. Each reader throws an Error that says where.
class Field {
 public:
  Field(const GrantNode& node, std::string path) : node_(&node), path_(std::move(path)) {}

  [[noreturn]] void refuse(std::string_view message) const {
    if (node_->line != 0) throw error_at_line(node_->line, message);
    throw invalid(path_.empty() ? std::string(message)
                                : cat("In the grant, at ", in_quotes(path_), ": ", message));
  }

  void require_table() const {
    if (node_->kind != Kind::table) {
      if (path_.empty()) refuse(R"(A grant must be an object, such as {"mail": {"read": {}}}.)");
      must_be(node_->line != 0 ? cat("a table. Write [", path_, "] on a line of its own")
                               : "an object, such as {}");
    }
    const auto* table = std::find_if(kTables.begin(), kTables.end(),
                                     [&](const Table& t) { return t.path == path_; });
    for (const auto& child : node_->children) {
      if (contains(split(table->keys, ' '), child.key)) continue;
      if (path_.empty() && contains(kUnsupported, child.key)) {
        member(child).refuse(cat(in_quotes(child.key), " is not enforced by this version of ",
                                 "Postern yet. Remove that part of the grant."));
      }
      member(child).refuse(cat(in_quotes(child.key), " is not a known key",
                               path_.empty() ? "" : cat(" of [", path_, "]"), ". ",
                               advice_on_key(child.key, path_)));
    }
  }

  std::optional<Field> find(std::string_view key) const {
    for (const auto& child : node_->children) {
      if (child.key == key) return member(child);
    }
    return std::nullopt;
  }

  Field require(std::string_view key, std::string_view advice) const {
    auto field = find(key);
    if (!field) refuse(cat("[", path_, "] needs '", key, "'. ", advice));
    return *std::move(field);
  }

  bool boolean() const {
    if (node_->kind != Kind::boolean) must_be("true or false, without quotes");
    return node_->number != 0;
  }

  int count() const {
    if (node_->kind != Kind::integer || node_->number < 0 || node_->number > 1'000'000'000) {
      must_be("a whole number from 0 to 1000000000, without quotes");
    }
    return static_cast<int>(node_->number);
  }

  std::string_view text(std::string_view example) const {
    if (node_->kind != Kind::text) must_be(cat("text in quotes, such as ", example));
    return trim(node_->text);
  }

  // Whether it is the second of the two words.
  bool chooses(std::string_view first, std::string_view second) const {
    const auto both = cat('"', first, "\" or \"", second, '"');
    const auto word = text(both);
    if (!iequals(word, first) && !iequals(word, second)) {
      must_be(cat(both, ", not ", in_quotes(word)));
    }
    return iequals(word, second);
  }

  Seconds duration() const { return take(parse_duration(text("\"30d\""))); }

  // A bare string stands for a list of one.
  std::vector<Field> items() const {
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

  template <class T>
  T take(Result<T> result) const {
    if (!result) refuse(result.error().message());
    return std::move(result).value();
  }

 private:
  [[noreturn]] void must_be(std::string_view what) const {
    refuse(cat('\'', path_, "' must be ", what, "."));
  }
  Field member(const GrantNode& child) const {
    return {child, path_.empty() ? child.key : cat(path_, '.', child.key)};
  }

  const GrantNode* node_;
  std::string path_;
};

Strings names(const Field& field, std::string_view noun) {
  Strings out;
  for (const auto& item : field.items()) {
    const auto name = item.text("\"work\"");
    if (name.empty() || name.size() > 1024 || name.find_first_of("\r\n") != name.npos) {
      item.refuse(cat(in_quotes(name), " is not the name of any ", noun, "."));
    }
    if (name == "*" || name.ends_with("/*")) {
      item.refuse(cat("A * does not work here. List each ", noun, " by its name."));
    }
    out.emplace_back(name);
  }
  return out;
}

Strings folder_names(const Field& field) {
  auto out = names(field, "folder");
  for (auto& name : out) {
    if (const auto role = role_named(name); role != Role::none) name = role_name(role);
  }
  return out;
}

AddressSet exclusions(const Field& field) {
  Strings patterns;
  for (const auto& item : field.items()) {
    patterns.push_back(item.take(AddressSet::canonical(item.text("\"*@example.org\""))));
    if (patterns.back() == "*") {
      item.refuse("\"*\" would exclude all mail. To allow no reading, remove [mail.read].");
    }
  }
  return field.take(AddressSet::parse(patterns));
}

ReadGrant check_read(const Field& table) {
  table.require_table();
  ReadGrant read;
  if (const auto field = table.find("folders")) read.folders = folder_names(*field);
  if (const auto field = table.find("max_age")) read.max_age = field->duration();
  if (const auto field = table.find("exclude_addresses")) {
    read.exclude_addresses = exclusions(*field);
  }
  if (const auto field = table.find("bodies")) read.bodies = field->boolean();
  if (const auto field = table.find("attachments")) read.attachments = field->boolean();
  if (const auto field = table.find("secrets")) read.show_secrets = field->chooses("hide", "show");
  return read;
}

void check_recipients(const Field& field, SendGrant& send) {
  Strings patterns;
  for (const auto& item : field.items()) {
    const auto typed = item.text("\"thread\"");
    if (iequals(typed, "thread")) {
      send.to_thread = true;
    } else if (iequals(typed, "known")) {
      send.to_known = true;
    } else if (auto pattern = AddressSet::canonical(typed);
               pattern || typed.find_first_of("@.") != typed.npos) {
      patterns.push_back(item.take(std::move(pattern)));
    } else {
      item.refuse(
          cat(in_quotes(typed), " is not a recipient. ",
              suggestion(typed, {"thread", "known", "*", "*@example.org", "ana@example.org"})));
    }
  }
  send.recipients = field.take(AddressSet::parse(patterns));
}

SendGrant check_send(const Field& table) {
  table.require_table();
  SendGrant send;
  const auto mode = table.require(
      "mode", R"(Use "draft" for drafts alone, or "approve" for mail that waits for approval.)");
  send.mode = mode.chooses("draft", "approve") ? SendMode::approve : SendMode::draft;
  check_recipients(table.require("recipients",
                                 R"(Use a list such as ["thread", "known"], or ["*"] for anyone.)"),
                   send);
  if (const auto field = table.find("max_recipients")) send.max_recipients = field->count();
  if (const auto field = table.find("per_day")) send.per_day = field->count();
  if (const auto field = table.find("attachments")) send.attachments = field->boolean();
  return send;
}

OrganizeGrant check_organize(const Field& table) {
  table.require_table();
  const auto field = table.find("folders");
  return {field ? folder_names(*field) : Strings()};
}

Grant check_root(const Field& root) {
  root.require_table();
  Grant grant;
  if (const auto field = root.find("expires")) {
    grant.expires.reset();
    if (!iequals(field->text(R"("30d" or "never")"), "never")) grant.expires = field->duration();
  }
  if (const auto field = root.find("accounts")) grant.accounts = names(*field, "account");
  if (const auto field = root.find("may_ask")) grant.may_ask = field->boolean();
  if (const auto mail = root.find("mail")) {
    mail->require_table();
    if (const auto table = mail->find("read")) grant.read = check_read(*table);
    if (const auto table = mail->find("send")) grant.send = check_send(*table);
    if (const auto table = mail->find("organize")) grant.organize = check_organize(*table);
  }
  return grant;
}

}  // namespace

Error error_at_line(std::size_t line, std::string_view message) {
  return invalid(cat("In the grant, line ", line, ": ", message));
}

Result<Grant> check_grant(const GrantNode& root) {
  try {
    return check_root(Field(root, ""));
  } catch (const Error& error) {
    return error;
  }
}

Strings preset_names() { return {"read-only", "draft-only", "replies", "assistant"}; }

Result<Grant> preset(std::string_view name) {
  Grant grant{.read = ReadGrant()};
  if (iequals(name, "draft-only")) {
    grant.send = SendGrant{.mode = SendMode::draft, .to_thread = true, .to_known = true};
  } else if (iequals(name, "replies")) {
    grant.send = SendGrant{.mode = SendMode::approve, .to_thread = true};
  } else if (iequals(name, "assistant")) {
    grant.may_ask = true;
    grant.read->attachments = true;
    grant.send = SendGrant{.mode = SendMode::approve,
                           .recipients = AddressSet::parse({"*"}).value(),
                           .attachments = true};
    grant.organize = OrganizeGrant{{"INBOX", "Archive"}};
  } else if (!iequals(name, "read-only")) {
    return invalid(cat(in_quotes(name), " is not a preset. ", suggestion(name, preset_names())));
  }
  return grant;
}

}  // namespace postern::policy

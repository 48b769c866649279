// The card of a call to another server's tool, and its editor. The arguments are the agent's, and
// may be written to look like less than they are.
#include "gateway/features/http/call.hpp"
#include "gateway/features/mail/warnings.hpp"
#include "gateway/features/registry/lines.hpp"
#include "gateway/features/upstreams/call_kind.hpp"
#include "policy/prose.hpp"
#include "policy/values/unicode.hpp"
#include "policy/wording.hpp"
#include "web/views/upstream.hpp"

namespace postern {
namespace {

constexpr std::int64_t kResultShown = 4000;

std::string argument_text(const json::value& value) {
  if (const auto* text = value.if_string()) return std::string(*text);
  const auto written = decimal_text(value);
  const auto laid_out = laid_out_json(written);
  return laid_out.empty() ? written : laid_out;
}

// Names and numbers can carry as much as strings do.
void add_words(const json::value& value, std::string& words) {
  if (const auto* list = value.if_array()) {
    for (const auto& item : *list) add_words(item, words);
  } else if (const auto* members = value.if_object()) {
    for (const auto& member : *members) {
      words += cat('\n', std::string_view(member.key()));
      add_words(member.value(), words);
    }
  } else {
    words += '\n' + argument_text(value);
  }
}

std::string field_of_argument(std::size_t position) { return cat("argument-", position); }

// A browser sends every line break of a field as CR LF.
std::string as_typed(std::string text) {
  std::erase(text, '\r');
  return text;
}

web::EditView changes_between(const json::object& before, const json::object& after) {
  web::EditView edit;
  for (const auto& member : before) {
    const auto* now = after.if_contains(member.key());
    if (now != nullptr && *now == member.value()) continue;
    edit.lines.push_back(cat(now == nullptr ? "You removed " : "You changed ",
                             in_quotes(member.key()), ", which was ",
                             in_quotes(argument_text(member.value())), "."));
  }
  return edit;
}

}  // namespace

// The server is a recipient like any other, and so is whoever it may write to.
Evidence UpstreamKind::assess(const Action& action, const Content& content) {
  const auto call = UpstreamCall::read(content);
  std::string words;
  add_words(parse_json(call.arguments).value(), words);
  const auto by = Authorship::of(action);
  auto found =
      assess_text(core_, mailboxes_, by, {.words = words}, {.recipients = {{"", call.server}}});
  std::erase_if(found.warnings, [](const auto& warning) {
    return !policy::is_one_of(
        warning.code, "copied_text key card_number link invisible padding too_long provisional");
  });
  // The owner has chosen the server, as they have those to whom they write.
  for (auto& warning : found.warnings) {
    if (warning.code == "copied_text") warning.level = std::min(warning.level, Severity::caution);
  }
  found.remarks.clear();

  const auto named =
      mapped(addresses_in(words), [](const std::string& address) { return Contact{"", address}; });
  if (named.empty()) return found;
  for (auto& warning : assess_text(core_, mailboxes_, by, {}, {.recipients = named}).warnings) {
    if (policy::is_one_of(warning.code, "new_recipient lookalike mixed_scripts"))
      found.warnings.push_back(std::move(warning));
  }
  return found;
}

void UpstreamKind::draw(const Action& action, const Content& content, web::CardView& card) {
  const auto call = UpstreamCall::read(content);
  const auto server = server_of(action, call);
  const auto catalog = server ? server->catalog() : std::make_shared<const Catalog>();
  const auto* tool = catalog->pinned.find(call.tool);
  if (tool != nullptr && tool->hash != call.definition) tool = nullptr;

  web::ToolCard view{call.server, call.tool,
                     tool != nullptr ? text_at(tool->whole, "description") : ""};
  const auto arguments = stored_object(call.arguments);
  auto& editor = card.editor.emplace();
  Strings undeclared, line;
  for (const auto& member : arguments) {
    const auto& shown = view.arguments.emplace_back(web::ToolCard::Argument{
        member.key(), argument_text(member.value()), member.value().is_string(),
        tool == nullptr || tool->declares(member.key())});
    if (!shown.declared) undeclared.push_back(shown.name);
    line.push_back(cat(shown.name, ": ", excerpt_of(shown.value)));
    const bool is_short = shown.value.size() < 80 && shown.value.find_first_of("\r\n") == npos;
    editor.fields.push_back({field_of_argument(editor.fields.size()),
                             cat(shown.name, shown.is_text ? "" : " (JSON)"), shown.value,
                             is_short ? web::EditForm::Field::line : web::EditForm::Field::text});
  }
  if (arguments.empty()) card.editor.reset();
  if (action.version > 1)
    card.edit = changes_between(stored_object(store::content_at(*core_.db.read(), action, 1).body),
                                arguments);

  if (!undeclared.empty() && action.state == State::held) {
    card.warnings.push_back(
        {Severity::caution, cat("The tool does not declare ", policy::listed_names(undeclared),
                                ". The server may act on that all the same.")});
  }
  if (action.state == State::held && (tool == nullptr || catalog->usable(call.tool) == nullptr)) {
    card.warnings.push_back({Severity::caution,
                             "The server has changed or removed this tool since the call was made, "
                             "so the call would fail unsent."});
  }
  if (const auto result = store::response_of(*core_.db.read(), action.id, 0, kResultShown + 4)) {
    view.result =
        cat(utf8_prefix(result->body, kResultShown), result->size > kResultShown ? "…" : "");
    view.refused = result->status == kToolFailed;
  }
  if (card.item.amiss) card.standing = card.item.problem;
  card.consequence = cat("Call ", call.tool, " on ", call.server);
  card.item.line = {.heading = "Tool call", .excerpt = excerpt_of(join(line, ", "))};
  card.content = std::move(view);
}

void UpstreamKind::update_row(const Action& action, web::ItemView& row) const {
  const auto result = action.state == State::done
                          ? store::response_of(*core_.db.read(), action.id, 0, 0)
                          : std::nullopt;
  if (!result || result->status != kToolFailed) return;
  row.amiss = true;
  row.problem = "The tool answered with an error.";
}

void UpstreamKind::describe(const web::CardContent& content, json::object& result) const {
  const auto& card = content.get<web::ToolCard>();
  json::object arguments;
  for (const auto& argument : card.arguments)
    arguments[argument.name] =
        argument.is_text ? json::value(argument.value) : parse_json(argument.value).value();
  Strings lines{cat("To the MCP server ", card.server, ": ", card.tool, ", with these arguments.")};
  if (!card.result.empty()) {
    lines.insert(lines.begin(), cat(card.refused ? "It answered with an error: " : "It answered: ",
                                    in_quotes(card.result)));
    result["result"] = card.result;
  }
  result["server"] = card.server;
  result["tool"] = card.tool;
  result["lines"] = to_array(lines);
  result["quoted"] = argument_text(arguments);
  result["arguments"] = std::move(arguments);
}

// An argument whose field has been emptied is left out.
Content UpstreamKind::edited(const Action& /*action*/, const Content& content,
                             const TypedFields& form) {
  auto call = UpstreamCall::read(content);
  json::object arguments;
  std::size_t position = 0;
  for (const auto& member : stored_object(call.arguments)) {
    const auto field = field_of_argument(position++);
    const auto found = form.find(field);
    const auto shown = as_typed(argument_text(member.value()));
    const auto typed = found == form.end() ? shown : as_typed(repair_utf8(found->second));
    if (typed == shown) {
      arguments[member.key()] = member.value();
    } else if (!typed.empty()) {
      auto value =
          member.value().is_string() ? Result<json::value>(json::value(typed)) : parse_json(typed);
      if (!value)
        throw invalid(
            R"(This is not valid JSON. Write it like 7, true, ["a", "b"] or {"key": "text"}.)")
            .at(field);
      arguments[member.key()] = std::move(value).value();
    }
  }
  call.arguments = UpstreamCall::text_of(arguments);
  return call.arguments == content.body ? content : call.content();
}

}  // namespace postern

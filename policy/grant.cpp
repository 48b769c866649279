// Checks a grant. The owner writes them, and so does an agent that narrows a token or asks for
// more. Whatever is not understood is refused, never skipped.
#include "policy/grant.hpp"

#include "policy/grant_field.hpp"
#include "policy/http.hpp"
#include "policy/upstream.hpp"

namespace postern::policy {
namespace {

enum class Stars { none, below, any };

Strings names(const Field& field, std::string_view noun, Stars stars = Stars::none) {
  Strings out;
  for (const auto& item : field.items()) {
    const auto name = item.text("\"work\"");
    if (name.empty() || name.size() > 1024 || name.find_first_of("\r\n") != name.npos) {
      item.refuse(cat(in_quotes(name), " is not the name of any ", noun, "."));
    }
    if ((name == "*" && stars != Stars::any) || (name.ends_with("/*") && stars == Stars::none)) {
      item.refuse(cat("A * does not work here. List each ", noun, " by its name",
                      stars == Stars::none ? "." : R"(, or write "Filed/*" for all below one.)"));
    }
    out.emplace_back(name);
  }
  return out;
}

Strings folder_names(const Field& field, Stars stars = Stars::none) {
  auto out = names(field, "folder", stars);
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
  if (const auto field = table.find("pictures")) {
    read.pictures = field->boolean();
    if (read.pictures && !read.attachments) {
      field->refuse(
          "Pictures are attachments. Set attachments to true as well, or leave them out.");
    }
  }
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
  OrganizeGrant organize;
  if (const auto field = table.find("folders"))
    organize.folders = folder_names(*field, Stars::below);
  if (const auto field = table.find("labels")) organize.labels = names(*field, "label", Stars::any);
  if (const auto field = table.find("unsubscribe")) organize.unsubscribe = field->boolean();
  return organize;
}

CalendarGrant check_calendar(const Field& table) {
  table.require_table();
  CalendarGrant calendar;
  if (const auto field = table.find("calendars")) calendar.calendars = names(*field, "calendar");
  calendar.details = table.require("read", R"(Use "busy" for times alone, or "details".)")
                         .chooses("busy", "details");
  if (const auto field = table.find("write")) calendar.write = field->chooses("none", "approve");
  if (const auto field = table.find("attendees")) {
    Strings patterns;
    for (const auto& item : field->items()) {
      patterns.push_back(item.take(AddressSet::canonical(item.text("\"*@example.org\""))));
    }
    calendar.attendees = field->take(AddressSet::parse(patterns));
  }
  if (const auto field = table.find("per_day")) calendar.per_day = field->count();
  return calendar;
}

std::string one_name(const Field& field, std::string_view noun) {
  field.text("\"name\"");
  return names(field, noun).front();
}

template <class Check>
Strings each_text(const Field& field, std::string_view example, const Check& check) {
  Strings out;
  for (const auto& item : field.items()) out.push_back(item.take(check(item.text(example))));
  return out;
}

Result<std::string> plain_word(std::string_view text) {
  const auto plain = [](unsigned char c) { return c > ' ' && c != 0x7F; };
  if (text.empty() || text.size() > 200 || !std::ranges::all_of(text, plain)) {
    return invalid(cat(in_quotes(text), " is not a name. Write each in quotes of its own."));
  }
  return std::string(text);
}

HttpGrant check_http(const Field& table) {
  table.require_table();
  HttpGrant http{
      one_name(table.require("service", "Give the name from `postern service add`."), "service"),
      each_text(table.require("methods", R"(Use a list such as ["GET"].)"), "\"GET\"",
                canonical_method),
      each_text(table.require("paths", R"(Use a list such as ["/issues/*"].)"), "\"/issues/*\"",
                canonical_route)};
  if (const auto field = table.find("query"))
    http.query = each_text(*field, "\"page\"", plain_word);
  if (const auto field = table.find("mode")) http.allow = field->chooses("approve", "allow");
  if (const auto field = table.find("per_day")) http.per_day = field->count();
  return http;
}

ModelGrant check_model(const Field& table) {
  table.require_table();
  ModelGrant model{
      one_name(table.require("name", "Give the name from `postern model add`."), "model"),
      each_text(table.require("models", R"(List the vendor's model names, or use ["*"].)"), "\"*\"",
                plain_word)};
  if (const auto field = table.find("per_day")) model.per_day = field->count();
  return model;
}

UpstreamGrant check_upstream(const Field& table) {
  table.require_table();
  const auto tools =
      table.require("tools", R"(List names from `postern upstream review`, or use ["*"].)");
  UpstreamGrant upstream{
      one_name(table.require("name", "Give the name from `postern upstream add`."), "server"),
      each_text(tools, "\"read_*\"", plain_word)};
  if (const auto field = table.find("mode")) upstream.allow = field->chooses("approve", "allow");
  if (const auto field = table.find("per_day")) upstream.per_day = field->count();
  for (auto& tool : upstream.tools) {
    if (upstream.allow && contains(tool, '*'))
      tools.refuse(cat(
          in_quotes(tool),
          R"( could match a tool that you have never seen. With mode = "allow", list each by its exact name.)"));
    tool = plain_tool_name(tool, "*");
  }
  return upstream;
}

MemoryAccess check_memory(const Field& field) {
  const auto word = lower(field.text("\"read\""));
  if (word == "propose") return MemoryAccess::propose;
  if (word == "read") return MemoryAccess::read;
  if (word != "none") field.refuse(R"(memory must be "none", "read" or "propose".)");
  return MemoryAccess::none;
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
  if (const auto field = root.find("may_tell")) grant.may_tell = field->boolean();
  if (const auto field = root.find("memory")) grant.memory = check_memory(*field);
  if (const auto mail = root.find("mail")) {
    mail->require_table();
    if (const auto table = mail->find("read")) grant.read = check_read(*table);
    if (const auto table = mail->find("send")) grant.send = check_send(*table);
    if (const auto table = mail->find("organize")) grant.organize = check_organize(*table);
  }
  if (const auto table = root.find("calendar")) grant.calendar = check_calendar(*table);
  for (const auto& table : root.tables("http")) grant.http.push_back(check_http(table));
  for (const auto& table : root.tables("model")) grant.models.push_back(check_model(table));
  for (const auto& table : root.tables("upstream"))
    grant.upstreams.push_back(check_upstream(table));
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
    grant.calendar = CalendarGrant();
  } else if (iequals(name, "assistant")) {
    grant.may_ask = true;
    grant.read->attachments = true;
    grant.read->pictures = true;
    grant.send = SendGrant{.mode = SendMode::approve,
                           .recipients = AddressSet::parse({"*"}).value(),
                           .attachments = true};
    grant.organize = OrganizeGrant{{"INBOX", "Archive"}, {"*"}, true};
    grant.calendar =
        CalendarGrant{.details = true, .write = true, .attendees = grant.send->recipients};
  } else if (!iequals(name, "read-only")) {
    return invalid(cat(in_quotes(name), " is not a preset. ", suggestion(name, preset_names())));
  }
  if (grant.send && grant.send->mode == SendMode::approve) {
    grant.may_tell = true;
    grant.memory = MemoryAccess::propose;
  }
  return grant;
}

}  // namespace postern::policy

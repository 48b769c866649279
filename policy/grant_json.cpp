// A grant as JSON: the stored form, and what an agent gives when it narrows a token or asks.
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "policy/grant_document.hpp"
#include "policy/values/json.hpp"

namespace postern::policy {
namespace {

using Kind = GrantNode::Kind;

GrantNode convert(const json::value& from, int depth) {
  GrantNode node;
  if (depth > GrantNode::kMaxDepth) return node;
  if (const auto* text = from.if_string()) {
    node.kind = Kind::text;
    node.text.assign(text->data(), text->size());
  } else if (from.is_number()) {
    boost::system::error_code inexact;
    node.number = from.to_number<std::int64_t>(inexact);
    if (!inexact) node.kind = Kind::integer;
  } else if (const auto* boolean = from.if_bool()) {
    node.kind = Kind::boolean;
    node.number = *boolean ? 1 : 0;
  } else if (const auto* list = from.if_array()) {
    node.kind = Kind::list;
    for (const auto& item : *list) node.children.push_back(convert(item, depth + 1));
  } else if (const auto* table = from.if_object()) {
    node.kind = Kind::table;
    for (const auto& member : *table) {
      node.children.push_back(convert(member.value(), depth + 1));
      node.children.back().key = member.key();
    }
  }
  return node;
}

json::array list(const Strings& items) { return json::array(items.begin(), items.end()); }

json::object table(const ReadGrant& read) {
  json::object out;
  if (read.folders) out["folders"] = list(*read.folders);
  if (read.max_age) out["max_age"] = describe_duration(*read.max_age);
  out["exclude_addresses"] = list(read.exclude_addresses.patterns());
  out["bodies"] = read.bodies;
  out["attachments"] = read.attachments;
  out["pictures"] = read.pictures;
  out["secrets"] = read.show_secrets ? "show" : "hide";
  return out;
}

json::object table(const SendGrant& send) {
  auto recipients = send.recipients.patterns();
  if (send.to_known) recipients.insert(recipients.begin(), "known");
  if (send.to_thread) recipients.insert(recipients.begin(), "thread");
  json::object out;
  out["mode"] = send.mode == SendMode::approve ? "approve" : "draft";
  out["recipients"] = list(recipients);
  out["max_recipients"] = send.max_recipients;
  out["per_day"] = send.per_day;
  out["attachments"] = send.attachments;
  return out;
}

json::object table(const OrganizeGrant& organize) {
  return {{"folders", list(organize.folders)},
          {"labels", list(organize.labels)},
          {"unsubscribe", organize.unsubscribe}};
}

json::object table(const CalendarGrant& calendar) {
  json::object out;
  if (calendar.calendars) out["calendars"] = list(*calendar.calendars);
  out["read"] = calendar.details ? "details" : "busy";
  out["write"] = calendar.write ? "approve" : "none";
  out["attendees"] = list(calendar.attendees.patterns());
  out["per_day"] = calendar.per_day;
  return out;
}

json::object table(const HttpGrant& http) {
  return {{"service", http.service},
          {"methods", list(http.methods)},
          {"paths", list(http.paths)},
          {"query", list(http.query)},
          {"mode", http.allow ? "allow" : "approve"},
          {"per_day", http.per_day}};
}

json::object table(const ModelGrant& model) {
  return {{"name", model.name}, {"models", list(model.models)}, {"per_day", model.per_day}};
}

json::object table(const UpstreamGrant& upstream) {
  return {{"name", upstream.name},
          {"tools", list(upstream.tools)},
          {"mode", upstream.allow ? "allow" : "approve"},
          {"per_day", upstream.per_day}};
}

template <class Part>
json::array tables(const std::vector<Part>& parts) {
  return to_array(parts, [](const auto& part) { return table(part); });
}

}  // namespace

Result<Grant> parse_grant_json(std::string_view text) {
  boost::system::error_code error;
  const auto value = json::parse(text, error);
  if (error) {
    return invalid(cat("The grant is not valid JSON (", error.message(),
                       R"(). Give an object, such as {"mail": {"read": {}}}.)"));
  }
  return check_grant(convert(value, 0));
}

std::string to_json(const Grant& grant) {
  json::object mail;
  if (grant.read) mail["read"] = table(*grant.read);
  if (grant.send) mail["send"] = table(*grant.send);
  if (grant.organize) mail["organize"] = table(*grant.organize);
  json::object out;
  out["expires"] = grant.expires ? describe_duration(*grant.expires) : "never";
  if (grant.accounts) out["accounts"] = list(*grant.accounts);
  out["may_ask"] = grant.may_ask;
  out["may_tell"] = grant.may_tell;
  out["memory"] = grant.memory == MemoryAccess::propose ? "propose"
                  : grant.memory == MemoryAccess::read  ? "read"
                                                        : "none";
  out["mail"] = std::move(mail);
  if (grant.calendar) out["calendar"] = table(*grant.calendar);
  if (!grant.http.empty()) out["http"] = tables(grant.http);
  if (!grant.models.empty()) out["model"] = tables(grant.models);
  if (!grant.upstreams.empty()) out["upstream"] = tables(grant.upstreams);
  return json::serialize(out);
}

}  // namespace postern::policy

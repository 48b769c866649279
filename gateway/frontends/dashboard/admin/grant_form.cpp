
#include "gateway/frontends/dashboard/admin/forms.hpp"

namespace postern::admin {
namespace {

bool ticked(const Visit& visit, std::string_view name) { return !visit.field(name).empty(); }

// An empty field leaves its key out.
void copy_list(const Visit& visit, json::object& table, std::string_view key,
               std::string_view field) {
  if (const auto list = typed_list(visit, field); !list.empty()) table[key] = to_array(list);
}

// The parser names the key at fault, which with `suffix` is the name of its field.
policy::Grant parse(const json::object& document, std::string_view suffix) {
  auto grant = policy::parse_grant_json(to_text(document));
  if (grant) return std::move(grant).value();
  throw grant.error().at(cat(grant.error().field(), suffix));
}

json::object reading(const Visit& visit) {
  json::object read{{"bodies", visit.field("read") == "bodies"},
                    {"attachments", ticked(visit, "mail.read.attachments")},
                    {"pictures", ticked(visit, "mail.read.pictures")},
                    {"secrets", ticked(visit, "mail.read.secrets") ? "show" : "hide"}};
  copy_list(visit, read, "folders", "mail.read.folders");
  copy_list(visit, read, "exclude_addresses", "mail.read.exclude_addresses");
  if (const auto age = typed(visit, "mail.read.max_age"); !age.empty()) read["max_age"] = age;
  return read;
}

json::object writing(const Visit& visit) {
  required(visit, "mail.send.recipients", "whom it may write to");
  const auto per_day = parse_integer(typed(visit, "mail.send.per_day"));
  if (!per_day) throw invalid("Enter a whole number.").at("mail.send.per_day");
  return {{"mode", visit.field("send")},
          {"recipients", to_array(typed_list(visit, "mail.send.recipients"))},
          {"per_day", *per_day},
          {"attachments", ticked(visit, "mail.send.attachments")}};
}

json::object calendar(const Visit& visit) {
  const auto level = visit.field("calendar");
  json::object table{{"read", level == "write" ? "details" : level},
                     {"write", level == "write" ? "approve" : "none"}};
  copy_list(visit, table, "calendars", "calendar.calendars");
  copy_list(visit, table, "attendees", "calendar.attendees");
  return table;
}

// A grant of that one table, so that an error can be traced to its service or model.
policy::Grant parse_one(std::string_view kind, json::object table, const std::string& name) {
  json::object document;
  document[kind] = std::move(table);
  return parse(document, "." + name);
}

void add_service(const Visit& visit, const std::string& name, policy::Grant& grant) {
  if (typed_list(visit, "http.paths." + name).empty()) return;
  required(visit, "http.methods." + name, "the methods, such as GET");
  json::object table{{"service", name},
                     {"mode", ticked(visit, "http.mode." + name) ? "allow" : "approve"}};
  for (const auto* key : {"paths", "methods", "query"}) {
    copy_list(visit, table, key, cat("http.", key, '.', name));
  }
  grant.http.push_back(parse_one("http", std::move(table), name).http.at(0));
}

void add_model(const Visit& visit, const std::string& name, policy::Grant& grant) {
  const auto models = typed_list(visit, "model.models." + name);
  if (models.empty()) return;
  grant.models.push_back(
      parse_one("model", {{"name", name}, {"models", to_array(models)}}, name).models.at(0));
}

policy::Grant from_each_right(const Visit& visit, const web::Grantable& grantable) {
  const auto wanted = [&](std::string_view name) {
    return ticked(visit, name) && visit.field(name) != "none";
  };
  json::object mail;
  if (wanted("read")) mail["read"] = reading(visit);
  if (wanted("send")) mail["send"] = writing(visit);
  if (wanted("organize")) {
    auto& organize = mail["organize"].emplace_object();
    copy_list(visit, organize, "folders", "mail.organize.folders");
    copy_list(visit, organize, "labels", "mail.organize.labels");
    organize["unsubscribe"] = ticked(visit, "mail.organize.unsubscribe");
  }
  json::object document{{"may_ask", ticked(visit, "may_ask")},
                        {"may_tell", ticked(visit, "may_tell")},
                        {"mail", std::move(mail)}};
  if (!visit.field("memory").empty()) document["memory"] = visit.field("memory");
  if (wanted("calendar")) document["calendar"] = calendar(visit);
  auto grant = parse(document, "");
  for (const auto& name : grantable.services) add_service(visit, name, grant);
  for (const auto& name : grantable.models) add_model(visit, name, grant);
  return grant;
}

policy::Grant from_toml(const Visit& visit, const web::Grantable& grantable) {
  required(visit, "toml", "a grant");
  auto grant = policy::parse_grant_toml(visit.field("toml")).value_of("toml");
  if (!grant.accounts) grant.accounts = grantable.accounts;
  for (const auto& name : *grant.accounts) {
    const auto is_it = [&](const std::string& own) { return iequals(own, name); };
    if (std::ranges::any_of(grantable.accounts, is_it)) continue;
    throw invalid(cat("You have no account named ", in_quotes(name), ".")).at("toml");
  }
  return grant;
}

}  // namespace

web::Grantable grantable(const Visit& visit) {
  const auto accounts = mapped(visit.mail.mailboxes.of(visit.user.id),
                               [](const auto& box) { return box->account.name; });
  return {accounts, upstream_names(visit, Upstream::kService),
          upstream_names(visit, Upstream::kModel)};
}

web::Form grant_defaults(const web::Grantable& grantable) {
  web::Form form{{"expires", "90d"},
                 {"preset", "replies"},
                 {"mail.send.recipients", "thread, known"},
                 {"mail.send.per_day", cat(policy::SendGrant().per_day)},
                 {"mail.organize.folders", "INBOX, Archive"}};
  for (const auto& name : grantable.accounts) form["accounts." + name] = "on";
  for (const auto& name : grantable.services) form["http.methods." + name] = "GET";
  return form;
}

policy::Grant grant_in(const Visit& visit, const web::Grantable& grantable) {
  const auto way = visit.field("way");
  if (way == "toml") return from_toml(visit, grantable);
  auto grant = way == "form" ? from_each_right(visit, grantable)
                             : policy::preset(visit.field("preset")).value_of("preset");
  grant.expires = parse({{"expires", visit.field("expires")}}, "").expires;
  grant.accounts.emplace();
  for (const auto& name : grantable.accounts) {
    if (ticked(visit, "accounts." + name)) grant.accounts->push_back(name);
  }
  return grant;
}

}  // namespace postern::admin

// Between a grant and the fields of the form for a token.
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "policy/upstream.hpp"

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
  auto recipients = typed_list(visit, "mail.send.recipients");
  for (const auto* group : {"known", "thread"}) {
    if (ticked(visit, cat("mail.send.", group))) recipients.insert(recipients.begin(), group);
  }
  if (recipients.empty())
    throw invalid("Tick or enter whom it may write to.").at("mail.send.recipients");
  const auto per_day = parse_integer(typed(visit, "mail.send.per_day"));
  if (!per_day) throw invalid("Enter a whole number.").at("mail.send.per_day");
  return {{"mode", visit.field("send")},
          {"recipients", to_array(recipients)},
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

void add_upstream_tables(const Visit& visit, const web::Grantable& grantable,
                         policy::Grant& grant) {
  for (const auto& [name, tools] : grantable.upstreams) {
    for (const auto* mode : {"approve", "allow"}) {
      policy::UpstreamGrant table{.name = name, .allow = std::string_view(mode) == "allow"};
      for (const auto& [tool, hint] : tools) {
        if (visit.field(cat("upstream.", tool, '.', name)) == mode) table.tools.push_back(tool);
      }
      if (!table.tools.empty()) grant.upstreams.push_back(std::move(table));
    }
  }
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
  add_upstream_tables(visit, grantable, grant);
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

// Whether the fields with that beginning and that end hold something other than at first.
bool differs(const Visit& visit, const web::Form& first, std::string_view start,
             std::string_view end = "") {
  const auto of = [&](const web::Form& form) {
    web::Form part;
    for (const auto& [name, value] : form) {
      if (name.starts_with(start) && name.ends_with(end) && !trim(value).empty())
        part[name] = trim(value);
    }
    return part;
  };
  return of(visit.form) != of(first);
}

void refuse_idle_fields(const Visit& visit, const web::Form& first) {
  for (const auto& [mode, fields] : {std::pair{"read", "mail.read."},
                                     {"send", "mail.send."},
                                     {"organize", "mail.organize."},
                                     {"calendar", "calendar."}}) {
    const bool is_off = visit.field(mode).empty() || visit.field(mode) == "none";
    const auto is_new = [&, start = fields](const auto& field) {
      return field.first.starts_with(start) && !trim(field.second).empty() &&
             (!first.contains(field.first) || first.at(field.first) != field.second);
    };
    if (is_off && std::ranges::any_of(visit.form, is_new))
      throw invalid("You filled in fields below that need this right. Switch it on, or empty them.")
          .at(mode);
  }
}

// The form shows the first table for each name. The others stay, unless that one is taken away.
template <class Table>
void merge_tables(std::vector<Table>& now, const std::vector<Table>& old, std::string Table::* name,
                  const std::function<bool(const std::string&)>& changed) {
  std::vector<Table> merged;
  Strings met;
  for (const auto& table : old) {
    const auto typed = std::ranges::find(now, table.*name, name);
    if (!changed(table.*name) || (typed != now.end() && contains(met, table.*name))) {
      merged.push_back(table);
    } else if (typed != now.end()) {
      merged.emplace_back(*typed).per_day = table.per_day;
    }
    met.push_back(table.*name);
  }
  std::ranges::copy_if(now, std::back_inserter(merged),
                       [&](const Table& table) { return !contains(met, table.*name); });
  now = std::move(merged);
}

// A server's tables stay as they are, patterns and all, unless the form has changed one of its
// tools.
void merge_upstreams(const Visit& visit, const web::Form& first, const policy::Grant& old,
                     policy::Grant& grant) {
  const auto is_changed = [&](const policy::UpstreamGrant& table) {
    return differs(visit, first, "upstream.", "." + table.name);
  };
  std::erase_if(grant.upstreams, std::not_fn(is_changed));
  for (auto& table : grant.upstreams) {
    std::optional<int> least;
    for (const auto& earlier : old.upstreams) {
      if (earlier.name == table.name)
        least = std::min(least.value_or(earlier.per_day), earlier.per_day);
    }
    table.per_day = least.value_or(table.per_day);
  }
  std::ranges::remove_copy_if(old.upstreams, std::back_inserter(grant.upstreams), is_changed);
}

// A grant file can say more than the form shows, and none of that may be lost or widened unasked.
void keep_the_rest(const Visit& visit, const web::Form& first, const policy::Grant& old,
                   policy::Grant& grant) {
  const auto changed = [&](std::string_view mode, std::string_view fields) {
    return differs(visit, first, mode) || differs(visit, first, fields);
  };
  if (grant.send && old.send) grant.send->max_recipients = old.send->max_recipients;
  if (grant.calendar && old.calendar) grant.calendar->per_day = old.calendar->per_day;
  if (!changed("read", "mail.read.")) grant.read = old.read;
  if (!changed("organize", "mail.organize.")) grant.organize = old.organize;
  if (!changed("calendar", "calendar.")) grant.calendar = old.calendar;
  merge_upstreams(visit, first, old, grant);
  merge_tables<policy::HttpGrant>(
      grant.http, old.http, &policy::HttpGrant::service,
      [&](const std::string& name) { return differs(visit, first, "http.", "." + name); });
  merge_tables<policy::ModelGrant>(
      grant.models, old.models, &policy::ModelGrant::name,
      [&](const std::string& name) { return differs(visit, first, "model.", "." + name); });
}

// A folder that the old grant names may have gone since.
void require_folders(const Visit& visit, const policy::Grant& grant, const policy::Grant* old) {
  const auto mirror = visit.mail.mailboxes.owner_view(visit.user.id);
  if (!grant.read || !grant.read->folders || mirror.partial()) return;
  const auto folders = mirror.folders();
  const auto before =
      old != nullptr && old->read ? old->read->folders.value_or(Strings()) : Strings();
  for (const auto& name : *grant.read->folders) {
    const auto is_it = [&](const auto& one) { return one.folder.is_called(name); };
    if (name.ends_with('*') || role_named(name) != Role::none || contains(before, name) ||
        std::ranges::any_of(folders, is_it))
      continue;
    throw invalid(cat("You have no folder named ", in_quotes(name), ". Pick one of yours."))
        .at(visit.field("way") == "toml" ? "toml" : "mail.read.folders");
  }
}

}  // namespace

web::Grantable grantable(const Visit& visit) {
  web::Grantable all{account_names(visit), upstream_names(visit, Upstream::kService),
                     upstream_names(visit, Upstream::kModel), folder_names(visit)};
  for (const auto& server : visit.upstreams.list(visit.actor)) {
    for (const auto& tool : server.catalog->pinned.tools)
      all.upstreams[server.record.name].emplace_back(tool.name, tool.hint());
  }
  return all;
}

web::Form grant_defaults(const web::Grantable& grantable) {
  web::Form form{{"expires", "90d"},
                 {"preset", "replies"},
                 {"mail.send.thread", "on"},
                 {"mail.send.known", "on"},
                 {"mail.send.per_day", cat(policy::SendGrant().per_day)},
                 {"mail.organize.folders", "INBOX, Archive"}};
  for (const auto& name : grantable.accounts) form["accounts." + name] = "on";
  for (const auto& name : grantable.services) form["http.methods." + name] = "GET";
  return form;
}

web::Form grant_values(const policy::Grant& grant, const web::Grantable& grantable) {
  auto form = grant_defaults(grantable);
  const auto tick = [&](const std::string& name, bool on) { form[name] = on ? "on" : ""; };
  const auto list = [&](const std::string& name, const Strings& items) {
    form[name] = join(items, ", ");
  };
  form["expires"] = "";
  for (const auto& name : grantable.accounts) {
    tick("accounts." + name,
         !grant.accounts || std::ranges::any_of(*grant.accounts, [&](const std::string& own) {
           return iequals(own, name);
         }));
  }
  form["read"] = !grant.read ? "none" : grant.read->bodies ? "bodies" : "headers";
  if (const auto& read = grant.read) {
    list("mail.read.folders", read->folders.value_or(Strings()));
    list("mail.read.exclude_addresses", read->exclude_addresses.patterns());
    if (read->max_age) form["mail.read.max_age"] = describe_duration(*read->max_age);
    tick("mail.read.attachments", read->attachments);
    tick("mail.read.pictures", read->pictures);
    tick("mail.read.secrets", read->show_secrets);
  }
  form["send"] = !grant.send                                   ? "none"
                 : grant.send->mode == policy::SendMode::draft ? "draft"
                                                               : "approve";
  if (const auto& send = grant.send) {
    tick("mail.send.thread", send->to_thread);
    tick("mail.send.known", send->to_known);
    tick("mail.send.attachments", send->attachments);
    list("mail.send.recipients", send->recipients.patterns());
    form["mail.send.per_day"] = cat(send->per_day);
  }
  if (const auto& organize = grant.organize) {
    tick("organize", true);
    tick("mail.organize.unsubscribe", organize->unsubscribe);
    list("mail.organize.folders", organize->folders);
    list("mail.organize.labels", organize->labels);
  }
  const auto& calendar = grant.calendar;
  form["calendar"] = !calendar            ? "none"
                     : !calendar->details ? "busy"
                     : calendar->write    ? "write"
                                          : "details";
  if (calendar) {
    list("calendar.calendars", calendar->calendars.value_or(Strings()));
    list("calendar.attendees", calendar->attendees.patterns());
  }
  for (const auto& name : grantable.services) {
    const auto route = std::ranges::find(grant.http, name, &policy::HttpGrant::service);
    if (route == grant.http.end()) continue;
    list("http.paths." + name, route->paths);
    list("http.methods." + name, route->methods);
    list("http.query." + name, route->query);
    tick("http.mode." + name, route->allow);
  }
  for (const auto& name : grantable.models) {
    const auto model = std::ranges::find(grant.models, name, &policy::ModelGrant::name);
    if (model != grant.models.end()) list("model.models." + name, model->models);
  }
  const policy::Authority alone{{{{std::make_shared<policy::Grant>(grant)}}}};
  for (const auto& [name, tools] : grantable.upstreams) {
    for (const auto& [tool, hint] : tools) {
      const auto verdict = policy::decide_tool(alone, name, tool).decision.verdict;
      form[cat("upstream.", tool, '.', name)] = verdict == policy::Verdict::allow  ? "allow"
                                                : verdict == policy::Verdict::hold ? "approve"
                                                                                   : "";
    }
  }
  tick("may_ask", grant.may_ask);
  tick("may_tell", grant.may_tell);
  form["memory"] = grant.memory == policy::MemoryAccess::none   ? "none"
                   : grant.memory == policy::MemoryAccess::read ? "read"
                                                                : "propose";
  return form;
}

policy::Grant grant_in(const Visit& visit, const web::Grantable& grantable,
                       const policy::Grant* old) {
  const auto way = visit.field("way");
  policy::Grant grant;
  if (way == "toml") {
    grant = from_toml(visit, grantable);
  } else if (way == "form") {
    const auto first = old != nullptr ? grant_values(*old, grantable) : grant_defaults(grantable);
    refuse_idle_fields(visit, first);
    grant = from_each_right(visit, grantable);
    if (old != nullptr) keep_the_rest(visit, first, *old, grant);
  } else {
    grant = policy::preset(visit.field("preset")).value_of("preset");
  }
  require_folders(visit, grant, old);
  if (way == "toml") return grant;
  grant.expires = old != nullptr && visit.field("expires").empty()
                      ? old->expires
                      : parse({{"expires", visit.field("expires")}}, "").expires;
  grant.accounts.emplace();
  for (const auto& name : grantable.accounts) {
    if (ticked(visit, "accounts." + name)) grant.accounts->push_back(name);
  }
  return grant;
}

}  // namespace postern::admin

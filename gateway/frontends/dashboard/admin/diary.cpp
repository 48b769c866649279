// The visitor's diary. The log holds no sender and no subject, so they are looked up here.
#include "gateway/features/activity/diary.hpp"

#include <set>

#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/admin/diary.hpp"

namespace postern::admin {
namespace {

constexpr std::size_t kFewLines = 15, kLinesOfOneDay = 300;
constexpr std::size_t kMostMailsOfAPerson = 5000;

std::string attempt_words(std::string_view tool) {
  constexpr std::pair<std::string_view, std::string_view> kWords[] = {
      {"mail_read", "Read a mail"},
      {"mail_thread", "Read a thread"},
      {"mail_attachment", "Open an attachment"},
      {"mail_context", "Read a mail"},
      {"mail_search", "Search mail"},
      {"mail_send", "Send mail"},
      {"mail_draft", "Write a draft"},
      {"mail_organize", "Tidy mail"},
      {"mail_unsubscribe", "Unsubscribe"},
      {"calendar_", "Use the calendar"},
      {"http_", "Call a service"},
      {"upstream_", "Call a tool of an MCP server"},
      {"model.", "Call a model"},
      {"memory_", "Propose a memory"},
      {"owner_", "Write to you"},
      {"permission_", "Ask for more rights"}};
  for (const auto& [start, words] : kWords) {
    if (tool.starts_with(start)) return std::string(words);
  }
  return cat("Call ", tool);
}

std::string reason_words(const Event& event) {
  if (event.rule == "pause") return "You were paused";
  if (event.rule == "upstream.pin") return "The tool had changed";
  if (event.verdict == "limited") return "It had reached a limit";
  return event.rule == "run.audience" ? "Beyond the people on its mail" : "Beyond its grant";
}

// Accepts the ids of the person's mail, and their addresses.
std::function<bool(const std::string&)> concerning(const Visit& visit, const std::string& person,
                                                   Strings& caveats) {
  const auto view = visit.mail.mailboxes.owner_view(visit.user.id);
  std::set<std::string> keys;
  for (const auto side : {&mirror::Search::from, &mirror::Search::to}) {
    mirror::Search search{.limit = kMostMailsOfAPerson};
    search.*side = person;
    const auto page = view.search(search);
    for (const auto& mail : page.messages) keys.insert(mail.id);
    if (!page.next_cursor.empty() && caveats.empty())
      caveats.push_back(
          cat("Only the newest ", kMostMailsOfAPerson, " mails of that person were looked for."));
  }
  for (const auto& contact : view.contacts(person, 100).people) keys.insert(lower(contact.address));
  return [keys = std::move(keys), typed = lower(person)](const std::string& key) {
    return contains(key, '@') ? keys.contains(lower(key)) || lower(key).find(typed) != npos
                              : keys.contains(key);
  };
}

web::DiaryEntryView entry_view(const Visit& visit, const WallClock& clock, const DiaryEntry& entry,
                               std::size_t most) {
  const auto mirror = visit.mail.mailboxes.owner_view(visit.user.id);
  const auto mail_line = [&](const std::string& id) {
    const auto mail = mirror.read(id);
    return mail ? web::MailLine{person_view(mail->summary.from), mail->summary.subject,
                                to_unix(mail->summary.date)}
                : web::MailLine{{}, "A mail that is gone", to_unix(entry.day)};
  };
  const auto first = [most](const auto& all, const auto& line_of) {
    using Line = decltype(line_of(all.front()));
    return web::Listed<Line>{mapped(std::span(all).first(std::min(all.size(), most)), line_of),
                             all.size()};
  };
  const auto request_line = [&](const std::string& id) {
    const auto action = store::action_by_id(*visit.core.db.read(), id);
    return action ? visit.actions.item_of(*action)
                  : web::ItemView{.id = id, .state = "removed", .title = "No longer kept"};
  };
  const auto refusal_line = [&](const AuditEntry& refusal) {
    const auto& what = refusal.what;
    web::RefusalLine line{
        to_unix(refusal.at), attempt_words(what.event), reason_words(what), {}, what.addresses};
    if (what.addresses.empty() && !what.ids.empty() && mirror.holds(what.ids.front()))
      line.mail = mail_line(what.ids.front());
    return line;
  };
  const auto today = clock.midnight(visit.core.now());
  const auto words = moment_words(visit.user.time_zone, entry.day);
  return {clock.date(entry.day),
          entry.day == today                       ? "Today"
          : entry.day == clock.midnight(today, -1) ? "Yesterday"
                                                   : words.substr(0, words.find(',')),
          entry.agent,
          first(entry.read, mail_line),
          first(entry.listed, mail_line),
          first(entry.actions, request_line),
          first(entry.refused, refusal_line),
          entry.calendar_looks};
}

web::Response show_diary(const Visit& visit) {
  const auto frame = frame_for(visit);
  const auto db = visit.core.db.read();
  web::DiaryView view{.agents = token_names(visit, typed(visit, "agent"))};
  for (const auto* name : {"agent", "person", "from", "until"}) {
    if (const auto value = typed(visit, name); !value.empty()) view.filter.values[name] = value;
  }
  const auto again = [&](const auto& state) {
    view.filter = state;
    return web::diary_page(frame, view);
  };
  return attempt(visit, again, [&] {
    const WallClock clock(visit.user.time_zone);
    const auto day = [&](const char* name, int later) {
      return typed(visit, name).empty()
                 ? std::nullopt
                 : std::optional(
                       clock.midnight(clock.parse(typed(visit, name)).value_of(name), later));
    };
    DiaryQuery query{typed(visit, "agent"), day("from", 0), day("until", 1),
                     parse_integer(visit.field("before")).value_or(INT64_MAX)};
    if (const auto person = typed(visit, "person"); !person.empty())
      query.concerns = concerning(visit, person, view.caveats);
    const auto diary = diary_of(Trail(*db, visit.user.name), clock, query);
    for (const auto& entry : diary.entries)
      view.entries.push_back(
          entry_view(visit, clock, entry, diary.entries.size() == 1 ? kLinesOfOneDay : kFewLines));
    if (diary.older) view.older = cat(*diary.older);
    if (diary.is_cut)
      view.caveats.emplace_back(
          "There were more calls than one page goes through. The earlier ones are under Older.");
    return web::diary_page(frame, view);
  });
}

}  // namespace

std::vector<Route> diary_routes() { return {{"activity", show_diary}}; }

}  // namespace postern::admin

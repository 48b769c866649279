#include "gateway/features/automation/troubles.hpp"
#include "gateway/features/notices/store.hpp"
#include "gateway/features/registry/action_lists.hpp"
#include "gateway/features/registry/history.hpp"
#include "gateway/frontends/dashboard/visit.hpp"
#include "web/pages/forms.hpp"
#include "web/pages/pages.hpp"

namespace postern {
namespace {

constexpr DoneNotice kOverviewChanges[] = {
    {"approved", "Approved."},
    {"rejected", "Rejected. Nothing was sent or done."},
    {"restore", "It waits for you again. The agent was told nothing."},
    {"redo",
     "The agent is doing it again with your note. Its new card takes the place of the old."},
    {"answer", "The agent has your answer."},
    {"retry", "It waits for your decision again."},
    {"try-now", "Postern is trying again."},
    {"dismiss", "Dismissed. It stays in History."},
    {"release", "It is going into your Drafts folder. Nothing was sent."},
    {"whole", "The forward now has all of the original. Nothing has been sent yet."},
    {"partly", "Some of those had been decided already: see History. The rest were rejected."},
    {"take-back", "The approval was undone. Nothing was sent or done."},
    {"to-drafts", "It is in your Drafts folder now. Nothing was sent."},
    {"settle", "Settled."},
    {"undo", "It is being undone."},
    {"discarded", "The draft was discarded."}};

}  // namespace

Overview::Overview(const Visit& visit) {
  const auto& user = visit.user;
  visit.outbox.expire_overdue();
  const auto now = visit.core.now();
  // Before the lists are read, so that no change is missed.
  const auto stamp = stamp_of(visit);
  troubled = store::troubled_actions(*visit.core.db.read(), user.id, now);
  held = store::held_queue(*visit.core.db.read(), user.id);
  drafts = visit.mail.drafts.open(visit.actor);
  std::erase_if(drafts, [&](const Draft& draft) {
    return !visit.actions.rejections.batch_of(draft.id).empty();
  });
  std::ranges::copy_if(drafts, std::back_inserter(held_drafts), [](const Draft& draft) {
    return draft.filing == Draft::kWithheld || !draft.problem.empty();
  });
  messages = store::unread_messages(*visit.core.db.read(), user.id);
  memories = store::proposed_memories(*visit.core.db.read(), user.id);
  queue = mapped(messages, &store::UnreadMessage::id);
  for (const auto& action : troubled) queue.push_back(action.id);
  for (const auto& draft : held_drafts) queue.push_back(draft.id);
  for (const auto& action : held) queue.push_back(action.id);
  frame = {visit.base,
           visit.csrf,
           user.name,
           to_unix(now),
           [zone = user.time_zone](web::Moment at) { return utc_offset(zone, from_unix(at)); },
           queue.size(),
           drafts.size(),
           stamp,
           notice_for(kOverviewChanges, visit.field("did"))};

  frame.admin = user.admin;
  frame.paused = user.paused;
  frame.approves_by_passkey = approves_by_passkey(visit.core, user);
  if (const auto made = store::restored_from(*visit.core.db.read(), user.id)) {
    frame.alerts.push_back(
        {cat("Postern was restored from a backup of ", moment_words(user.time_zone, *made),
             ", so you are paused. What you revoked since then is back: look over your tokens and "
             "automations under Agents, and resume there.")});
  } else if (user.paused) {
    const auto by = visit.users.paused_by(visit.actor);
    frame.alerts.push_back(
        {cat("Paused", by.empty() ? "" : " by ", by,
             ": no agent can call and nothing is sent. Resume under Agents, or run: ",
             "postern resume --user ", user.name)});
  }
  for (auto& alert : visit.notices.alerts(visit.actor)) frame.alerts.push_back({std::move(alert)});
  for (const auto& trouble : agent_troubles(*visit.core.db.read(), user.id, now)) {
    frame.alerts.push_back(
        {trouble.words,
         web::AsideView{
             trouble.remedy,
             web::below(frame, trouble.page).with_query(trouble.parameter, trouble.value)}});
  }
  for (const auto& automation : store::automations(*visit.core.db.read(), user.id)) {
    const auto db = visit.core.db.read();
    const auto caller = automation.paused ? std::nullopt : load_caller(*db, automation.id, now);
    const auto lost = caller ? lost_accounts_words(*db, *caller) : "";
    if (!lost.empty())
      frame.alerts.push_back(
          {cat("The automation ", automation.name, " has lost an account. ", lost),
           web::AsideView{"Choose its accounts",
                          web::named(frame, "agents/automation/change", automation.name)}});
  }
  for (const auto& box : visit.mail.mailboxes.of(user.id)) {
    const auto status = box->mirror->status();
    if (status.error.empty()) continue;
    frame.alerts.push_back({cat("The account ", box->account.name,
                                !status.paused    ? " cannot sync. "
                                : status.complete ? " is behind. "
                                                  : " is still filling. ",
                                status.error)});
  }
}

std::string Overview::after(std::string_view id) const {
  if (contains(memories, id))
    return memories.size() == 1 ? "/agents/memory"
                                : "/actions/" + memories[memories.front() == id ? 1 : 0];
  const bool queued = contains(queue, id);
  const auto ids = queued ? queue : mapped(drafts, &Draft::id);
  const auto at = std::ranges::find(ids, id);
  if (at == ids.end() || ids.size() == 1) return at == ids.end() || queued ? "/" : "/drafts";
  const auto& next = *(at + 1 != ids.end() ? at + 1 : at - 1);
  return cat(next.starts_with('d') ? "/drafts/" : "/actions/", next);
}

std::vector<web::AsideView> next_steps(const Visit& visit) {
  const web::LocalUrl base(visit.base);
  if (visit.mail.mailboxes.of(visit.user.id).empty())
    return {{"Next: add a mail account", base / "settings" / "accounts" / "find"}};
  const auto db = visit.core.db.read();
  const auto automations = store::automations(*db, visit.user.id).size();
  std::vector<web::AsideView> steps;
  if (store::root_tokens(*db, visit.user.id).empty())
    steps.push_back({"Next: connect an agent", base / "agents" / "new"});
  if (automations == 0)
    steps.push_back({"Next: switch on a ready automation", base / "agents" / "automations"});
  if (store::channels(*db, visit.user.id).empty())
    steps.push_back({"Next: get notices on your phone", base / "settings" / "notices"});
  return steps;
}

// The minute is a part of it, since an action can become overdue with nothing being written.
std::string stamp_of(const Visit& visit) {
  return cat(visit.core.signals.version(visit.user.id), '.', to_unix(visit.core.now()) / 60);
}

web::Frame frame_of(const Visit& visit) { return Overview(visit).frame; }

web::Response refuse(const Visit& visit, const Error& error) {
  const Overview all(visit);
  return web::error_page(&all.frame, http_status(error.code()), error.what());
}

std::string notice_for(std::span<const DoneNotice> notices, std::string_view outcome) {
  for (const auto& notice : notices) {
    if (notice.outcome == outcome) return std::string(notice.words);
  }
  return "";
}

web::Response done(const Visit& visit, std::string_view path, std::string_view outcome) {
  return web::redirect(cat(visit.base, '/', path, "?done=", outcome));
}

}  // namespace postern

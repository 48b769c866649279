#include "gateway/frontends/dashboard/visit.hpp"
#include "web/pages/pages.hpp"

namespace postern {
namespace {

bool is_approval(std::string_view did) { return did == "approve" || did == "send"; }

constexpr DoneNotice kOverviewChanges[] = {
    {"approve", "Approved."},
    {"send", "Approved."},
    {"reject", "Rejected. Nothing was sent or done."},
    {"take-back", "The approval was undone. Nothing was sent or done."},
    {"to-drafts", "It is in your Drafts folder now. Nothing was sent."},
    {"settle", "Settled."},
    {"undo", "It is being undone."},
    {"discard", "The draft was discarded."}};

std::vector<Action> queue_of(const Visit& visit) {
  const auto db = visit.core.db.read();
  auto queue = store::actions_in(*db, visit.user.id, State::unknown);
  for (auto& action : store::actions_in(*db, visit.user.id, State::held))
    queue.push_back(std::move(action));
  // The actions of one token, and so of one run, stand together where the first of them is.
  std::map<std::int64_t, std::size_t> place;
  for (const auto& action : queue) place.try_emplace(action.token_id, place.size());
  std::ranges::stable_sort(queue, {}, [&](const Action& action) { return place[action.token_id]; });
  return queue;
}

std::string stamp_of(const std::vector<Action>& queue, const std::vector<Draft>& drafts) {
  std::string state;
  for (const auto& action : queue) state += action.digest + action.id;
  for (const auto& draft : drafts) state += draft.mail_id;
  return cat(std::hash<std::string>()(state));
}

}  // namespace

Overview::Overview(const Visit& visit) {
  const auto& user = visit.user;
  visit.outbox.expire_overdue();
  queue = queue_of(visit);
  drafts = visit.mail.drafts.open(visit.actor);
  const auto now = visit.core.now();
  frame = {visit.base,
           visit.csrf,
           user.name,
           to_unix(now),
           [zone = user.time_zone](web::Moment at) { return utc_offset(zone, from_unix(at)); },
           queue.size(),
           drafts.size(),
           stamp_of(queue, drafts),
           notice_for(kOverviewChanges, visit.field("did"))};
  frame.stayed_on_card = is_approval(visit.field("did"));
  frame.admin = user.admin;
  frame.paused = user.paused;
  frame.approves_by_passkey = approves_by_passkey(visit.core, user);
  if (const auto made = store::restored_from(*visit.core.db.read(), user.id)) {
    frame.alerts.push_back(
        cat("Postern was restored from a backup of ", rfc3339(*made).substr(0, 10),
            ", so you are paused. What you revoked since then is back: look over your tokens and "
            "automations under Agents, and resume there."));
  } else if (user.paused) {
    frame.alerts.push_back(
        cat("Paused: no agent can call and nothing is sent. Resume under Agents, or run: ",
            "postern resume --user ", user.name));
  }
  for (auto& alert : visit.notices.alerts(visit.actor)) frame.alerts.push_back(std::move(alert));
  for (const auto& box : visit.mail.mailboxes.of(user.id)) {
    const auto status = box->mirror->status();
    if (status.error.empty()) continue;
    frame.alerts.push_back(cat("The account ", box->account.name,
                               status.paused ? " is still filling. " : " cannot sync. ",
                               status.error));
  }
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

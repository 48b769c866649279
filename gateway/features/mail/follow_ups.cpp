// Anyone can write a bounce. So one counts only if it names a mail's random Message-ID and one of
// its recipients, none of its words are repeated, and nothing is ever sent again over one.
#include "gateway/features/mail/follow_ups.hpp"

#include "gateway/base/log.hpp"
#include "gateway/features/mail/warnings.hpp"
#include "gateway/features/registry/action_lists.hpp"

namespace postern {
namespace {

constexpr Seconds kFollowUpPause{1};
constexpr std::chrono::days kBouncesLookBack{14};
constexpr std::size_t kMostBounces = 200;

// RFC 3463.
std::string cause_of_bounce(std::string_view status) {
  if (status.size() < 5) return {};
  const auto detail = status.substr(1);
  const auto* words = detail == ".1.1"                       ? "there is no such mailbox"
                      : detail == ".1.2" || detail == ".4.4" ? "its server was not found"
                      : detail == ".2.2"                     ? "the mailbox is full"
                      : detail == ".3.4"                     ? "the mail is too large"
                      : detail.starts_with(".7.")            ? "its server refused the mail"
                                                             : "delivery failed";
  return cat(": ", words, " (", status, ')');
}

}  // namespace

Strings newer_in_thread(Mailboxes& mailboxes, std::int64_t user_id, const MailPayload& payload) {
  const auto view = mailboxes.owner_view(user_id);
  const auto original = payload.original_id.empty() ? std::nullopt : view.read(payload.original_id);
  return original ? mapped(newer_than(view, *original), &mirror::Summary::id) : Strings();
}

std::string news_for_scheduled(Mailboxes& mailboxes, const Action& action,
                               const MailPayload& payload) {
  const auto known = split(action.basis, ' ');
  const auto is_known = [&](const std::string& id) { return contains(known, id); };
  if (std::ranges::all_of(newer_in_thread(mailboxes, action.user_id, payload), is_known)) return {};
  return "The thread has moved on since this was approved, so it was not sent, and is held again.";
}

FollowUps::FollowUps(Core& core, Mailboxes& mailboxes, Outbox& outbox)
    : core_(core), mailboxes_(mailboxes), outbox_(outbox) {
  mailboxes.on_change = [this](std::int64_t user_id) { add(user_id); };
}

void FollowUps::add(std::int64_t user_id) {
  const std::lock_guard lock(mutex_);
  if (users_.insert(user_id).second) changed_.notify_one();
}

void FollowUps::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [this] { return !users_.empty(); }) &&
           !stop.stop_requested()) {
      const auto users = std::exchange(users_, {});
      lock.unlock();
      for (const auto user_id : users) {
        try {
          hold_overtaken(user_id);
          if (!report_bounces(user_id)) add(user_id);
        } catch (const std::exception& fault) {
          log_fault("follow-ups", fault);
        }
      }
      lock.lock();
      changed_.wait_for(lock, stop, kFollowUpPause, [] { return false; });
    }
  });
}

// The dispatcher asks again before it sends. This lets the owner hear of it in time.
void FollowUps::hold_overtaken(std::int64_t user_id) {
  const auto approved = store::actions_in(*core_.db.read(), user_id, State::approved);
  for (const auto& action : approved) {
    if (!action.scheduled || !action.is_delayed()) continue;
    const auto payload = MailPayload::read(store::payload_of(*core_.db.read(), action));
    if (const auto news = news_for_scheduled(mailboxes_, action, payload); !news.empty())
      outbox_.report(action, news);
  }
}

bool FollowUps::report_bounces(std::int64_t user_id) {
  const auto view = mailboxes_.owner_view(user_id);
  const Time since = core_.now() - kBouncesLookBack;
  std::multimap<std::string, std::string> failures;  // By the returned mail's Message-ID.
  for (const auto& hit :
       view.search({.since = since, .only_bounces = true, .limit = kMostBounces}).messages) {
    const auto bounce = view.read(hit.id).value_or(mirror::Mail()).message.bounce;
    for (const auto& id : bounce.message_ids) {
      for (const auto& failure : bounce.failures) failures.emplace(id, failure);
    }
  }
  if (failures.empty()) return true;
  bool settled = true;
  const auto recent =
      store::recent_of_kind(*core_.db.read(), user_id, MailPayload::kKind, since, INT32_MAX);
  for (const auto& action : recent) {
    if (action.state != State::done && action.state != State::sending) continue;
    const auto payload = MailPayload::read(store::payload_of(*core_.db.read(), action));
    auto problem = action.problem;
    for (auto [next, end] = failures.equal_range(payload.message_id); next != end; ++next) {
      const auto parts = split(next->second, ' ');
      const auto lead = cat(kBounced, parts.front());
      if (!contains(mapped(payload.recipients, lower), parts.front()) || problem.find(lead) != npos)
        continue;
      problem += cat(problem.empty() ? "" : " ", lead, cause_of_bounce(parts.back()), '.');
    }
    if (problem == action.problem) continue;
    // The dispatcher would word the problem anew.
    if (action.state == State::sending || action.not_before) {
      settled = false;
    } else {
      outbox_.report(action, problem);
    }
  }
  return settled;
}

}  // namespace postern

#include "gateway/features/calendar/calendars.hpp"

#include "gateway/base/crypto.hpp"

namespace postern {
namespace {

// Looking at a folder costs no server anything.
constexpr Seconds kFolderPoll{5};

}  // namespace

Calendars::Calendars(Core& core, Mail& mail, const Egress& egress, std::string id_key)
    : core_(core),
      mailboxes_(mail.mailboxes),
      egress_(egress),
      id_key_(std::move(id_key)),
      sources_{core, mail.mailboxes, [this](const Mailbox& box) { return mirror_of(box); }} {
  mail.for_agents.details.emplace_back(
      [this](Call& call, const mirror::Mail& read, json::object& result) {
        tools::add_invitation(call, for_agents_, read, result);
      });
}

void Calendars::try_out(const Account& account) const {
  const auto& wanted = account.default_calendar;
  if (!account.has_calendars() && wanted.empty()) return;
  Strings names;
  const auto listed =
      trying_server("caldav", [&] { return egress_.calendar_reader(account)()->list(); });
  for (const auto& calendar : listed.all) names.push_back(calendar.name);
  if (wanted.empty() || contains(names, wanted)) return;
  throw invalid(
      cat("The account has no calendar ", in_quotes(wanted), ". ", suggestion(wanted, names)));
}

std::shared_ptr<calendar::Mirror> Calendars::mirror_of(const Mailbox& box) {
  const auto& account = box.account;
  const auto path = mailboxes_.calendar_file(account.id);
  const std::lock_guard lock(mutex_);
  auto& open = by_account_[account.id];
  if (open.serial >= box.serial) return open.mirror;
  if (open.mirror) open.mirror->stop();
  // The serial comes last, so that the next call tries again after a failure.
  open = {account.user_id, open.serial};
  if (!account.has_calendars()) {
    mirror::Account::erase_files(path);
    open.serial = box.serial;
    return nullptr;
  }
  const auto& settings = core_.settings;
  const auto user = store::user_by_id(*core_.db.read(), account.user_id);
  open.mirror = std::make_shared<calendar::Mirror>(calendar::MirrorOptions{
      .path = path,
      .id_key = crypto::hmac(id_key_, {"calendar", cat(account.id)}),
      .open = egress_.calendar_reader(account),
      .zone = user ? user->time_zone : "UTC",
      .poll = account.ics.empty() ? settings.poll : std::min(settings.poll, kFolderPoll),
      .parse_time = settings.parse_time,
      .clock = core_.now});
  if (running_) open.mirror->start();
  open.serial = box.serial;
  return open.mirror;
}

void Calendars::close_if(const std::function<bool(std::int64_t, const Open&)>& match) {
  std::vector<std::shared_ptr<calendar::Mirror>> closed;
  {
    const std::lock_guard lock(mutex_);
    // The serial stays, so that a call that still has the old account does not open it again.
    for (auto& [account_id, open] : by_account_) {
      if (open.mirror && match(account_id, open)) closed.push_back(std::move(open.mirror));
    }
  }
  for (const auto& mirror : closed) mirror->stop();
}

void Calendars::close(std::int64_t account_id) {
  close_if([&](std::int64_t id, const Open& /*open*/) { return id == account_id; });
}

void Calendars::forget_user(std::int64_t user_id) {
  close_if([&](std::int64_t /*id*/, const Open& open) { return open.user_id == user_id; });
}

void Calendars::start() {
  {
    const std::lock_guard lock(mutex_);
    running_ = true;
  }
  starter_ = visit_each_user(core_.db, [this](std::int64_t user_id) {
    for (const auto& box : mailboxes_.of(user_id)) {
      if (const auto mirror = mirror_of(*box)) mirror->start();
    }
  });
}

void Calendars::stop() {
  starter_ = {};
  close_if([&](std::int64_t /*id*/, const Open& /*open*/) { return true; });
}

}  // namespace postern

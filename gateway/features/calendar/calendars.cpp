#include "gateway/features/calendar/calendars.hpp"

#include "connectors/graph/calendar/source.hpp"
#include "gateway/base/crypto.hpp"
#include "gateway/features/calendar/change_kind.hpp"
#include "gateway/features/calendar/mirror.hpp"
#include "gateway/features/mail/each_user.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern {
namespace {

// Looking at a folder costs no server anything.
constexpr Seconds kFolderPoll{5};

}  // namespace

Calendars::Calendars(Gateway& gateway)
    : gateway_(gateway), kind_(std::make_unique<calendar::ChangeKind>(gateway)) {
  gateway.outbox.add_kind(calendar::Plan::kKind, *kind_);
}

Calendars::~Calendars() { Calendars::stop(); }

// What it gives holds on to nothing of the gateway, which a stalled connection may outlive.
std::function<std::unique_ptr<connectors::CalendarSource>()> Calendars::opener(
    const Account& account) const {
  if (account.graph_calendars) {
    return [login = Credentials::graph_login(account)] {
      return connectors::open_graph_calendars(login);
    };
  }
  if (account.caldav.empty())
    return [path = account.ics] { return connectors::open_ics_folder(path); };
  try {
    return [login = gateway_.mailboxes.credentials().caldav_login(account)] {
      return connectors::open_caldav(login);
    };
  } catch (const Error& error) {
    return [error]() -> std::unique_ptr<connectors::CalendarSource> { throw Error(error); };
  }
}

std::unique_ptr<connectors::CalendarSource> Calendars::connect(const Account& account) const {
  if (!account.has_calendars()) {
    throw Error(Code::not_found, "The account has no calendars. Give it --caldav or --ics.");
  }
  return opener(account)();
}

void Calendars::try_out(const Account& account) const {
  const auto& wanted = account.default_calendar;
  if (!account.has_calendars() && wanted.empty()) return;
  Strings names;
  for (const auto& calendar : connect(account)->list().all) names.push_back(calendar.name);
  if (wanted.empty() || contains(names, wanted)) return;
  throw invalid(
      cat("The account has no calendar ", in_quotes(wanted), ". ", suggestion(wanted, names)));
}

std::shared_ptr<calendar::Mirror> Calendars::mirror_of(const Mailbox& box) {
  const auto& account = box.account;
  const auto path = gateway_.mailboxes.calendar_file(account.id);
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
  const auto& settings = gateway_.settings;
  const auto user = store::user_by_id(*gateway_.db.read(), account.user_id);
  open.mirror = std::make_shared<calendar::Mirror>(calendar::MirrorOptions{
      .path = path,
      .id_key = crypto::hmac(gateway_.keys.mail_ids, {"calendar", cat(account.id)}),
      .open = opener(account),
      .zone = user ? user->time_zone : "UTC",
      .poll = account.ics.empty() ? settings.poll : std::min(settings.poll, kFolderPoll),
      .parse_time = settings.parse_time,
      .clock = gateway_.now});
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

void Calendars::forget(std::int64_t user_id) {
  close_if([&](std::int64_t /*id*/, const Open& open) { return open.user_id == user_id; });
}

void Calendars::start() {
  {
    const std::lock_guard lock(mutex_);
    running_ = true;
  }
  starter_ = visit_each_user(gateway_.db, [this](std::int64_t user_id) {
    for (const auto& box : gateway_.mailboxes.of(user_id)) {
      if (const auto mirror = mirror_of(*box)) mirror->start();
    }
  });
}

void Calendars::stop() {
  starter_ = {};
  close_if([&](std::int64_t /*id*/, const Open& /*open*/) { return true; });
}

}  // namespace postern

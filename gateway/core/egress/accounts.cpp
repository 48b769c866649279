// The exits to an account's mail and calendar servers.
#include "connectors/graph/calendar/source.hpp"
#include "connectors/graph/mail.hpp"
#include "connectors/mime/compose.hpp"
#include "gateway/core/credentials/credentials.hpp"
#include "gateway/core/egress/egress.hpp"
#include "gateway/core/egress/sender.hpp"

namespace postern {

Outcome Egress::send_mail(const ApprovedStep& step, const Account& account,
                          const connectors::Envelope& envelope, std::string_view bytes) const {
  using connectors::Delivery;
  constexpr std::pair<Delivery, Outcome::Status> kOutcomes[] = {
      {Delivery::sent, Outcome::done},
      {Delivery::retry, Outcome::retry},
      {Delivery::refused, Outcome::failed},
      {Delivery::unknown, Outcome::unknown}};
  const auto message = mime::stamp(bytes, step.action().dispatched.value());
  auto result =
      Sender::of(account).submit(secrets_, account, envelope, message, [&] { step.commit(); });
  const auto status = value_for(kOutcomes, result.delivery);
  return {status, status == Outcome::done ? "" : std::move(result.detail)};
}

void Egress::try_sender(const Account& account) const {
  Sender::of(account).log_in(secrets_, account);
}

std::unique_ptr<connectors::Mailbox> Egress::open_mailbox(const Account& account) const {
  if (account.api() == MailApi::maildir) return connectors::open_maildir(account.maildir);
  if (account.api() == MailApi::graph)
    return connectors::open_graph_mailbox(secrets_.graph_login(account));
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of a std::function.
  return connectors::open_imap(secrets_.login(account, connectors::Protocol::imap));
}

std::function<std::unique_ptr<connectors::CalendarSource>()> Egress::calendar_opener(
    const Account& account) const {
  if (!account.has_calendars()) {
    throw Error(Code::not_found, "The account has no calendars. Give it --caldav or --ics.");
  }
  if (account.graph_calendars) {
    return
        [login = secrets_.graph_login(account)] { return connectors::open_graph_calendars(login); };
  }
  if (account.caldav.empty())
    return [path = account.ics] { return connectors::open_ics_folder(path); };
  return [login = secrets_.caldav_login(account)] { return connectors::open_caldav(login); };
}

std::unique_ptr<connectors::CalendarSource> Egress::open_calendars(const ApprovedStep& /*step*/,
                                                                   const Account& account) const {
  return calendar_opener(account)();
}

Egress::CalendarOpener Egress::calendar_reader(const Account& account) const {
  try {
    return calendar_opener(account);
  } catch (const Error& error) {
    return [error]() -> std::unique_ptr<connectors::CalendarReader> { throw Error(error); };
  }
}

std::optional<connectors::Found> Egress::discover(const Actor& actor,
                                                  const Address& address) const {
  const auto& settings = core_.settings;
  const connectors::Discovery discovery{settings.providers, settings.autoconfig,
                                        settings.nameserver,
                                        actor.owns_home() ? nullptr : only_public(settings)};
  return discovery.find(address);
}

}  // namespace postern

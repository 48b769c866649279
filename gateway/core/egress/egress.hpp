// Every way out of the gateway. Nothing else in it opens a connection to another machine, or reads
// a stored credential. Each call blocks, and throws Error.
#pragma once

#include <list>

#include "connectors/mailbox.hpp"
#include "connectors/net/url.hpp"
#include "connectors/providers/discovery.hpp"
#include "connectors/submit.hpp"
#include "gateway/core/credentials/credentials.hpp"
#include "gateway/core/identity/actor.hpp"
#include "gateway/core/outbox/executor.hpp"
#include "policy/scrubber.hpp"

namespace postern {

// A notice's words are fixed, so nothing of a mail or an agent can reach its server.
struct Notice {
  std::string id;  // The same when it is tried again.
  Time at;
  std::size_t held = 0, troubled = 0;  // Actions,
  std::size_t accounts = 0;            // and accounts that cannot sync.
  std::string link = "/";
  bool test = false;
  std::size_t urgent = 0, automations = 0, tokens = 0;  // Messages, failing ones, expiring ones.
  std::size_t servers = 0;                              // MCP servers that fail, or have changed.
  std::size_t replays = 0;  // Tokens that were revoked, since a copy of their sign-in was used.
};

struct NoticeServer {
  std::string kind;  // "ntfy", "webhook" or "push".
  std::string origin, target, secret, ca_pem;
  bool may_be_private = false;
  std::function<std::string(std::string_view)> encrypt;  // For the browser that gets a push.
};

class Egress {
 public:
  using CalendarOpener = std::function<std::unique_ptr<connectors::CalendarReader>()>;
  using Resolver = std::function<Strings(const std::string&, net::Deadline, const net::Signal*)>;

  Egress(Core& core, const Credentials& credentials)
      : core_(core), credentials_(credentials), secrets_(credentials) {}

  // The exits that need an approved step.

  // Stamps the date, and commits the step just before the server can accept the mail.
  Outcome send_mail(const ApprovedStep& step, const Account& account,
                    const connectors::Envelope& envelope, std::string_view bytes) const;
  std::unique_ptr<connectors::CalendarSource> open_calendars(const ApprovedStep& step,
                                                             const Account& account) const;
  // The response still has to be scrubbed. A server may close an idle connection just as it is
  // used, so `max_idle` is short for a request whose outcome matters.
  http::Response call_service(const ApprovedStep& step, const Upstream& service,
                              http::Request request, Seconds max_idle);

  // The one-click request of RFC 8058. It gives only the answer's status, or nothing if the server
  // may not be reached, or did not answer.
  std::optional<int> unsubscribe(const ApprovedStep& step, const net::Followed& link) const;

  // The unheld exits. Each goes only to a server that the owner chose.

  // The owner's own mailbox: for the mirror, drafts, marks and moves.
  std::unique_ptr<connectors::Mailbox> open_mailbox(const Account& account) const;
  // Logs in to the server that sends the account's mail, and sends nothing.
  void try_sender(const Account& account) const;
  // The owner's calendars, for reading. The opener holds on to nothing of the gateway, which a
  // stalled connection may outlive.
  CalendarOpener calendar_reader(const Account& account) const;
  // The model route. Its response has to be scrubbed too.
  http::Response call_model(const Upstream& vendor, http::Request request, Seconds max_idle);
  // Its Error holds no secret, and nothing of the answer. `not_found`: a subscription is gone.
  static void post_notice(const NoticeServer& server, const Notice& notice,
                          const net::Signal& cancel);
  // Looks for an address's mail servers. Only its domain is told to anyone.
  std::optional<connectors::Found> discover(const Actor& actor, const Address& address) const;
  // What a client that wants to sign in says of itself. The owner has chosen to fetch it.
  http::Response client_document(const Actor& owner, const net::Followed& link) const;
  // The requests of an OAuth sign-in. The sign-in later refreshes its tokens at the same server.
  static constexpr auto redeem_code = &connectors::oauth::redeem;
  static constexpr auto ask_for_device_code = &connectors::oauth::ask_for_device_code;
  static constexpr auto poll_device = &connectors::oauth::poll;

  // Takes a service's or a vendor's secret out of what it answers.
  policy::Scrubber scrubber_for(const Upstream& upstream) const {
    return policy::Scrubber(secrets_.secret_of(upstream));
  }
  // The addresses of a service's or a vendor's host, if all are allowed. Throws `denied`, or
  // `upstream` if it has none.
  Strings locate(const std::string& host, std::uint16_t port, bool may_be_local,
                 net::Deadline deadline, const net::Signal* cancel) const;
  void close_connections(std::int64_t user_id);
  // Both before any request is made. No service or vendor is ever reached at the listeners.
  void set_own_listeners(const Strings& urls);
  void set_resolver(Resolver resolver) { resolver_ = std::move(resolver); }

 private:
  friend class McpExit;  // In mcp.hpp, which has the exits to other MCP servers.

  struct Idle {
    std::int64_t upstream_id;
    std::int64_t user_id;
    net::Deadline since;
    std::unique_ptr<http::Client> client;
  };

  std::function<std::unique_ptr<connectors::CalendarSource>()> calendar_opener(
      const Account& account) const;
  std::unique_ptr<http::Client> stranger_at(const net::Url& url,
                                            const Strings& private_hosts) const;
  std::unique_ptr<http::Client> client_for(const Upstream& upstream, Seconds max_idle);
  http::Response send(const Upstream& upstream, http::Request request, Seconds max_idle);

  Core& core_;
  const Credentials& credentials_;
  const Unsealer secrets_;
  Resolver resolver_ = net::resolve;
  std::vector<std::uint16_t> own_ports_;
  std::mutex mutex_;
  std::list<Idle> idle_;  // The latest first.
};

// For a notice's server, if someone who does not own the home named it.
Error private_notice_server(const std::string& host);

}  // namespace postern

// The secrets with which Postern logs in for its users. Any feature that is handed Credentials can
// store one. Only the egress can read one.
#pragma once

#include <map>
#include <mutex>

#include "connectors/calendar/source.hpp"
#include "connectors/endpoint.hpp"
#include "connectors/graph/login.hpp"
#include "connectors/net/dial.hpp"
#include "connectors/oauth/session.hpp"
#include "gateway/base/settings.hpp"
#include "gateway/core/core.hpp"
#include "gateway/core/credentials/accounts.hpp"
#include "gateway/core/credentials/upstreams.hpp"

namespace postern {

class Credentials {
 public:
  Credentials(Core& core, std::string key) : core_(core), key_(std::move(key)) {}
  ~Credentials() { stop(); }

  void seal_password(Account& account, std::string_view password) const;
  bool is_password_of(const Account& account, std::string_view text) const;
  // The seal covers the URL and the header, so a row that was edited gives no secret.
  void seal_secret(Upstream& upstream, std::string_view secret) const;

  // Opens a stored account's sign-in, if it has one.
  void open_sign_in(Account& account);
  // Gives the account a sign-in that is not stored yet, in the place of its password.
  static void use_sign_in(Account& account, connectors::oauth::Session& session);
  // The client with which it signed in.
  std::optional<connectors::oauth::Registration> registration_of(const Account& account) const;
  // Stores a new sign-in in the place of any other. Without one, the account has none afterwards.
  void replace_sign_in(Tx& tx, const Account& account, connectors::oauth::Session* session);
  // Ends the use of its sign-in in this process.
  void forget(std::int64_t account_id);
  void stop();

 private:
  friend class Unsealer;

  std::string password_of(const Account& account) const;
  connectors::Bearer bearer_of(const Account& account);

  Core& core_;
  const std::string key_;
  std::mutex mutex_;
  std::map<std::int64_t, std::shared_ptr<connectors::oauth::Session>> sessions_;
};

// Reads those secrets. What it gives holds on to nothing of the gateway.
class Unsealer {
 public:
  connectors::Login login(const Account& account, connectors::Protocol protocol) const;
  connectors::DavLogin caldav_login(const Account& account) const;
  connectors::GraphLogin graph_login(const Account& account) const;
  // The value of its header, or nothing if it has no secret.
  std::string secret_of(const Upstream& upstream) const;

 private:
  friend class Egress;
  explicit Unsealer(const Credentials& credentials) : credentials_(credentials) {}

  const Credentials& credentials_;
};

// Gives a host's addresses, and throws `denied` if one is private and the settings do not list it.
net::Locate only_public(const Settings& settings);
// That, if the URL's host was named in the dashboard. Otherwise empty.
net::Locate locate_for(const Settings& settings, const Account& account, const std::string& url);

}  // namespace postern

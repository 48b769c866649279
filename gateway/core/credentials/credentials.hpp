// How accounts are let in at their servers. The only place that unseals their secrets.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "connectors/calendar/source.hpp"
#include "connectors/endpoint.hpp"
#include "connectors/graph/login.hpp"
#include "gateway/core/core.hpp"
#include "gateway/core/credentials/accounts.hpp"

namespace postern {

namespace connectors::oauth {
class Session;
struct Registration;
}  // namespace connectors::oauth

class Credentials {
 public:
  explicit Credentials(Core& core) : core_(core) {}
  ~Credentials() { stop(); }

  void seal_password(Account& account, std::string_view password) const;
  // What these give holds on to nothing of the gateway.
  connectors::Login login(const Account& account, connectors::Protocol protocol) const;
  connectors::DavLogin caldav_login(const Account& account) const;
  static connectors::GraphLogin graph_login(const Account& account);

  // Of a stored account. Empty if it logs in by password.
  connectors::Bearer bearer_of(const Account& account);
  // The client with which it signed in.
  std::optional<connectors::oauth::Registration> registration_of(const Account& account) const;
  // Stores a new sign-in in the place of any other. Without one, the account has none afterwards.
  void replace_sign_in(Tx& tx, const Account& account, connectors::oauth::Session* session);
  // Ends the use of its sign-in in this process.
  void forget(std::int64_t account_id);
  void stop();

 private:
  std::string password_of(const Account& account) const;

  Core& core_;
  std::mutex mutex_;
  std::map<std::int64_t, std::shared_ptr<connectors::oauth::Session>> sessions_;
};

}  // namespace postern

#include "gateway/core/credentials/credentials.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/core/credentials/oauth_client.hpp"

namespace postern {
namespace {

namespace oauth = connectors::oauth;
using connectors::Protocol;

std::string password_context(const Account& account) {
  return cat("account ", account.user_id, ' ', account.name);
}

std::string sign_in_context(std::int64_t account_id) { return cat("sign-in ", account_id); }

std::string seal_sign_in(std::string_view key, std::int64_t account_id,
                         const oauth::Registration& client, const std::string& refresh_token) {
  return crypto::seal(key, sign_in_context(account_id),
                      to_text(json::object{{"client_id", client.id},
                                           {"client_secret", client.secret},
                                           {"tenant", client.tenant},
                                           {"refresh_token", refresh_token}}));
}

json::object unseal_sign_in(std::string_view key, std::int64_t account_id,
                            const store::SignIn& row) {
  const auto plain = crypto::unseal(key, sign_in_context(account_id), row.sealed);
  if (!plain)
    throw Error(Code::unauthorized, "Sign in again. This home's key does not open the sign-in.");
  return stored_object(*plain);
}

oauth::Registration registration_in(const json::object& secret) {
  return {text_at(secret, "client_id"), text_at(secret, "client_secret"),
          text_at(secret, "tenant")};
}

std::string secret_context(const Upstream& upstream) {
  return crypto::sha256({"upstream", cat(upstream.user_id), upstream.kind, upstream.name,
                         upstream.url, upstream.header, upstream.ca_pem});
}

std::string user_of(const Account& account) {
  return account.login.empty() ? account.address : account.login;
}

}  // namespace

void Credentials::seal_password(Account& account, std::string_view password) const {
  account.sealed_password = crypto::seal(key_, password_context(account), password);
  account.sign_in = {};
}

std::string Credentials::password_of(const Account& account) const {
  if (account.sign_in) return "";
  auto password = crypto::unseal(key_, password_context(account), account.sealed_password);
  if (!password) {
    throw Error(Code::unauthorized,
                cat("The account ", account.name, " has no password that this home's key opens. ",
                    "Give it with `postern account set ", account.name, " --new-password`."));
  }
  return std::move(*password);
}

bool Credentials::is_password_of(const Account& account, std::string_view text) const {
  return !account.sealed_password.empty() && crypto::equal(text, password_of(account));
}

void Credentials::seal_secret(Upstream& upstream, std::string_view secret) const {
  upstream.sealed_secret =
      secret.empty() ? "" : crypto::seal(key_, secret_context(upstream), secret);
}

void Credentials::open_sign_in(Account& account) { account.sign_in.bearer_ = bearer_of(account); }

void Credentials::use_sign_in(Account& account, oauth::Session& session) {
  account.sign_in.bearer_ = session.bearer();
  account.sealed_password.clear();
}

connectors::Bearer Credentials::bearer_of(const Account& account) {
  const std::lock_guard lock(mutex_);
  if (const auto open = sessions_.find(account.id); open != sessions_.end())
    return open->second->bearer();
  const auto row = store::sign_in_of(*core_.db.read(), account.id);
  if (!row) return nullptr;
  try {
    const auto secret = unseal_sign_in(key_, account.id, *row);
    const auto client = oauth_client(core_.settings.providers, account, registration_in(secret));
    const auto save = [this, id = row->id, account_id = account.id,
                       registration = client.registration](const oauth::Saved& saved) {
      const auto sealed = seal_sign_in(key_, account_id, registration, saved.refresh_token);
      core_.db.write([&](Tx& tx) { store::update_sign_in(tx.db, {id, sealed, saved.problem}); });
    };
    const auto session = std::make_shared<oauth::Session>(
        client, oauth::Saved{text_at(secret, "refresh_token"), row->problem}, save);
    sessions_[account.id] = session;
    return session->bearer();
  } catch (const Error& error) {
    return [error](std::string_view /*refused*/) -> std::string { throw Error(error); };
  }
}

std::optional<oauth::Registration> Credentials::registration_of(const Account& account) const {
  const auto row = store::sign_in_of(*core_.db.read(), account.id);
  if (!row) return std::nullopt;
  try {
    return registration_in(unseal_sign_in(key_, account.id, *row));
  } catch (const Error&) {
    return oauth::Registration();
  }
}

void Credentials::replace_sign_in(Tx& tx, const Account& account, oauth::Session* session) {
  store::delete_sign_in(tx.db, account.id);
  if (session != nullptr) {
    store::insert_sign_in(
        tx.db, account.id,
        seal_sign_in(key_, account.id, session->registration(), session->saved().refresh_token));
  }
  tx.after_commit.emplace_back([this, id = account.id] { forget(id); });
}

void Credentials::forget(std::int64_t account_id) {
  std::unique_lock lock(mutex_);
  const auto removed = sessions_.extract(account_id);
  lock.unlock();
  if (removed) removed.mapped()->close();
}

void Credentials::stop() {
  const std::lock_guard lock(mutex_);
  for (const auto& [account_id, session] : sessions_) session->close();
}

connectors::Login Unsealer::login(const Account& account, Protocol protocol) const {
  const auto& url = protocol == Protocol::imap ? account.imap : account.smtp;
  const auto* provider = connectors::provider_serving(credentials_.core_.settings.providers, url);
  return {.endpoint = connectors::Endpoint::parse(protocol, url).value(),
          .user = user_of(account),
          .password = credentials_.password_of(account),
          .ca_pem = account.ca_pem,
          .bearer = account.sign_in.bearer_,
          .quirks = provider != nullptr ? provider->mail : connectors::MailQuirks(),
          .locate = locate_for(credentials_.core_.settings, account, url)};
}

connectors::DavLogin Unsealer::caldav_login(const Account& account) const {
  const auto* provider =
      connectors::provider_serving(credentials_.core_.settings.providers, account.caldav);
  return {.url = account.caldav,
          .user = user_of(account),
          .password = credentials_.password_of(account),
          .ca_pem = account.ca_pem,
          .bearer = account.sign_in.bearer_,
          .quirks = provider != nullptr ? provider->calendar : connectors::CalendarQuirks(),
          .locate = locate_for(credentials_.core_.settings, account, account.caldav)};
}

connectors::GraphLogin Unsealer::graph_login(const Account& account) const {
  return {account.graph, account.address, account.sign_in.bearer_, account.ca_pem};
}

std::string Unsealer::secret_of(const Upstream& upstream) const {
  if (upstream.sealed_secret.empty()) return "";
  auto secret = crypto::unseal(credentials_.key_, secret_context(upstream), upstream.sealed_secret);
  if (!secret) {
    throw Error(Code::denied,
                cat("The ", upstream.kind, ' ', upstream.name, " has no secret that ",
                    "this home's key opens. Its owner must remove it and add it again."));
  }
  return std::move(*secret);
}

}  // namespace postern

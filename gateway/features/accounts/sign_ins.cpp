#include "gateway/features/accounts/sign_ins.hpp"

#include <thread>

#include "connectors/oauth/loopback.hpp"
#include "gateway/base/crypto.hpp"
#include "gateway/core/credentials/oauth_client.hpp"
#include "gateway/core/egress/egress.hpp"

namespace postern {
namespace {

namespace oauth = connectors::oauth;

constexpr auto kPatience = std::chrono::minutes(15);

std::string one_word(std::string_view text, std::string_view field, std::string_view what) {
  std::string word(trim(text));
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (word.size() > 512 || !std::ranges::all_of(word, is_visible)) {
    throw invalid(cat("That is no ", what, ". Copy it again, without any other text.")).at(field);
  }
  return word;
}

// Signing in again needs no more than the account's name.
oauth::Registration registration_for(const Credentials& credentials, const Account& account,
                                     const oauth::Registration& typed) {
  oauth::Registration given{one_word(typed.id, "client_id", "client id"),
                            one_word(typed.secret, "client_secret", "client secret"),
                            one_word(typed.tenant, "tenant", "tenant")};
  const auto stored = credentials.registration_of(account);
  if (stored && (given.id.empty() || given.id == stored->id)) {
    given.id = stored->id;
    if (given.secret.empty()) given.secret = stored->secret;
    if (given.tenant.empty()) given.tenant = stored->tenant;
  }
  if (given.id.empty())
    throw invalid("The client id is missing. Give that of your own OAuth client.").at("client_id");
  return given;
}

}  // namespace

class SignIns::Attempt {
 public:
  using Finish = std::function<void(oauth::Session&)>;

  Attempt(oauth::Client client, const Account& account, const std::string& redirect_host,
          Finish finish)
      : client_(std::move(client)),
        status_{crypto::random_id("s"), account.name, client_.provider} {
    if (redirect_host.empty()) {
      device_ = Egress::ask_for_device_code(client_, nullptr);
      status_.url = device_.url;
      status_.user_code = device_.user_code;
    } else {
      challenge_ = oauth::Challenge::fresh(
          cat("http://", redirect_host, ':', loopback_.emplace().port(), '/'));
      status_.url = challenge_.url(client_, account.address);
    }
    thread_ = std::thread([this, finish = std::move(finish)] { run(finish); });
  }

  ~Attempt() {
    cancel_.raise();
    thread_.join();
  }

  SignInStatus status() {
    const std::lock_guard lock(mutex_);
    return status_;
  }

  // False if the URL does not belong to this sign-in.
  bool offer(std::string_view url) {
    const std::lock_guard lock(mutex_);
    if (challenge_.state.empty()) return false;
    try {
      if (!challenge_.code_in(client_, url)) return false;
    } catch (const Error&) {
      // A refusal ends the sign-in too, where the redirect is read again.
    }
    if (redirect_.empty()) redirect_ = url;
    if (status_.state == SignInStatus::waiting) status_.state = SignInStatus::checking;
    wake_.raise();
    return true;
  }

 private:
  void run(const Finish& finish) {
    try {
      const auto tokens = loopback_ ? await_redirect() : await_device();
      conclude(SignInStatus::checking);
      finish(*std::make_shared<oauth::Session>(client_, tokens));
      conclude(SignInStatus::done);
    } catch (const std::exception& failure) {
      loopback_.reset();
      conclude(SignInStatus::failed, failure.what());
    }
  }

  void conclude(SignInStatus::State state, std::string problem = "") {
    const std::lock_guard lock(mutex_);
    status_.state = state;
    status_.problem = std::move(problem);
  }

  void require_time() const {
    if (net::Clock::now() < deadline_) return;
    throw Error(Code::unauthorized, "Nobody signed in within 15 minutes. Start again.");
  }

  oauth::Tokens await_redirect() {
    const auto answer = [this](std::string_view target) -> std::string {
      return offer(target)
                 ? "Postern has the answer. Close this tab, and go back to where you began."
                 : "This is not the sign-in that Postern waits for. Start again.";
    };
    while (status().state == SignInStatus::waiting) {
      require_time();
      loopback_->answer_one(answer, deadline_, wake_, cancel_);
    }
    loopback_.reset();
    return Egress::redeem_code(client_, challenge_, challenge_.code_in(client_, redirect_).value(),
                               &cancel_);
  }

  oauth::Tokens await_device() {
    for (;;) {
      pollfd woken{wake_.fd(), POLLIN, 0};
      net::poll_until({&woken, 1}, net::after(device_.interval), &cancel_);
      require_time();
      try {
        if (auto tokens = Egress::poll_device(client_, device_, &cancel_))
          return std::move(*tokens);
      } catch (const Error& error) {
        if (error.code() != Code::upstream) throw;
        device_.interval = std::min(2 * device_.interval, Seconds(60));  // RFC 8628 section 3.5.
      }
    }
  }

  const oauth::Client client_;
  const net::Deadline deadline_ = net::after(kPatience);
  const net::Signal cancel_, wake_;
  std::optional<oauth::Loopback> loopback_;
  oauth::Challenge challenge_;
  oauth::DeviceCode device_;
  std::mutex mutex_;
  SignInStatus status_;
  std::string redirect_;  // Set once, as the state stops being `waiting`.
  std::thread thread_;
};

SignInStatus SignIns::begin(const Actor& actor, const Account& account, AccountChanges changes,
                            const SignInRequest& request, Save save) {
  const auto& providers = settings_.providers;
  const auto registration = registration_for(credentials_, account, request.client);
  changes.by_oauth = true;
  if (account.id != 0) {
    if (account.provider.empty()) {
      throw invalid(
          "This account's provider has no OAuth sign-in. Give it a new password instead.");
    }
    changes.provider = account.provider;
    changes.sent_copy = account.server_files_sent ? "server" : "postern";
    if (!changes.via) changes.via = account.api() == MailApi::graph ? "graph" : "imap";
    const bool has_its_calendars = account.graph_calendars || !account.caldav.empty();
    if (!has_its_calendars && !request.add_calendars) changes.no_calendar = true;
  }
  auto planned = account;
  apply_changes(providers, actor, planned, changes);
  const auto client = oauth_client(providers, planned, registration);
  require_own_servers(providers, planned);
  const auto& service = require_provider(providers, planned.provider).oauth.value();
  if (service.needs_secret && registration.secret.empty()) {
    throw invalid(cat("The client secret is missing. ", client.provider, " needs it too."))
        .at("client_secret");
  }
  const bool by_device = request.device_code;
  if (by_device && service.device_url.empty()) {
    throw invalid(cat(client.provider, " has no device code for mail. Sign in by link, and paste ",
                      "the address at which your browser ends up."));
  }
  auto attempt = std::make_shared<Attempt>(
      client, planned, by_device ? "" : service.redirect_host,
      [changes, save = std::move(save)](oauth::Session& session) { save(changes, session); });
  auto begun = attempt->status();
  const std::lock_guard lock(mutex_);
  std::swap(by_user_[actor.user().id], attempt);
  return begun;
}

std::shared_ptr<SignIns::Attempt> SignIns::find(const User& user, std::string_view id) {
  const std::lock_guard lock(mutex_);
  const auto found = by_user_.find(user.id);
  if (found != by_user_.end() && found->second->status().id == id) return found->second;
  throw Error(Code::not_found, "That sign-in is over, or a newer one took its place. Start again.");
}

SignInStatus SignIns::status(const User& user, std::string_view id) {
  return find(user, id)->status();
}

void SignIns::paste(const User& user, std::string_view id, std::string_view url) {
  if (find(user, id)->offer(url)) return;
  throw invalid(
      "That is not the address at which this sign-in ended. Copy all of it from the "
      "browser's address bar, even if the page there did not load.")
      .at("redirect");
}

void SignIns::stop() {
  std::unique_lock lock(mutex_);
  const auto ended = std::exchange(by_user_, {});
  lock.unlock();
}

void SignIns::forget(std::int64_t user_id) {
  std::unique_lock lock(mutex_);
  const auto ended = by_user_.extract(user_id);
  lock.unlock();
}

}  // namespace postern

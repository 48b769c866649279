#include "gateway/features/notices/delivery.hpp"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "connectors/http/client.hpp"
#include "connectors/net/dial.hpp"
#include "connectors/net/url.hpp"
#include "connectors/net/zone.hpp"
#include "gateway/base/crypto.hpp"
#include "gateway/base/names.hpp"
#include "policy/values/json.hpp"

namespace postern {
namespace {

constexpr Seconds kPatience{15};
constexpr std::size_t kLongestText = 2000;
constexpr std::size_t kLongestAnswer = std::size_t{256} << 10;

std::string seal_context(const Channel& channel) {
  return cat("channel ", channel.user_id, ' ', channel.name, ' ', channel.origin);
}

bool fits_a_header(std::string_view text) {
  return text.size() <= kLongestText &&
         std::all_of(text.begin(), text.end(), [](char c) { return c > ' ' && c < 127; });
}

Error private_address(const std::string& host) {
  return {Code::denied, cat(host, " is on this machine or a private network. Only whoever owns ",
                            "the home can send notices there, with `postern notice add`.")};
}

// The connection goes to the addresses that were judged here, and no redirect is followed.
http::Locate locator(bool may_be_private) {
  return [may_be_private](const std::string& host, std::uint16_t, net::Deadline deadline,
                          const net::Signal* cancel) {
    auto addresses = net::resolve(host, deadline, cancel);
    for (const auto& address : addresses) {
      const auto zone = net::zone_of(address);
      if (zone != net::Zone::internet && zone != net::Zone::local) {
        throw Error(Code::denied, cat(host, " has a link-local or reserved address, which never ",
                                      "gets notices. Use another server."));
      }
      if (!may_be_private && (zone == net::Zone::local || net::is_this_machine(address))) {
        throw private_address(host);
      }
    }
    return addresses;
  };
}

std::string words_of(const Notice& notice) {
  if (notice.test) return "This is a test. Notices from Postern arrive here.";
  return cat(counted(static_cast<std::int64_t>(notice.count), "action"),
             notice.count == 1 ? " waits" : " wait", " for you.");
}

// https://docs.ntfy.sh/publish/
void word_for_ntfy(http::Request& request, const Notice& notice, std::string_view token) {
  request.body = words_of(notice);
  request.headers = {
      {"Content-Type", "text/plain; charset=utf-8"}, {"Title", "Postern"}, {"Click", notice.link}};
  if (!token.empty()) request.headers.emplace_back("Authorization", cat("Bearer ", token));
}

// Signed as Standard Webhooks 1.0.0 says.
void word_for_webhook(http::Request& request, const Notice& notice, std::string_view key) {
  request.body = to_text(json::object{
      {"type", notice.test ? "notice.test" : "actions.waiting"},
      {"timestamp", rfc3339(notice.at)},
      {"data",
       json::object{{"count", notice.count}, {"link", notice.link}, {"text", words_of(notice)}}}});
  const auto signed_text = cat(notice.id, '.', to_unix(notice.at), '.', request.body);
  std::string mac(32, '\0');
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(signed_text.data()), signed_text.size(),
           reinterpret_cast<unsigned char*>(mac.data()), nullptr) == nullptr) {
    throw std::runtime_error("OpenSSL could not sign a notice");
  }
  request.headers = {{"Content-Type", "application/json"},
                     {"webhook-id", notice.id},
                     {"webhook-timestamp", cat(to_unix(notice.at))},
                     {"webhook-signature", "v1," + base64(mac)}};
}

std::string_view remedy_for(int status) {
  if (status == 401 || status == 403) return "Check the token or the signing secret.";
  if (status == 404 || status == 405 || status == 410) return "Check the URL.";
  if (status == 429) return "It wants fewer notices.";
  return status < 400 ? "Redirects are not followed, so give the final URL." : "Check that server.";
}

}  // namespace

// It stands in a path of the dashboard as it is.
void require_channel_name(std::string_view name) {
  require_plain_name("a channel", name);
  if (contains(name, '+') || name.starts_with('.')) {
    throw invalid("A channel's name cannot hold + or begin with a dot. Choose another.");
  }
}

void require_channel_token(const ChannelRequest& request) {
  const auto token = trim(request.token);
  if (request.kind == "webhook" && !token.empty()) {
    throw invalid("A webhook takes no token, since its notices are signed. Leave it out.");
  }
  if (!fits_a_header(token)) throw invalid("The token has a blank or an unusual character in it.");
}

NewChannel make_channel(std::string_view key, std::int64_t user_id, const ChannelRequest& request) {
  require_channel_name(request.name);
  require_channel_token(request);
  const bool ntfy = request.kind == "ntfy";
  if (!ntfy && request.kind != "webhook") throw invalid("Choose ntfy or a webhook.");
  const std::string_view example = ntfy ? "https://ntfy.sh/TOPIC" : "https://example.org/hook";
  const auto text = trim(request.url);
  const auto authority = text.find("://");
  const auto path = std::min(text.find_first_of("/?", authority + 3), text.size());
  const auto url = net::Url::parse(text.substr(0, path), example).value();
  if ((url.scheme != "https" && url.scheme != "http") || !fits_a_header(text) ||
      contains(text, '#')) {
    throw invalid(cat("The URL cannot be used. Write it like ", example, "."));
  }
  if (!request.may_be_private && net::is_local_host(url.host)) throw private_address(url.host);
  if (!request.may_be_private && url.scheme != "https") {
    throw invalid("The URL must begin with https://, or anyone on the way could read it.");
  }
  if (!request.ca_pem.empty() && request.ca_pem.find("BEGIN CERTIFICATE") == std::string::npos) {
    throw invalid("That file holds no certificate. --ca-file takes a file in PEM form.");
  }
  std::string secret(trim(request.token));

  NewChannel fresh{{.user_id = user_id,
                    .name = request.name,
                    .kind = request.kind,
                    .origin = lower(text.substr(0, path)),
                    .ca_pem = request.ca_pem,
                    .may_be_private = request.may_be_private}};
  auto target = cat(text.substr(path).starts_with('/') ? "" : "/", text.substr(path));
  if (!ntfy) {
    secret = base64(crypto::random_bytes(32));
    fresh.made = "whsec_" + secret;
  } else if (target == "/") {
    target += crypto::random_id("postern-", 12);
    fresh.made = fresh.channel.origin + target;
  }
  fresh.channel.sealed =
      crypto::seal(key, seal_context(fresh.channel),
                   to_text(json::object{{"target", target}, {"secret", secret}}));
  return fresh;
}

void deliver(std::string_view key, const Channel& channel, const Notice& notice,
             const net::Signal& cancel) {
  const auto opened = crypto::unseal(key, seal_context(channel), channel.sealed);
  if (!opened) throw invalid("Its stored address cannot be read. Remove it, and add it again.");
  const auto hidden = stored_object(*opened);
  http::Request request{.method = "POST",
                        .target = text_at(hidden, "target"),
                        .timeout = kPatience,
                        .max_response = kLongestAnswer,
                        .cancel = &cancel};
  if (channel.kind == "ntfy") {
    word_for_ntfy(request, notice, text_at(hidden, "secret"));
  } else {
    word_for_webhook(request, notice, from_base64(text_at(hidden, "secret")).value_or(""));
  }
  const int status =
      http::Client::to_url(channel.origin, channel.ca_pem, locator(channel.may_be_private))
          ->send(request)
          .status;
  if (status < 200 || status > 299) {
    throw Error(Code::upstream,
                cat(channel.origin, " answered with status ", status, ". ", remedy_for(status)));
  }
}

}  // namespace postern

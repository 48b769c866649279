// The exit for notices. The URL may come from any user of the dashboard, and the answer from any
// server.
#include <openssl/hmac.h>

#include "connectors/net/zone.hpp"
#include "gateway/core/egress/egress.hpp"

namespace postern {
namespace {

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
        throw private_notice_server(host);
      }
    }
    return addresses;
  };
}

std::string words_of(const Notice& notice) {
  if (notice.test) return "This is a test. Notices from Postern arrive here.";
  Strings sentences;
  const auto say = [&](std::size_t count, const char* noun, const char* one, const char* more) {
    const auto subject = counted(static_cast<std::int64_t>(count), noun);
    if (count > 0) sentences.push_back(cat(subject, ' ', count == 1 ? one : more));
  };
  say(notice.urgent, "urgent message", "waits for you.", "wait for you.");
  say(notice.troubled, "action", "has run into trouble.", "have run into trouble.");
  say(notice.held, "action", "waits for you.", "wait for you.");
  say(notice.accounts, "account", "cannot sync.", "cannot sync.");
  say(notice.automations, "automation", "is failing.", "are failing.");
  say(notice.servers, "MCP server", "needs your attention.", "need your attention.");
  say(notice.replays, "token", "was revoked for safety.", "were revoked for safety.");
  say(notice.tokens, "token", "expires soon.", "expire soon.");
  return join(sentences, " ");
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
  const auto count = notice.held + notice.troubled + notice.urgent;
  const auto* type = count > 0             ? "actions.waiting"
                     : notice.accounts > 0 ? "accounts.failing"
                                           : "agents.attention";
  request.body = to_text(json::object{{"type", notice.test ? "notice.test" : type},
                                      {"timestamp", rfc3339(notice.at)},
                                      {"data", json::object{{"count", count},
                                                            {"troubled", notice.troubled},
                                                            {"accounts", notice.accounts},
                                                            {"link", notice.link},
                                                            {"text", words_of(notice)}}}});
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

// RFC 8030 section 5. Safari shows a message of this form without the service worker.
void word_for_push(http::Request& request, const Notice& notice, const NoticeServer& server) {
  const json::object shown{
      {"title", "Postern"}, {"body", words_of(notice)}, {"navigate", notice.link}};
  request.body = server.encrypt(to_text(json::object{{"web_push", 8030}, {"notification", shown}}));
  request.headers = {{"Content-Type", "application/octet-stream"},
                     {"Content-Encoding", "aes128gcm"},
                     {"TTL", "604800"},
                     {"Urgency", "high"},
                     {"Authorization", server.secret}};
}

std::string_view remedy_for(int status, bool push) {
  if (push && status < 429)
    return "Check this machine's clock, or remove the device and add it again.";
  if (status == 401 || status == 403) return "Check the token or the signing secret.";
  if (status == 404 || status == 405 || status == 410) return "Check the URL.";
  if (status == 429) return "It wants fewer notices.";
  return status < 400 ? "Redirects are not followed, so give the final URL." : "Check that server.";
}

}  // namespace

Error private_notice_server(const std::string& host) {
  return {Code::denied, cat(host, " is on this machine or a private network. Only whoever owns ",
                            "the home can send notices there: with `postern notice add`, or by ",
                            "listing a push service in serve.private_hosts.")};
}

void Egress::post_notice(const NoticeServer& server, const Notice& notice,
                         const net::Signal& cancel) {
  http::Request request{.method = "POST",
                        .target = server.target,
                        .timeout = Seconds(15),
                        .max_response = std::size_t{256} << 10,
                        .cancel = &cancel};
  const bool push = server.kind == "push";
  if (push) {
    word_for_push(request, notice, server);
  } else if (server.kind == "ntfy") {
    word_for_ntfy(request, notice, server.secret);
  } else {
    word_for_webhook(request, notice, from_base64(server.secret).value_or(""));
  }
  const auto client =
      http::Client::to_url(server.origin, server.ca_pem, locator(server.may_be_private));
  const int status = client->send(request).status;
  if (push && (status == 404 || status == 410)) {
    throw Error(Code::not_found,
                "Its subscription has ended. On that device, turn notices on again under Settings, "
                "or remove the channel.");
  }
  if (status < 200 || status > 299) {
    throw Error(Code::upstream, cat(server.origin, " answered with status ", status, ". ",
                                    remedy_for(status, push)));
  }
}

}  // namespace postern

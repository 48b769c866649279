#include "gateway/features/notices/channels.hpp"

#include "connectors/net/url.hpp"
#include "connectors/net/zone.hpp"
#include "gateway/base/fields.hpp"

namespace postern {
namespace {

constexpr std::size_t kLongestText = 2000;

std::string seal_context(const Channel& channel) {
  return cat(channel.user_id, ' ', channel.name, ' ', channel.origin);
}

bool fits_a_header(std::string_view text) {
  return text.size() <= kLongestText &&
         std::ranges::all_of(text, [](char c) { return c > ' ' && c < 127; });
}

// It stands in a path of the dashboard as it is.
void require_channel_name(std::string_view name) {
  require_plain_name("a channel", name);
  if (contains(name, '+') || name.starts_with('.')) {
    throw invalid("A channel's name cannot hold + or begin with a dot. Choose another.").at("name");
  }
}

void require_channel_token(const ChannelRequest& request) {
  const auto token = trim(request.token);
  if (request.kind == "webhook" && !token.empty()) {
    throw invalid("A webhook takes no token, since its notices are signed. Leave it out.")
        .at("token");
  }
  if (!fits_a_header(token))
    throw invalid("The token has a blank or an unusual character in it.").at("token");
}

struct Destination {
  net::Url server;
  std::string origin, target;
};

Destination destination_of(std::string_view text, std::string_view example) {
  const auto authority = text.find("://");
  const auto path = std::min(text.find_first_of("/?", authority + 3), text.size());
  auto url = net::Url::parse(text.substr(0, path), example).value_of("url");
  if ((url.scheme != "https" && url.scheme != "http") || !fits_a_header(text) ||
      contains(text, '#')) {
    throw invalid(cat("The URL cannot be used. Write it like ", example, ".")).at("url");
  }
  return {std::move(url), lower(text.substr(0, path)),
          cat(text.substr(path).starts_with('/') ? "" : "/", text.substr(path))};
}

// For a server that was named in the dashboard.
void require_safe_server(const net::Url& url, bool may_be_private) {
  if (!may_be_private && net::is_local_host(url.host))
    throw private_notice_server(url.host).at("url");
  if (url.scheme != "https") {
    throw invalid("The URL must begin with https://, or anyone on the way could read it.")
        .at("url");
  }
}

bool is_listed_as_private(const Settings& settings, std::string_view host) {
  return std::ranges::any_of(settings.private_hosts,
                             [&](const std::string& listed) { return iequals(listed, host); });
}

std::string device_name(std::string browser, const std::vector<Channel>& others) {
  if (browser.empty()) browser = "Browser";
  std::ranges::replace(browser, ' ', '-');
  auto name = browser;
  const auto has_it = [&](const Channel& other) { return iequals(other.name, name); };
  for (int number = 2; std::ranges::any_of(others, has_it); ++number) {
    name = cat(browser, '-', number);
  }
  return name;
}

// Whom a push service could ask about these messages. Apple refuses a local address.
std::string push_contact(const std::string& site) {
  const bool is_public = site.starts_with("https://") && !net::is_local_host(host_of(site));
  return is_public ? site : "mailto:postern@example.org";
}

json::object secrets_of(const crypto::Sealer& sealer, const Channel& channel) {
  const auto opened = sealer.unseal(seal_context(channel), channel.sealed);
  if (!opened) throw invalid("Its stored address cannot be read. Remove it, and add it again.");
  return stored_object(*opened);
}

web_push::Receiver receiver_of(std::string_view public_key, std::string_view auth) {
  return {from_base64(public_key).value_or(""), from_base64(auth).value_or("")};
}

}  // namespace

NewChannel make_channel(const crypto::Sealer& sealer, const Actor& actor,
                        const ChannelRequest& request) {
  require_channel_name(request.name);
  require_channel_token(request);
  const bool ntfy = request.kind == "ntfy";
  if (!ntfy && request.kind != "webhook") throw invalid("Choose ntfy or a webhook.");
  const std::string_view example = ntfy ? "https://ntfy.sh/TOPIC" : "https://example.org/hook";
  auto [server, origin, target] = destination_of(trim(request.url), example);
  if (!actor.owns_home()) require_safe_server(server, false);
  if (!request.ca_pem.empty() && request.ca_pem.find("BEGIN CERTIFICATE") == std::string::npos) {
    throw invalid("That holds no certificate in PEM form.").at("ca_pem");
  }
  std::string secret(trim(request.token));

  NewChannel fresh{{.user_id = actor.user().id,
                    .name = request.name,
                    .kind = request.kind,
                    .origin = origin,
                    .ca_pem = request.ca_pem,
                    .may_be_private = actor.owns_home()}};
  if (!ntfy) {
    secret = base64(crypto::random_bytes(32));
    fresh.made = "whsec_" + secret;
  } else if (target == "/") {
    target += crypto::random_id("postern-", 12);
    fresh.made = fresh.channel.origin + target;
  }
  fresh.channel.sealed = sealer.seal(seal_context(fresh.channel),
                                     to_text(json::object{{"target", target}, {"secret", secret}}));
  return fresh;
}

Channel make_device(const crypto::Sealer& sealer, const Settings& settings, const User& user,
                    const DeviceRequest& request, const std::vector<Channel>& others) {
  if (!receiver_of(request.public_key, request.auth).is_valid()) {
    throw invalid("The browser gave no keys that can be used. Load the page again, or use ntfy.");
  }
  auto [server, origin, target] = destination_of(request.endpoint, "https://push.example.org/ID");
  require_safe_server(server, is_listed_as_private(settings, server.host));
  // A token names the origin in its shortest form (RFC 8292 section 2).
  if (server.port == 443) origin.erase(origin.rfind(':'));
  Channel channel{.user_id = user.id,
                  .name = device_name(request.browser, others),
                  .kind = "push",
                  .origin = origin};
  channel.sealed =
      sealer.seal(seal_context(channel), to_text(json::object{{"target", target},
                                                              {"site", request.site},
                                                              {"public_key", request.public_key},
                                                              {"auth", request.auth}}));
  return channel;
}

Device device_of(const crypto::Sealer& sealer, const Channel& channel) {
  const auto hidden = secrets_of(sealer, channel);
  return {text_at(hidden, "site"),
          receiver_of(text_at(hidden, "public_key"), text_at(hidden, "auth"))};
}

NoticeServer server_of(const crypto::Sealer& sealer, const Channel& channel) {
  const auto hidden = secrets_of(sealer, channel);
  return {
      channel.kind,   channel.origin,        text_at(hidden, "target"), text_at(hidden, "secret"),
      channel.ca_pem, channel.may_be_private};
}

NoticeServer push_service_of(const crypto::Sealer& sealer, const Settings& settings,
                             const Channel& channel, web_push::Signer& signer, Time now) {
  const auto device = device_of(sealer, channel);
  auto service = server_of(sealer, channel);
  service.secret = signer.authorization(channel.origin, push_contact(device.site), now);
  service.may_be_private = is_listed_as_private(settings, host_of(channel.origin));
  service.encrypt = [receiver = device.receiver](std::string_view plain) {
    return web_push::encrypt(receiver, plain);
  };
  return service;
}

}  // namespace postern

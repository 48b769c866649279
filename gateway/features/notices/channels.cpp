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

}  // namespace

NewChannel make_channel(const crypto::Sealer& sealer, const Actor& actor,
                        const ChannelRequest& request) {
  require_channel_name(request.name);
  require_channel_token(request);
  const bool ntfy = request.kind == "ntfy";
  if (!ntfy && request.kind != "webhook") throw invalid("Choose ntfy or a webhook.");
  const std::string_view example = ntfy ? "https://ntfy.sh/TOPIC" : "https://example.org/hook";
  const auto text = trim(request.url);
  const auto authority = text.find("://");
  const auto path = std::min(text.find_first_of("/?", authority + 3), text.size());
  const auto url = net::Url::parse(text.substr(0, path), example).value_of("url");
  if ((url.scheme != "https" && url.scheme != "http") || !fits_a_header(text) ||
      contains(text, '#')) {
    throw invalid(cat("The URL cannot be used. Write it like ", example, ".")).at("url");
  }
  if (!actor.owns_home() && net::is_local_host(url.host))
    throw private_notice_server(url.host).at("url");
  if (!actor.owns_home() && url.scheme != "https") {
    throw invalid("The URL must begin with https://, or anyone on the way could read it.")
        .at("url");
  }
  if (!request.ca_pem.empty() && request.ca_pem.find("BEGIN CERTIFICATE") == std::string::npos) {
    throw invalid("That file holds no certificate. --ca-file takes a file in PEM form.");
  }
  std::string secret(trim(request.token));

  NewChannel fresh{{.user_id = actor.user().id,
                    .name = request.name,
                    .kind = request.kind,
                    .origin = lower(text.substr(0, path)),
                    .ca_pem = request.ca_pem,
                    .may_be_private = actor.owns_home()}};
  auto target = cat(text.substr(path).starts_with('/') ? "" : "/", text.substr(path));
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

NoticeServer server_of(const crypto::Sealer& sealer, const Channel& channel) {
  const auto opened = sealer.unseal(seal_context(channel), channel.sealed);
  if (!opened) throw invalid("Its stored address cannot be read. Remove it, and add it again.");
  const auto hidden = stored_object(*opened);
  return {channel.kind == "ntfy",    channel.origin, text_at(hidden, "target"),
          text_at(hidden, "secret"), channel.ca_pem, channel.may_be_private};
}

}  // namespace postern

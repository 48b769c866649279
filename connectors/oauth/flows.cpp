#include "connectors/oauth/flows.hpp"

#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <boost/url/pct_string_view.hpp>

#include <stdexcept>

#include "connectors/http/client.hpp"
#include "connectors/net/url.hpp"
#include "policy/values/unicode.hpp"

namespace postern::connectors::oauth {
namespace {

using Fields = http::Headers;

constexpr std::size_t kLongestToken = std::size_t{32} << 10;

std::string url_safe(std::string_view bytes) {
  auto text = base64(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

std::string random_text() {
  std::string bytes(32, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), 32) != 1) {
    throw std::runtime_error("the system gives no random bytes");
  }
  return url_safe(bytes);
}

std::string sha256(std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

std::string encoded(const Fields& fields) {
  Strings pairs;
  for (const auto& [name, value] : fields) {
    if (!value.empty()) pairs.push_back(cat(name, '=', percent_encoded(value)));
  }
  return join(pairs, "&");
}

std::string scopes_of(const Client& client) {
  return std::string(trim(cat(join(client.needed, " "), ' ', join(client.also_asked, " "))));
}

bool is_token(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  return text.size() <= kLongestToken && std::ranges::all_of(text, is_visible);
}

struct Remedy {
  std::string_view sign;  // Microsoft's number in the description, or else the error's name.
  std::string_view words;
};

constexpr std::string_view kAskAdmin =
    "Your organisation must approve the app first. Ask its administrator for consent.";
constexpr std::string_view kCheckClient =
    "Check the client id and its secret, and that the client is of the kind for desktop apps.";
constexpr Remedy kRemedies[] = {
    {"AADSTS65001:", kAskAdmin},
    {"AADSTS90094:", kAskAdmin},
    {"AADSTS53003:",
     "A policy of your organisation blocks this. Try the sign-in by link instead "
     "of by code, or ask its administrator."},
    {"AADSTS7000218:", "Switch on \"Allow public client flows\" for the app."},
    {"AADSTS50194:", "The app is for one organisation. Give its tenant id too."},
    {"admin_policy_enforced", kAskAdmin},
    {"consent_required", kAskAdmin},
    {"invalid_client", kCheckClient},
    {"unauthorized_client", kCheckClient},
    {"deleted_client", kCheckClient},
    {"invalid_scope", "The client may not ask for what Postern needs. Check its permissions."},
    {"access_denied", "The request was declined."},
    {"authorization_declined", "The request was declined."},
    {"expired_token", "The code was not entered in time."},
    {"invalid_grant", "The sign-in has expired or was revoked."}};

Error refusal(const Client& client, std::string_view error, std::string_view description) {
  const auto said = repair_utf8(trim(cat(error, ' ', split(description, '\n').front())));
  const auto* remedy = std::find_if(std::begin(kRemedies), std::end(kRemedies), [&](auto& one) {
    return error == one.sign || description.find(one.sign) != std::string_view::npos;
  });
  return {Code::unauthorized,
          cat(client.provider, " said \"", reveal_invisible(utf8_prefix(said, 200), ""), "\".",
              remedy == std::end(kRemedies) ? "" : cat(' ', remedy->words))};
}

// Gives a success, or an error of RFC 6749 section 5.2.
json::object post(const Client& client, const std::string& url, Fields fields,
                  const net::Signal* cancel) {
  http::Headers headers{{"Content-Type", "application/x-www-form-urlencoded"}};
  const auto& [id, secret, tenant] = client.registration;
  fields.emplace_back("client_id", id);
  fields.emplace_back("resource", client.resource);
  if (client.basic) {
    headers.emplace_back("Authorization",
                         "Basic " + base64(cat(percent_encoded(id), ':', percent_encoded(secret))));
  } else {
    fields.emplace_back("client_secret", secret);
  }
  const auto response =
      ask(client, url,
          {.method = "POST", .headers = headers, .body = encoded(fields), .cancel = cancel});
  auto parsed = parse_json(response.body);
  auto answer = parsed && parsed->is_object() ? parsed->get_object() : json::object();
  const auto error = text_at(answer, "error");
  if (response.status == 200 && !answer.empty() && error.empty()) return answer;
  const bool passing = response.status == 429 || response.status >= 500 ||
                       error == "temporarily_unavailable" || error == "server_error";
  if (!passing && !error.empty()) {
    auto description = text_at(answer, "error_description");
    for (const auto& [name, value] : fields) {
      const bool is_secret =
          name != "client_id" && name != "scope" && name != "resource" && name != "grant_type";
      if (is_secret && !value.empty() && description.find(value) != std::string::npos)
        description.clear();
    }
    answer["error_description"] = description;
    return answer;
  }
  const auto message = cat("The sign-in service of ", client.provider, " gave no token (status ",
                           response.status, "). Try again later.");
  const auto wait = parse_integer(http::header_value(response.headers, "Retry-After"));
  if (wait) throw Throttled(message, Seconds(std::clamp<std::int64_t>(*wait, 1, 3600)));
  throw Error(Code::upstream, message);
}

void require_success(const Client& client, const json::object& answer) {
  const auto error = text_at(answer, "error");
  if (!error.empty()) throw refusal(client, error, text_at(answer, "error_description"));
}

// Microsoft may name a scope without its resource. An answer that names none grants all.
void require_scopes(const Client& client, const json::object& answer) {
  const auto granted = lower(text_at(answer, "scope"));
  if (granted.empty()) return;
  const auto names = split(granted, ' ');
  for (const auto& scope : client.needed) {
    const auto whole = lower(scope);
    const auto last = whole.substr(whole.rfind('/') + 1);
    if (contains(names, whole) || (!last.empty() && contains(names, last))) continue;
    throw Error(Code::unauthorized, cat(client.provider, " did not grant ", scope,
                                        ". Tick every box on its consent page."));
  }
}

Tokens tokens_in(const Client& client, const json::object& answer) {
  require_success(client, answer);
  const auto life = integer_at(answer, "expires_in").value_or(3600);
  Tokens tokens{text_at(answer, "access_token"), text_at(answer, "refresh_token"),
                Seconds(std::clamp<std::int64_t>(life, 1, 86'400))};
  if (tokens.access.empty() || !is_token(tokens.access) || !is_token(tokens.refresh)) {
    throw Error(Code::upstream,
                cat(client.provider, " answered without a usable token. Try again later."));
  }
  require_scopes(client, answer);
  return tokens;
}

Tokens first_tokens_in(const Client& client, const json::object& answer) {
  auto tokens = tokens_in(client, answer);
  // Some MCP servers give only an access token, which lasts.
  if (!tokens.refresh.empty() || !client.resource.empty()) return tokens;
  throw Error(Code::unauthorized, cat(client.provider,
                                      " gave no lasting access. Remove the app from your account's "
                                      "permissions there, and start again."));
}

}  // namespace

net::Followed endpoint_of(const Client& client, const std::string& url) {
  auto place = is_token(url) && !contains(url, '#') && !contains(url, '\\') ? net::follow(url, url)
                                                                            : std::nullopt;
  const bool plain = place && client.may_be_plain && url.starts_with("http://") &&
                     contains(Strings{"localhost", "127.0.0.1", "::1"}, place->url.host);
  if (place && (plain || url.starts_with("https://"))) return std::move(*place);
  throw invalid(cat("The sign-in URLs of ", client.provider, " must be https://HOST/PATH."));
}

http::Response ask(const Client& client, const std::string& url, http::Request request) {
  const auto place = endpoint_of(client, url);
  request.target = place.target();
  request.headers.emplace_back("Accept", "application/json");
  request.timeout = Seconds(30);
  request.max_response = std::size_t{256} << 10;
  return http::Client::to_url(place.url.origin(), client.ca_pem, client.locate)->send(request);
}

std::string code_challenge(std::string_view verifier) { return url_safe(sha256(verifier)); }

Challenge Challenge::fresh(std::string redirect) {
  return {random_text(), random_text(), std::move(redirect)};
}

std::string Challenge::url(const Client& client, std::string_view address) const {
  return cat(client.authorize_url, contains(client.authorize_url, '?') ? '&' : '?',
             encoded({{"client_id", client.registration.id},
                      {"response_type", "code"},
                      {"redirect_uri", redirect},
                      {"scope", scopes_of(client)},
                      {"state", state},
                      {"code_challenge", code_challenge(verifier)},
                      {"code_challenge_method", "S256"},
                      {"resource", client.resource},
                      {"login_hint", std::string(address)}}),
             client.more_query.empty() ? "" : "&", client.more_query);
}

std::optional<std::string> Challenge::code_in(const Client& client, std::string_view url) const {
  url = trim(url);
  url = url.substr(0, url.find('#'));
  std::string query(url.substr(url.find('?') + 1));
  std::ranges::replace(query, '+', ' ');
  const auto value = [&](std::string_view name) {
    for (const auto pair : split(query, '&')) {
      if (!pair.starts_with(cat(name, '='))) continue;
      const auto text = boost::urls::make_pct_string_view(pair.substr(name.size() + 1));
      if (text) return text->decode();
    }
    return std::string();
  };
  const auto given = value("state");
  if (given.size() != state.size() ||
      CRYPTO_memcmp(given.data(), state.data(), state.size()) != 0) {
    return std::nullopt;
  }
  if (const auto issuer = value("iss"); !client.issuer.empty() && issuer != client.issuer &&
                                        (client.names_issuer || !issuer.empty())) {
    throw Error(Code::unauthorized,
                cat("The answer is not from the sign-in service of ", client.provider, "."));
  }
  if (const auto error = value("error"); !error.empty()) {
    throw refusal(client, error, value("error_description"));
  }
  auto code = value("code");
  return code.empty() ? std::nullopt : std::optional(std::move(code));
}

Tokens redeem(const Client& client, const Challenge& challenge, const std::string& code,
              const net::Signal* cancel) {
  return first_tokens_in(client, post(client, client.token_url,
                                      {{"grant_type", "authorization_code"},
                                       {"code", code},
                                       {"redirect_uri", challenge.redirect},
                                       {"code_verifier", challenge.verifier}},
                                      cancel));
}

Tokens refresh(const Client& client, const std::string& refresh_token, const net::Signal* cancel) {
  return tokens_in(client, post(client, client.token_url,
                                {{"grant_type", "refresh_token"},
                                 {"refresh_token", refresh_token},
                                 {"scope", scopes_of(client)}},
                                cancel));
}

DeviceCode ask_for_device_code(const Client& client, const net::Signal* cancel) {
  const auto answer = post(client, client.device_url, {{"scope", scopes_of(client)}}, cancel);
  require_success(client, answer);
  const auto interval = integer_at(answer, "interval").value_or(5);
  DeviceCode device{text_at(answer, "device_code"), text_at(answer, "user_code"),
                    text_at(answer, "verification_uri"),
                    Seconds(std::clamp<std::int64_t>(interval, 1, 60))};
  if (device.code.empty() || device.user_code.empty() || !is_token(device.user_code) ||
      !device.url.starts_with("https://") || !is_token(device.url)) {
    throw Error(Code::upstream,
                cat(client.provider, " answered without a usable code. Try again later."));
  }
  return device;
}

std::optional<Tokens> poll(const Client& client, DeviceCode& device, const net::Signal* cancel) {
  const auto answer = post(client, client.token_url,
                           {{"grant_type", "urn:ietf:params:oauth:grant-type:device_code"},
                            {"device_code", device.code}},
                           cancel);
  const auto error = text_at(answer, "error");
  if (error == "slow_down") device.interval += Seconds(5);  // RFC 8628 section 3.5.
  if (error == "slow_down" || error == "authorization_pending") return std::nullopt;
  return first_tokens_in(client, answer);
}

}  // namespace postern::connectors::oauth

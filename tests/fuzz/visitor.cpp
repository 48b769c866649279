// What anyone who can reach a listener sends, before they have shown who they are.
#include <openssl/sha.h>

#include "connectors/oauth/flows.hpp"
#include "gateway/base/hosts.hpp"
#include "gateway/base/networks.hpp"
#include "gateway/core/identity/webauthn.hpp"
#include "gateway/features/oauth/client_metadata.hpp"
#include "tests/fuzz/support/fuzz.hpp"
#include "web/markup/url.hpp"
#include "web/server/wire.hpp"

namespace postern::fuzz {
namespace {

void form(std::string_view text) {
  const auto found = web::parse_form(text);
  std::string again;
  for (const auto& [name, value] : found) {
    again += cat(percent_encoded(name), '=', percent_encoded(value), '&');
  }
  require(web::parse_form(again) == found, "a form reads back");
}

void head(std::string_view text) {
  web::Request request{.path = take_field(text)};
  while (!text.empty()) {
    auto name = take_field(text);
    request.headers.emplace_back(std::move(name), take_field(text));
  }
  web::find_flaw(request, /*http_1_0=*/false, /*chunked=*/true);
  for (const auto value : request.cookies("session")) {
    require(!contains(value, ';'), "a cookie ends at a semicolon");
  }
  web::Response echo{.headers = request.headers};
  if (!web::is_sendable(echo)) return;
  const auto framed = web::frame_response(echo, {});
  require(framed.find("\r\n\r\n") == framed.size() - 4, "no header ends a response's head");
}

void host(std::string_view text) {
  const Strings names{"gateway.example.org"};
  const auto name = host_of(text);
  const bool is_name = name.find_first_not_of("0123456789abcdef.:") != std::string::npos;
  require(!(is_own_host(text, names) || is_local_origin(text, names)) || !is_name ||
              name.ends_with("localhost") || name == names.front(),
          "no stranger's name passes");
}

void link(std::string_view text) {
  const web::LocalUrl start(take_field(text));
  const auto url = (start / take_field(text)).with_query("q", text).str();
  require(url.starts_with('/') && !url.starts_with("//") && url.find("/../") == std::string::npos &&
              url.find_first_of("\\\"<> \t\r\n") == std::string::npos,
          "a link stays on its origin");
}

void check_passkey(const webauthn::Answer& answer) {
  Passkey passkey{.host = "localhost"};
  attempt([&] {
    webauthn::check(answer, webauthn::Ceremony::create, {"http://localhost:7421"});
    webauthn::read_credential(answer, passkey);
  });
  auto assertion = answer;
  assertion.data.resize(std::min<std::size_t>(answer.data.size(), 37));
  if (assertion.data.size() > 32) assertion.data[32] &= 0x3F;  // No credential follows.
  webauthn::is_signed_by(assertion, passkey);
}

void passkey_field(std::string_view text) {
  attempt([&] { check_passkey(webauthn::Answer::parse(text)); });
}

// Without the base64, through which a mutation seldom gets.
void passkey_parts(std::string_view text) {
  webauthn::Answer answer;
  for (auto* part : {&answer.id, &answer.client, &answer.signature, &answer.key}) {
    *part = take_field(text);
  }
  answer.data = text;
  check_passkey(answer);
}

std::string new_passkey() {
  const auto ed25519 = from_base64("MCowBQYDK2VwAyEA").value() + std::string(32, 'k');
  std::string site(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>("localhost"), 9,
         reinterpret_cast<unsigned char*>(site.data()));
  return fields({"id",
                 R"({"type":"webauthn.create","challenge":"AA","origin":"http://localhost:7421"})",
                 std::string(64, 's'), ed25519, cat(site, '\x45', std::string(21, '\0'), "\2id")});
}

void redirect(std::string_view text) {
  const connectors::oauth::Challenge challenge{.state = "s7"};
  attempt([&] {
    const auto code = challenge.code_in({.provider = "Example"}, text);
    require(!code || text.find("state=") != text.npos, "no code comes without the state");
  });
}

void client(std::string_view text) {
  const auto id = take_field(text);
  const auto asked = take_field(text);
  accepted(document_url(id));
  const auto read = ClientMetadata::read_document(id, text);
  if (!accepted(read)) return;
  const auto back = read->redirect(asked);
  if (!accepted(back)) return;
  require(back->is_loopback || contains(read->redirects, back->text),
          "a code goes only where it was declared");
  require(lower(back->text).find(back->host) <= std::string_view("https://[").size(),
          "the page shows the real host");
  require(is_line(back->with({{"state", text}})), "a redirect fits in a header");
}

void address(std::string_view text) {
  const auto network = Network::parse(text);
  if (accepted(network) && !subscriber_of(text).empty())
    require(network->has(text), "an address is in its own network");
}

}  // namespace

std::vector<Parser> parsers() {
  return {
      {"form", form, "unit/web/server*"},
      {"head", head, "unit/web/server*",
       fields({"/", "Host", "localhost", "Cookie", "a=b; session=c", "Transfer-Encoding", "gzip"})},
      {"host", host, "e2e/dashboard/tls* e2e/agent/protocols* e2e/dashboard/dashboard*",
       "http://[::1]:7421"},
      {"link", link, "unit/web/pages*", fields({"/a/b", "..", "c d"})},
      {"client", client, "",
       fields(
           {"https://a.example/c", "http://localhost:5/b",
            R"({"client_id":"https://a.example/c","client_name":"A","redirect_uris":["http://localhost/b"]})"})},
      {"address", address, "unit/core/sign_in*"},
      {"passkey", passkey_field, "unit/core/passkeys* e2e/support/passkey*"},
      {"passkey-parts", passkey_parts, "", new_passkey()},
      {"redirect", redirect, "e2e/accounts/sign-in*",
       "/?state=s7&code=a%2Fb&error=&error_description=x#y"},
  };
}

}  // namespace postern::fuzz

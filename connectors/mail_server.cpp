// Reaches a mail server, and words its failures. What the server says is untrusted.
#include "connectors/mail_server.hpp"

#include "connectors/net/dial.hpp"
#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern::connectors {
namespace {

constexpr std::size_t kMaxWords = 400;

const char* scheme(Protocol protocol) { return protocol == Protocol::imap ? "imap" : "smtp"; }

void blank_out(std::string& text, const std::string& secret) {
  constexpr std::string_view kMark = "[password]";
  if (secret.empty()) return;
  for (auto at = text.find(secret); at != std::string::npos;
       at = text.find(secret, at + kMark.size())) {
    text.replace(at, secret.size(), kMark);
  }
}

std::string with_escapes(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

net::Stream reach(Protocol protocol, const Login& login, const net::Signal* cancel) {
  const auto& [host, port, starttls] = login.endpoint;
  if (login.user.empty() || login.password.empty() || contains(login.user + login.password, '\0')) {
    throw Error(Code::unauthorized,
                "The user name or the password is empty or holds a NUL byte. Enter both again.");
  }
  const auto peer = net::peer_name(host, port);
  net::Stream stream(net::dial(host, port, net::after(login.timeout / 2), cancel), peer,
                     login.timeout, cancel);
  if (!starttls) {
    stream.start_tls(host, login.ca_pem,
                     cat("If this is a STARTTLS port, use ", scheme(protocol), "://", peer, "."));
  } else if (!stream.await(net::after(login.timeout / 4)) || stream.input().empty()) {
    // A TLS port waits for the client to speak first.
    throw Error(Code::upstream, cat(peer, " sent no greeting. If this is a TLS port, use ",
                                    scheme(protocol), "s://", peer, "; if not, try again later."));
  }
  return stream;
}

void upgrade(net::Stream& stream, const Login& login) {
  stream.start_tls(login.endpoint.host, login.ca_pem,
                   "Someone may be tampering with the connection. Use the server's TLS port.");
}

std::string plain_credentials(const Login& login) {
  return base64(cat('\0', login.user, '\0', login.password));
}

std::string server_words(std::string_view text, const Login& login) {
  // Some servers repeat the command that they did not understand.
  std::string words(trim(text.substr(0, 16 * kMaxWords)));
  for (const auto& secret : {plain_credentials(login), base64(login.password),
                             with_escapes(login.password), login.password}) {
    blank_out(words, secret);
  }
  words = repair_utf8(words);
  const auto shown = utf8_prefix(words, kMaxWords);
  return cat('"', reveal_invisible(shown, ""), shown.size() < words.size() ? "…" : "", '"');
}

Error wrong_protocol(Protocol protocol, const std::string& peer) {
  const bool imap = protocol == Protocol::imap;
  return {Code::upstream, cat(peer, " does not speak ", imap ? "IMAP" : "SMTP",
                              ". Check the host and the port, which is usually ",
                              imap ? "993 or 143." : "465 or 587.")};
}

Error no_starttls(Protocol protocol, const std::string& peer) {
  return {Code::upstream,
          cat(peer, " does not offer STARTTLS, so the password was not sent. Use the server's TLS ",
              "port with ", scheme(protocol), "s://, or have its operator switch TLS on.")};
}

Error login_refused(const Login& login, const std::string& peer, const std::string& words) {
  return {Code::unauthorized,
          cat(peer, " refused the login of ", in_quotes(login.user), ": ", words,
              ". Check the user name and the password. Many providers need an app password.")};
}

}  // namespace postern::connectors

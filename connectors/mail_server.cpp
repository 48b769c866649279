// Reaches a mail server, and words its failures. What the server says is untrusted.
#include "connectors/mail_server.hpp"

#include <array>

#include "connectors/net/dial.hpp"
#include "policy/values/unicode.hpp"

namespace postern::connectors {
namespace {

constexpr std::size_t kMaxWords = 400;
constexpr std::size_t kTellingPiece = 12;  // Of a token.

struct KnownWords {
  std::string_view sign;  // In lower case. The first that fits counts.
  bool passes;
  std::string_view remedy;
  bool names_option = false;
};

constexpr std::string_view kSmtpForbidden =
    "The organisation forbids SMTP for this mailbox. Its admin can switch on Authenticated SMTP. "
    "Or add the account anew with `postern account add NAME --via graph`, which needs no SMTP.";
constexpr std::string_view kWaitADay =
    "The provider has locked the account for a while, at most a day. Nothing is lost. Other mail "
    "programs count towards the same limit.";

constexpr std::array<KnownWords, 10> kKnownWords = {{
    {"smtpclientauthentication is disabled", false, kSmtpForbidden},
    {"basic authentication is disabled", false,
     "Microsoft takes no password here. Sign in with --client-id instead.", true},
    {"535 5.7.139", false, kSmtpForbidden},
    {"432 4.3.2", true,
     "Too many programs are sending from this mailbox at once. Try again in a moment."},
    {"sendasdenied", false,
     "The mailbox may not send from this address. Have its admin allow that, or remove the alias."},
    {"authenticated but not connected", false,
     "IMAP may be switched off for this mailbox. Switch it on, or add the account anew with "
     "`postern account add NAME --via graph`."},
    {"application-specific password required", false,
     "Google does not take the account's own password. Make an app password at "
     "https://myaccount.google.com/apppasswords, or sign in with --client-id.",
     true},
    {"too many simultaneous connections", true,
     "Gmail allows 15 connections over all mail programs. Close one of the others."},
    {"exceeded command or bandwidth limits", true, kWaitADay},
    {"request is throttled", true, "Microsoft wants fewer requests for a while. Nothing is lost."},
}};

const char* scheme(Protocol protocol) { return protocol == Protocol::imap ? "imap" : "smtp"; }

void blank_out(std::string& text, const std::string& secret) {
  constexpr std::string_view kMark = "[password]";
  if (secret.empty()) return;
  for (auto at = text.find(secret); at != std::string::npos;
       at = text.find(secret, at + kMark.size())) {
    text.replace(at, secret.size(), kMark);
  }
}

// A token is long, so a server may repeat only a piece of it.
std::string without_pieces(std::string_view text, std::string_view secret) {
  std::string out;
  while (!text.empty()) {
    std::size_t size = 0;
    if (text.size() >= kTellingPiece) {
      const auto at = secret.find(text.substr(0, kTellingPiece));
      const auto rest = secret.substr(std::min(at, secret.size()));
      while (size < text.size() && size < rest.size() && text[size] == rest[size]) ++size;
    }
    out += size > 0 ? std::string_view("[token]") : text.substr(0, 1);
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return out;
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
  if (login.user.empty() || (login.password.empty() && !login.bearer) ||
      contains(login.user + login.password, '\0')) {
    throw Error(Code::unauthorized,
                "The user name or the password is empty or holds a NUL byte. Enter both again.");
  }
  const auto peer = net::peer_name(host, port);
  const auto deadline = net::after(login.timeout / 2);
  const auto addresses = login.locate ? login.locate(host, port, deadline, cancel)
                                      : net::resolve(host, deadline, cancel);
  net::Stream stream(net::dial_addresses(addresses, host, port, deadline, cancel), peer,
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

std::string first_token(const Login& login) { return login.bearer ? login.bearer({}) : ""; }

std::string xoauth2_credentials(const Login& login, std::string_view token) {
  return base64(cat("user=", login.user, "\1auth=Bearer ", token, "\1\1"));
}

std::string server_words(std::string_view text, const Login& login, std::string_view token) {
  // Some servers repeat the command that they did not understand.
  std::string words(trim(text.substr(0, 16 * kMaxWords)));
  for (const auto& secret : {plain_credentials(login), base64(login.password),
                             with_escapes(login.password), login.password}) {
    blank_out(words, secret);
  }
  if (!token.empty()) {
    words = without_pieces(without_pieces(words, xoauth2_credentials(login, token)), token);
  }
  words = repair_utf8(words);
  const auto shown = utf8_prefix(words, kMaxWords);
  return cat('"', reveal_invisible(shown, ""), shown.size() < words.size() ? "…" : "", '"');
}

std::optional<Advice> advice_on(std::string_view words) {
  const auto text = lower(words);
  for (const auto& [sign, passes, remedy, names_option] : kKnownWords) {
    if (text.find(sign) != std::string::npos)
      return Advice{passes, std::string(remedy), names_option};
  }
  return std::nullopt;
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

Error no_xoauth2(const std::string& peer) {
  return {Code::unauthorized, cat(peer, " offers no login by OAuth, so the token was not sent. ",
                                  "Check the server's URL, or use an app password.")};
}

Error login_refused(const Login& login, const std::string& peer, const std::string& words) {
  const auto advice = advice_on(words).value_or(Advice{
      .remedy =
          login.bearer
              ? "The sign-in may lack the scope for mail, or be another person's. Sign in "
                "again with this address, and allow all that is asked for."
              : "Check the user name and the password. Many providers need an app password."});
  const auto cause = cat(peer, " refused the login of ", in_quotes(login.user), ": ", words, ".");
  return Error(advice.passes ? Code::upstream : Code::unauthorized, cat(cause, ' ', advice.remedy))
      .at("password", advice.names_option ? cause : "");
}

}  // namespace postern::connectors

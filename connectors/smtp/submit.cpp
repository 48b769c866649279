// One mail transaction, and the one place that says what its failure means.
#include "connectors/submit.hpp"

#include "connectors/smtp/session.hpp"

namespace postern::connectors {
namespace {

using smtp::Reply;
using smtp::Session;

constexpr int kNoReply = 0;
constexpr int kImpossible = 554;  // Stands for a refusal that needs no asking.

struct Failure {
  int code = kNoReply;
  std::string cause;
};

// Only the final dot lets a server take the mail. Before it, nothing can have left. After it, only
// a clear refusal says that nothing did (RFC 5321 section 4.2.5).
Submitted sort_failure(const Failure& failure, bool committed) {
  const int kind = failure.code / 100;
  if (committed && kind != 4 && kind != 5) {
    return {Delivery::unknown,
            cat("The mail was handed over, but the server did not confirm it. It may have been "
                "sent: look in Sent or ask a recipient before sending it again. Cause: ",
                failure.cause)};
  }
  const bool needs_login = failure.code == 530 || failure.code == 535;  // RFC 4954 section 6.
  return {kind == 5 && !needs_login ? Delivery::refused : Delivery::retry,
          cat("Nothing was sent. ", failure.cause)};
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return (c & 0x80) == 0; });
}

// Servers differ on where a bare CR or LF ends a line, and so on where the mail ends.
bool has_clean_lines(std::string_view message) {
  char last = '\n';
  for (const char c : message) {
    if (c == '\0' || (last == '\r') != (c == '\n')) return false;
    last = c;
  }
  return last != '\r';
}

std::optional<Failure> check_mail(const Envelope& envelope, std::string_view message) {
  if (envelope.to.empty()) return Failure{kImpossible, "The mail has no recipient."};
  if (message.empty() || !has_clean_lines(message)) {
    return Failure{kImpossible, "The mail is empty, or holds a NUL or a bare line break."};
  }
  return std::nullopt;
}

bool needs_smtputf8(const Envelope& envelope, std::string_view message) {
  return !is_ascii(envelope.from.str()) || !is_ascii(message.substr(0, message.find("\r\n\r\n"))) ||
         std::ranges::any_of(envelope.to,
                             [](const Address& address) { return !is_ascii(address.str()); });
}

Failure refusal(const Session& session, std::string_view what, const Reply& reply) {
  return {reply.code, cat("The server refused ", what, ": ", session.explained(reply))};
}

std::optional<Failure> name_sender(Session& session, const Envelope& envelope,
                                   std::string_view message) {
  auto line = cat("MAIL FROM:<", envelope.from.str(), ">");
  if (const auto size = session.extension("size")) {  // RFC 1870.
    const auto limit = parse_integer(*size).value_or(0);
    if (limit > 0 && message.size() > static_cast<std::uint64_t>(limit)) {
      return Failure{kImpossible, cat("The mail has ", message.size(), " bytes, and the server ",
                                      "takes at most ", limit, ". Send smaller attachments.")};
    }
    line += cat(" SIZE=", message.size());
  }
  if (needs_smtputf8(envelope, message)) {  // RFC 6531 section 3.2.
    if (!session.extension("smtputf8")) {
      return Failure{kImpossible,
                     "An address or a header has letters beyond ASCII, and the server lacks "
                     "SMTPUTF8. Use an ASCII address."};
    }
    line += " SMTPUTF8";
  }
  if (!is_ascii(message)) {  // RFC 6152 section 3.
    if (!session.extension("8bitmime")) {
      return Failure{kImpossible, "The mail has 8-bit text, and the server lacks 8BITMIME."};
    }
    line += " BODY=8BITMIME";
  }
  const auto reply = session.command(line);
  if (reply.positive()) return std::nullopt;
  return refusal(session, cat("mail from ", envelope.from.str()), reply);
}

// Asks about every recipient, so that the owner learns of all refusals at once.
std::optional<Failure> name_recipients(Session& session, const Envelope& envelope) {
  Strings causes;
  int worst = kNoReply;
  try {
    for (const auto& address : envelope.to) {
      const auto reply = session.command(cat("RCPT TO:<", address.str(), ">"));
      if (reply.positive()) continue;
      causes.push_back(refusal(session, address.str(), reply).cause);
      worst = std::max(worst, reply.code);
    }
  } catch (const Error& error) {
    causes.push_back(error.message());  // Some servers hang up after a refusal.
  }
  if (causes.empty()) return std::nullopt;
  if (worst >= 500) causes.emplace_back("Correct or remove each refused address.");
  return Failure{worst, join(causes, " ")};
}

// All but the final dot. RFC 5321 section 4.5.2.
void write_text(net::Stream& stream, std::string_view message) {
  constexpr std::size_t kChunk = 65536;
  std::string chunk;
  while (!message.empty()) {
    const auto line = message.substr(0, std::min(message.find('\n'), message.size() - 1) + 1);
    message.remove_prefix(line.size());
    if (line.starts_with('.')) chunk += '.';
    chunk += line;
    if (!line.ends_with('\n')) chunk += "\r\n";
    if (chunk.size() >= kChunk || message.empty()) {
      stream.write(chunk);
      chunk.clear();
    }
  }
}

// Brings the transaction to where only the final dot is missing.
std::optional<Failure> prepare(Session& session, const Envelope& envelope,
                               std::string_view message) {
  auto failure = name_sender(session, envelope, message);
  if (!failure) failure = name_recipients(session, envelope);
  if (!failure) {
    const auto reply = session.command("DATA");
    if (reply.code != 354) failure = refusal(session, "the mail", reply);
  }
  if (failure) {
    session.quit();
    return failure;
  }
  write_text(session.stream(), message);
  // A server that has already left or objected gives a known outcome, which the dot would lose.
  if (!session.stream().is_quiet()) return refusal(session, "the mail", session.read_reply());
  return std::nullopt;
}

Submitted commit(Session& session, const Login& login) {
  try {
    session.stream().set_patience(10 * login.timeout);  // RFC 5321 section 4.5.3.2.6.
    const auto reply = session.command(".");
    session.quit();
    if (!reply.positive()) return sort_failure(refusal(session, "the mail", reply), true);
    return {Delivery::sent, cat("The server took the mail: ", session.words(reply), ".")};
  } catch (const std::exception& error) {
    return sort_failure({kNoReply, error.what()}, true);
  }
}

}  // namespace

void check_smtp(const Login& login) { Session(login).quit(); }

Submitted submit_smtp(const Login& login, const Envelope& envelope, std::string_view message,
                      const std::function<void()>& before_commit) {
  if (const auto failure = check_mail(envelope, message)) return sort_failure(*failure, false);
  std::unique_ptr<Session> session;
  try {
    session = std::make_unique<Session>(login);
    if (const auto failure = prepare(*session, envelope, message)) {
      return sort_failure(*failure, false);
    }
  } catch (const std::exception& error) {
    return sort_failure({kNoReply, error.what()}, false);
  }
  // If this throws, the connection closes without the dot, and the server drops the text.
  if (before_commit) before_commit();
  return commit(*session, login);
}

}  // namespace postern::connectors

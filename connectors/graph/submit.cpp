// The request that sends a mail, and the one place that says what its failure means.

#include "connectors/graph/directory.hpp"
#include "connectors/graph/mail.hpp"
#include "connectors/graph/message.hpp"
#include "connectors/graph/upload.hpp"

namespace postern::connectors {
namespace {

constexpr std::size_t kMostBytes = 35'000'000;  // Unless an administrator has allowed more.
constexpr Seconds kAnswerTime{600};

Error too_large(std::size_t bytes) {
  return {Code::too_large, cat("The mail has ", bytes, " bytes, and Microsoft takes at most ",
                               kMostBytes, ", which is about 25 MB of attachments. Attach less.")};
}

Error unsendable(std::string_view why) {
  return invalid(cat("Microsoft takes the recipients from the header, ", why, '.'));
}

// Each field on one line.
Strings fields_of(std::string_view message) {
  Strings fields;
  while (!message.starts_with("\r\n")) {
    const auto end = message.find_first_of(std::string_view("\r\n\0", 3));
    if (end == std::string_view::npos || message.substr(end, 2) != "\r\n") {
      throw unsendable("and this one has no end, or holds a NUL or a bare line break");
    }
    if (message[0] != ' ' && message[0] != '\t') fields.emplace_back();
    if (fields.empty()) throw unsendable("and this one starts with a space");
    fields.back() += message.substr(0, end);
    message.remove_prefix(end + 2);
  }
  return fields;
}

// Reads only `address` and `name <address>`, as Postern writes them. Exchange might read anything
// else in another way.
void add_addresses(std::vector<Address>& addresses, std::string_view list) {
  // The list with what is quoted blanked out, so that every mark in it counts.
  std::string marks(list);
  bool quoted = false;
  for (std::size_t i = 0; i < marks.size(); ++i) {
    const char c = marks[i];
    if (quoted) marks[i] = 'x';
    if (quoted && c == '\\' && i + 1 < marks.size()) marks[++i] = 'x';
    if (c == '"') quoted = !quoted;
  }
  for (auto one : split(marks, ',')) {
    one = trim(one);
    const auto open = one.find('<');
    const bool named = open != std::string_view::npos && one.ends_with('>');
    const auto bare = named ? one.substr(open + 1, one.size() - open - 2) : one;
    if (quoted || bare.empty() || one.find_first_of("():;\\") != std::string_view::npos ||
        (named && contains(one.substr(0, open), '@'))) {
      throw unsendable("and cannot be trusted to read this one's addresses as they are meant");
    }
    const auto at = static_cast<std::size_t>(bare.data() - marks.data());
    addresses.push_back(Address::parse(list.substr(at, bare.size())).value());
  }
}

// The message, with a header that names exactly the envelope's recipients.
std::string addressed(const Envelope& envelope, std::string_view message) {
  if (envelope.to.empty()) throw invalid("The mail has no recipient.");
  std::vector<Address> from;
  std::vector<Address> named;
  Strings seen;
  for (const std::string_view field : fields_of(message)) {
    const auto colon = std::min(field.find(':'), field.size() - 1);
    const auto name = lower(trim(field.substr(0, colon)));
    const bool is_address = name == "from" || name == "to" || name == "cc";
    if (name == "bcc" || name.starts_with("resent-") || contains(seen, name)) {
      throw unsendable(cat("and this one has a field ", in_quotes(name), " too many"));
    }
    if (!is_address) continue;
    seen.push_back(name);
    add_addresses(name == "from" ? from : named, field.substr(colon + 1));
  }
  if (from != std::vector{envelope.from}) throw unsendable("and this one has another sender");
  for (const auto& address : named) {
    if (contains(envelope.to, address)) continue;
    throw unsendable(cat("which names ", address.str(), ", for whom the mail was not approved"));
  }
  Strings hidden;
  for (const auto& address : envelope.to) {
    if (!contains(named, address)) hidden.push_back(address.str());
  }
  if (hidden.empty()) return std::string(message);
  return cat("Bcc: ", join(hidden, ",\r\n "), "\r\n", message);
}

Submitted not_sent(Delivery delivery, std::string_view cause) {
  return {delivery, cat("Nothing was sent. ", cause)};
}

Submitted unconfirmed(std::string_view cause) {
  return {Delivery::unknown,
          cat("The mail was handed over, but Microsoft did not confirm it. It may have been sent: "
              "look in Sent or ask a recipient before sending it again. Cause: ",
              cause)};
}

// Only a 4xx says that nothing left. A 5xx may come from a gateway that gave up waiting.
Submitted sort_answer(const http::Response& response) {
  if (response.status == 202) return {Delivery::sent, "Microsoft took the mail."};
  const auto code = graph::fault_code(response);
  if (response.status / 100 != 4 || response.status == 408) {
    return unconfirmed(cat("it answered ", response.status, ' ', in_quotes(code), '.'));
  }
  if (code == "ErrorSendAsDenied") {
    return not_sent(Delivery::refused,
                    "Microsoft does not let this mailbox send from that address "
                    "(ErrorSendAsDenied). Remove the alias, or ask an administrator to allow it.");
  }
  const bool may_pass = response.status == 401 || response.status == 403 || response.status == 429;
  return not_sent(may_pass ? Delivery::retry : Delivery::refused,
                  graph::refusal("send the mail", response).what());
}

}  // namespace

std::optional<Error> graph_size_refusal(std::size_t bytes) {
  return bytes > kMostBytes ? std::optional(too_large(bytes)) : std::nullopt;
}

Submitted submit_graph(const GraphLogin& login, const Envelope& envelope, std::string_view message,
                       const std::function<void()>& before_commit) {
  std::string whole;
  try {
    if (message.size() > kMostBytes + (1 << 20)) throw too_large(message.size());
    whole = addressed(envelope, message);
  } catch (const Error& error) {
    return not_sent(Delivery::refused, error.what());
  }
  http::Request request{.method = "POST", .target = "/me/sendMail", .timeout = kAnswerTime};

  enum class Stage { preparing, asking, committed };
  auto stage = Stage::preparing;
  request.before_writing = [&] {
    stage = Stage::asking;
    if (before_commit) before_commit();
    stage = Stage::committed;
  };
  std::optional<graph::Client> client;
  std::string draft;  // A large mail is put together in Drafts, and sent from there.
  const auto ending = [&](Submitted result) {
    const bool stays = result.delivery == Delivery::retry || result.delivery == Delivery::refused;
    if (stays && client && !draft.empty()) graph::mail::discard_draft(*client, draft);
    return result;
  };
  try {
    graph::mail::require_owner(client.emplace(login), login.address);
    if (whole.size() > graph::mail::kLargestInOneRequest) {
      draft = text_at(graph::mail::create_draft(*client, login, whole, nullptr), "id");
      request.target = graph::mail::message_path(draft) + "/send";
    } else {
      request.headers = {{"Content-Type", "text/plain"}};
      request.body = base64(whole);
    }
    return ending(sort_answer(client->send(std::move(request))));
  } catch (const std::exception& fault) {
    if (stage == Stage::committed) return unconfirmed(fault.what());
    const auto* error = dynamic_cast<const Error*>(&fault);
    auto result = ending(not_sent(
        error != nullptr && error->code() == Code::too_large ? Delivery::refused : Delivery::retry,
        fault.what()));
    if (stage == Stage::asking) throw;
    return result;
  }
}

}  // namespace postern::connectors

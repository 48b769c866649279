// Speaks IMAP with a server, one command at a time. The server's responses are untrusted.
#include "connectors/imap/connection.hpp"
#include "connectors/imap/pause.hpp"

namespace postern::connectors::imap {
namespace {

constexpr std::size_t kMaxQuoted = 1000;
// After this long, a router may have forgotten the connection without telling either end.
constexpr Seconds kDoubtAfter{60};

Strings capabilities_in(std::string_view text) {
  return mapped(split(text.substr(0, 8192), ' '), lower);
}

// RFC 5530.
bool is_passing(const Response& answer) {
  return answer.code("UNAVAILABLE") || answer.code("LIMIT") || answer.code("INUSE") ||
         answer.code("SERVERBUG");
}

std::string remedy_for(const Response& response, std::string_view usual) {
  const auto advice = advice_on(response.rest);
  return advice ? advice->remedy : std::string(usual);
}

}  // namespace

Command& Command::text(std::string_view words) {
  pieces_.back().text += cat(" ", words);
  return *this;
}

Command& Command::string(std::string_view value) {
  std::string quoted = "\"";
  for (const unsigned char c : value) {
    if (c < ' ' || c > '~' || value.size() > kMaxQuoted) return literal(value);
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += static_cast<char>(c);
  }
  return text(quoted + '"');
}

// Never with LITERAL+. The server's go-ahead shows that the connection lives before the bytes
// leave, and a server that refuses them cannot mistake them for commands.
Command& Command::literal(std::string_view bytes) {
  text(cat("{", bytes.size(), "}"));
  pieces_.back().then_literal = bytes;
  pieces_.emplace_back();
  return *this;
}

Connection::Connection(const Login& login, const net::Signal& cancel, Traffic& traffic)
    : login_(login),
      traffic_(traffic),
      token_(first_token(login)),
      stream_(reach(Protocol::imap, login, &cancel)) {
  read_greeting();
  if (login.endpoint.starttls) start_tls();
  log_in();
  enable_uid_only();
}

Connection::~Connection() {
  if (busy_) return;
  try {
    stream_.set_patience(net::Duration(0));
    begin("LOGOUT");
  } catch (const Error&) {
    // The connection is gone, which is all that was wanted.
  }
}

void Connection::read_greeting() {
  const auto greeting = read_response();
  if (greeting.tag != "*") throw wrong_protocol(Protocol::imap, stream_.peer());
  observe(greeting);
  greeted_as_exchange_ = greeting.rest.find("Microsoft Exchange") != std::string::npos;
  // PREAUTH would rule out STARTTLS, and leave open whose mailbox this is.
  if (!greeting.ok()) {
    throw Error(Code::upstream, cat(stream_.peer(), " did not ask for a login: ",
                                    words(cat(greeting.name, " ", greeting.rest)),
                                    ". Check the host and the port."));
  }
}

void Connection::learn_capabilities() {
  if (capabilities_.empty()) require(Command("CAPABILITY"), "name its capabilities");
}

void Connection::start_tls() {
  learn_capabilities();
  if (!has("starttls") || !run(Command("STARTTLS")).ok()) {
    throw no_starttls(Protocol::imap, stream_.peer());
  }
  upgrade(stream_, login_);
  capabilities_.clear();  // RFC 3501 section 6.2.1.
}

Response Connection::authenticate(std::string_view mechanism, const std::string& credentials) {
  begin(cat("AUTHENTICATE ", mechanism));
  auto answer = read_until_turn({});
  if (answer.tag != "+") return answer;
  stream_.write(credentials + "\r\n");
  answer = read_until_turn({});
  if (answer.tag != "+") return answer;
  // Gmail tells of a failure in a challenge, and says NO only after an empty line.
  stream_.write("\r\n");
  return finish({});
}

Response Connection::offer_password() {
  const bool plain = has("auth=plain");
  const bool may_log_in = !has("logindisabled");
  if (!plain && !may_log_in) {
    throw Error(Code::unauthorized,
                cat(stream_.peer(), " offers no login by password. Ask the provider whether the ",
                    "account may use IMAP with an app password."));
  }
  capabilities_.clear();  // There are more after the login.
  if (plain) {
    auto answer = authenticate("PLAIN", plain_credentials(login_));
    // BAD refuses the command and not the password, so a second try counts towards no lock-out.
    if (answer.name != "bad" || !may_log_in || advice_on(answer.rest)) return answer;
  }
  return run(Command("LOGIN").string(login_.user).string(login_.password));
}

Response Connection::offer_token() {
  if (!has("auth=xoauth2")) throw no_xoauth2(stream_.peer());
  capabilities_.clear();
  auto answer = authenticate("XOAUTH2", xoauth2_credentials(login_, token_));
  if (answer.ok() || is_passing(answer) || advice_on(answer.rest)) return answer;
  token_ = login_.bearer(token_);
  capabilities_.clear();
  return authenticate("XOAUTH2", xoauth2_credentials(login_, token_));
}

void Connection::log_in() {
  learn_capabilities();
  const auto answer = login_.bearer ? offer_token() : offer_password();
  if (!answer.ok()) {
    if (is_passing(answer)) throw refusal("check the login", answer);
    throw login_refused(login_, stream_.peer(), words(answer.rest));
  }
  learn_capabilities();
}

// Yahoo shows all of a large folder only to a client that does without message numbers (RFC 9586).
void Connection::enable_uid_only() {
  const auto limits = [](const std::string& name) { return name.starts_with("messagelimit"); };
  if (!has("uidonly") || std::ranges::none_of(capabilities_, limits)) return;
  run(Command("ENABLE UIDONLY"), [this](const Response& response) {
    uid_only_ = uid_only_ ||
                (response.name == "enabled" && contains(capabilities_in(response.rest), "uidonly"));
  });
}

void Connection::begin(std::string_view text) {
  busy_ = true;
  tag_ = cat("p", ++commands_);
  stream_.write(cat(tag_, " ", text, "\r\n"));
}

Response Connection::run(const Command& command, const OnResponse& untagged, bool* sent) {
  // Find out soon if a connection that lay unused is dead.
  if (net::Clock::now() - last_heard_ > kDoubtAfter) stream_.set_patience(login_.timeout / 4);
  const auto& pieces = command.pieces_;
  if (sent != nullptr) *sent = pieces.size() == 1;
  begin(pieces.front().text);
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    if (auto answer = read_until_turn(untagged); answer.tag != "+") {
      if (answer.ok()) throw Malformed("an OK for half a command");
      return answer;
    }
    if (sent != nullptr) *sent = i + 1 == pieces.size();
    stream_.write(pieces[i - 1].then_literal);
    stream_.write(pieces[i].text + "\r\n");
  }
  return finish(untagged);
}

Response Connection::require(const Command& command, std::string_view action,
                             const OnResponse& untagged) {
  auto answer = run(command, untagged);
  if (!answer.ok()) throw refusal(action, answer);
  return answer;
}

Error Connection::refusal(std::string_view action, const Response& response) const {
  return {Code::upstream,
          cat(stream_.peer(), " refused to ", action, ": ", words(response.rest), ". ",
              remedy_for(response, response.code("OVERQUOTA")
                                       ? "Free some space in the mailbox."
                                       : "Try again later, or ask the provider."))};
}

Response Connection::fetch(std::string_view uids, std::string_view items, const OnMessage& each,
                           std::size_t allowance) {
  reader_.allow_literals(allowance);
  fetching_ = true;
  auto answer = run(Command(cat("UID FETCH ", uids, " ", items)), [&](Response& response) {
    if (response.name != "fetch" && response.name != "uidfetch") return;
    auto values = response.take_values();
    const auto* uid = values.at(0).find("UID");
    const auto number = (response.name == "uidfetch" ? response.number
                         : uid != nullptr            ? uid->number()
                                                     : std::nullopt)
                            .value_or(0);
    if (number == 0 || number > UINT32_MAX || !each(number, values.items.front())) {
      selection_.news = selection_.altered = true;
    }
  });
  fetching_ = false;
  reader_.allow_literals(ResponseReader::kUsualLiterals);
  return answer;
}

Response Connection::select(const std::string& folder, bool writable) {
  Command command(writable ? "SELECT" : "EXAMINE");
  command.string(folder);
  if (has("condstore")) command.text("(CONDSTORE)");
  selection_ = {};
  auto answer = run(command);
  if (!answer.ok()) {
    selection_ = {};
    return answer;
  }
  if (selection_.validity.empty()) throw Malformed("a folder without UIDVALIDITY");
  selection_.folder = folder;
  selection_.writable = writable && !answer.code("READ-ONLY");
  selection_.news = selection_.altered = false;
  if (!has("condstore")) selection_.modseq = 0;
  return answer;
}

// RFC 2177.
bool Connection::idle(net::Deadline deadline, const net::Signal& wake) {
  begin("IDLE");
  if (read_until_turn({}).tag != "+") return false;
  while (!selection_.news && net::Clock::now() < deadline && stream_.await(deadline, &wake)) {
    const auto response = read_response();
    if (response.tag == tag_) {
      busy_ = false;
      return false;
    }
    observe(response);
  }
  stream_.set_patience(login_.timeout / 4);
  stream_.write("DONE\r\n");
  return finish({}).ok();
}

Response Connection::read_response() {
  for (;;) {
    auto input = stream_.input();
    auto response = reader_.feed(input);
    const auto taken = stream_.input().size() - input.size();
    stream_.consume(taken);
    traffic_.received += static_cast<std::int64_t>(taken);
    if (response) return std::move(*response);
    stream_.read();
    stream_.set_patience(login_.timeout);
    last_heard_ = net::Clock::now();
  }
}

Response Connection::read_until_turn(const OnResponse& untagged) {
  for (;;) {
    auto response = read_response();
    if (response.tag == "+") return response;
    if (response.tag == tag_) {
      observe_limits(response);
      observe_codes(response);
      busy_ = false;
      return response;
    }
    if (response.tag != "*") throw Malformed("an answer to no command");
    observe(response);
    if (untagged) untagged(response);
  }
}

Response Connection::finish(const OnResponse& untagged) {
  auto answer = read_until_turn(untagged);
  if (answer.tag == "+") throw Malformed("a request for more of a whole command");
  return answer;
}

void Connection::observe(const Response& response) {
  const auto& name = response.name;
  if (name == "fetch" || name == "uidfetch") {
    if (!fetching_) selection_.news = selection_.altered = true;
  } else if (name == "exists" && response.number) {
    selection_.news = selection_.news || selection_.exists != *response.number;
    selection_.exists = *response.number;
  } else if (name == "expunge") {
    selection_.exists = std::max<std::int64_t>(selection_.exists - 1, 0);
    selection_.news = selection_.altered = true;
  } else if (name == "vanished") {
    selection_.news = selection_.altered = true;
  } else if (name == "capability") {
    capabilities_ = capabilities_in(response.rest);
  } else if (name == "bye") {
    observe_limits(response);
    const auto message = cat(stream_.peer(), " ended the connection: ", words(response.rest), ". ",
                             remedy_for(response, "Try again later."));
    if (fetching_) throw Dismissed(message);
    throw net::Broken(message);
  } else if (response.ok()) {
    observe_codes(response);
  }
}

void Connection::observe_limits(const Response& response) {
  if (response.rest.find("[THROTTLED]") != npos) ++traffic_.throttled;
  if (!response.ok()) note_pause(login_, words(response.rest));
}

void Connection::observe_codes(const Response& response) {
  if (const auto names = response.code("CAPABILITY")) capabilities_ = capabilities_in(*names);
  if (const auto list = response.code("PERMANENTFLAGS"); list && list->size() >= 2)
    selection_.permanent_flags = capabilities_in(list->substr(1, list->size() - 2));
  if (const auto validity = response.code("UIDVALIDITY")) {
    // The rest of this command would be about other messages than it means.
    if (!selection_.folder.empty() && *validity != selection_.validity) {
      throw net::Broken(cat(stream_.peer(), " renumbered the open folder. Try again."));
    }
    if (parse_integer(*validity)) selection_.validity = *validity;
  }
  if (!selection_.folder.empty()) return;  // The next two describe the moment of opening.
  if (const auto next = response.code("UIDNEXT")) {
    selection_.uid_next = std::max<std::int64_t>(parse_integer(*next).value_or(0), 0);
  }
  if (const auto modseq = response.code("HIGHESTMODSEQ")) {
    selection_.modseq = std::max<std::int64_t>(parse_integer(*modseq).value_or(0), 0);
  }
}

}  // namespace postern::connectors::imap

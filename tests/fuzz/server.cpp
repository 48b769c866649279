// What servers answer: for mail, calendars, sign-ins, discovery, services and models.
#include <set>

#include "connectors/cursor.hpp"
#include "connectors/folder_names.hpp"
#include "connectors/graph/calendar/source.hpp"
#include "connectors/graph/mail.hpp"
#include "connectors/imap/skeleton.hpp"
#include "connectors/local/files.hpp"
#include "connectors/net/url.hpp"
#include "connectors/oauth/flows.hpp"
#include "connectors/providers/discovery.hpp"
#include "connectors/providers/dns.hpp"
#include "gateway/features/http/call.hpp"
#include "gateway/features/models/route.hpp"
#include "policy/scrubber.hpp"
#include "tests/fuzz/support/fuzz.hpp"
#include "tests/fuzz/support/peer.hpp"
#include "tests/fuzz/support/scripts.hpp"

namespace postern::fuzz {
namespace {

using namespace connectors;

constexpr std::string_view kSecret = "s3cr/t+Key_42";
constexpr std::string_view kMail = "From: ana@example.org\r\nTo: ana@example.org\r\n\r\nHi\r\n";

Address ana() { return Address::parse("ana@example.org").value(); }
Login mail_login() { return {{"mail.example.org", 993}, "ana", std::string(kSecret)}; }

GraphLogin graph_login() {
  return {"https://graph.example.org/v1.0", ana().str(),
          [](std::string_view /*refused*/) { return std::string(kSecret); }};
}

std::string read_responses(imap::ResponseReader& reader, std::string_view bytes) {
  std::string shown;
  while (auto response = reader.feed(bytes)) {
    shown += cat(response->tag, '|', response->name, '|', response->rest, '|',
                 response->code("UIDNEXT").value_or(""), join(response->literals, "|"), '\n');
    if (response->name != "fetch") continue;
    const auto values = response->take_values();
    const auto* tree = values.at(0).find("BODYSTRUCTURE");
    const auto skeleton = tree != nullptr ? imap::Skeleton::plan(*tree, 1) : std::nullopt;
    if (!skeleton) continue;
    std::map<std::string, std::string> sections;
    for (const auto& name : skeleton->sections()) sections[name] = "A: b\r\n\r\n";
    shown += skeleton->assemble(sections).value_or("");
  }
  return shown;
}

void imap_responses(std::string_view bytes) {
  imap::read_date_time(bytes);
  imap::ResponseReader whole, slow;
  std::string shown, slowly;
  const auto take = [&](std::string_view piece) { return read_responses(slow, piece); };
  const bool read = attempt([&] { shown = read_responses(whole, bytes); });
  require(read == attempt([&] { slowly = in_pieces(bytes, take); }) && shown == slowly,
          "responses are the same in any pieces");
}

// What the mirror does, and then what an agent's actions do.
void use_mailbox(Mailbox& mailbox) {
  std::set<std::string> names;
  for (const auto& [name, role, inherited] : mailbox.folders()) {
    require(is_utf8(name) && names.insert(name).second, "a folder has its own name");
  }
  const auto folder = mailbox.unlabelled_folder().value_or("INBOX");
  const auto since = parse_time("2026-01-01").value();
  const auto first = mailbox.list(folder, {}, since);
  Strings keys;
  keys.reserve(first.entries.size());
  for (const auto& entry : first.entries) keys.push_back(entry.key);
  mailbox.fetch(folder, first.validity, keys, {}, [&](const Fetched& fetched) {
    require(contains(keys, fetched.key), "only mail that was asked for is handed over");
  });
  const auto next = mailbox.list(folder, {first.validity, first.cursor, keys.size()}, since);
  if (keys.empty()) return;
  if (next.is_gone) next.is_gone(keys.front());
  const Location where{folder, first.validity, keys.front()};
  mailbox.set_flags(where, kSeen, kFlagged);
  mailbox.move(where, "Trash");
  mailbox.remove(where);
}

void imap_mailbox(std::string_view script) {
  play(script);
  attempt([] { use_mailbox(*open_imap(mail_login())); });
}

void graph_mailbox(std::string_view script) {
  play(script);
  attempt([] { use_mailbox(*open_graph_mailbox(graph_login())); });
}

void check_submitted(const Submitted& outcome, bool committed) {
  if (outcome.delivery != Delivery::sent) note_refusal(invalid(outcome.detail));
  require(
      committed || (outcome.delivery != Delivery::sent && outcome.delivery != Delivery::unknown),
      "nothing leaves before the commit");
}

void smtp(std::string_view script) {
  play(script);
  auto login = mail_login();
  login.endpoint.starttls = true;
  bool committed = false;
  const auto outcome = submit_smtp(login, {ana(), {ana()}}, kMail, [&] { committed = true; });
  check_submitted(outcome, committed);
  require(outcome.detail.find(kSecret) == std::string::npos, "no error shows the password");
}

void graph_submit(std::string_view script) {
  play(script);
  bool committed = false;
  const auto outcome =
      submit_graph(graph_login(), {ana(), {ana()}}, kMail, [&] { committed = true; });
  check_submitted(outcome, committed);
}

void use_calendars(CalendarSource& source, std::string change) {
  const auto all = source.list().all;
  if (all.empty()) return;
  const auto& calendar = all.front();
  const auto first = source.changes(calendar, "");
  Strings names;
  names.reserve(first.present.size());
  for (const auto& [name, etag] : first.present) names.push_back(name);
  const auto objects = source.fetch(calendar, names);
  source.changes(calendar, first.token.empty() ? calendar.token : first.token);
  if (objects.empty()) return;
  bool committed = false;
  try {
    source.write(calendar, {objects.front().name, objects.front().etag, std::move(change)},
                 [&] { committed = true; });
  } catch (const Error&) {
    require(!committed, "nothing throws after the commit");
  }
}

void caldav(std::string_view script) {
  play(script);
  attempt([] { use_calendars(*open_caldav({"https://dav.example.org/", "ana", "pw"}), "x"); });
}

void graph_calendars(std::string_view script) {
  play(script);
  attempt([] {
    use_calendars(*open_graph_calendars(graph_login()),
                  R"({"method":"DELETE","occurrence":"2026-03-09T08:00:00Z"})");
  });
}

void sign_in(std::string_view script) {
  play(script);
  const oauth::Client client{.provider = "Example",
                             .token_url = "https://login.example.org/token",
                             .device_url = "https://login.example.org/device",
                             .needed = {"https://example.org/mail"}};
  attempt([&] {
    auto device = oauth::ask_for_device_code(client, nullptr);
    require(is_line(device.user_code + device.url), "a code is fit for a terminal");
    const auto tokens = oauth::poll(client, device, nullptr);
    require(!tokens || is_line(tokens->access), "a token cannot end its header");
  });
}

void dns_answer(std::string_view bytes) {
  for (const auto type : {dns::Type::mx, dns::Type::srv}) {
    for (const auto& target : dns::targets_in(bytes, type)) {
      require(is_line(target.host) && !contains(target.host, '/'), "a target is a plain name");
    }
  }
}

void autoconfig(std::string_view xml) {
  const auto found = read_autoconfig(xml, ana());
  if (!found) return;
  const auto shown = found->imap + found->smtp + found->login;
  require(is_line(shown) && reveal_invisible(shown) == shown, "a server is fit for a terminal");
  require(
      Endpoint::parse(Protocol::imap, found->imap) && Endpoint::parse(Protocol::smtp, found->smtp),
      "a server that was found can be used");
}

void names(std::string_view text) {
  const auto name = repair_utf8(text);
  require(from_utf7(to_utf7(name)) == name || contains(name, '\0'), "a name reads back");
  const auto decoded = from_utf7(text);
  require(!decoded || to_utf7(*decoded) == text, "a name has one spelling");
  for (const char delimiter : {'\0', '.', '/'}) {
    require(is_utf8(shown_name(text, delimiter)), "a folder's name is UTF-8");
    static_cast<void>(stored_name(name, delimiter));
  }
  local::name_with(local::key_of(text), std::string(local::letters_of(text)),
                   local::flags_of(text));
  if (const auto cursor = Cursor::resume({.cursor = std::string(text)}, Time())) cursor->str();
}

void url(std::string_view text) {
  const auto server = net::Url::parse(text, "https://example.org");
  require(!server || is_line(server->host + server->path), "a URL is one line");
  const HttpCall call{.url = "https://example.org/api", .request = {.path = "/a/b"}};
  const auto next = redirect_within(call, text);
  require(!next || policy::canonical_path(text_at(*next, "path")), "a redirect can be followed");
}

void scrubbed(std::string_view text) {
  static const policy::Scrubber whole(cat("Bearer ", kSecret));
  const auto clean = whole.scrub(text);
  require(clean.find(kSecret) == std::string::npos, "the secret is gone");
  auto slow = whole;
  const auto slowly = in_pieces(text, [&](std::string_view piece) { return slow.feed(piece); });
  require(slowly + slow.flush() == clean, "in any pieces");
}

void response(std::string_view script) {
  play(cat('\n', script));
  attempt([] {
    const auto stored =
        cleaned(http::Client::to_url("")->send({}), policy::Scrubber(kSecret), 1 << 16);
    require(is_utf8(stored.body), "an agent gets UTF-8");
    require((stored.headers + stored.body).find(kSecret) == std::string::npos, "and no secret");
  });
}

void usage(std::string_view text) {
  UsageMeter meter;
  in_pieces(text, [&](std::string_view piece) {
    meter.feed(piece);
    return "";
  });
  meter.counts();
}

}  // namespace

std::vector<Parser> parsers() {
  constexpr std::string_view kImap = "unit/connectors/protocols/imap_protocol*";
  const auto packed = from_base64("eJzLyAQAATsA0g==").value();
  return {
      {"imap", imap_responses, kImap},
      {"imap-mailbox", imap_mailbox, "", imap_script()},
      {"gmail", imap_mailbox, "", gmail_script()},
      {"smtp", smtp, "", smtp_script()},
      {"graph-mailbox", graph_mailbox, "", graph_mail_script()},
      {"graph-submit", graph_submit, "", graph_mail_script()},
      {"caldav", caldav, "", caldav_script()},
      {"graph-calendars", graph_calendars, "", graph_calendar_script()},
      {"sign-in", sign_in, "", sign_in_script()},
      {"dns", dns_answer, "", dns_example()},
      {"autoconfig", autoconfig, "e2e/accounts/discovery*", autoconfig_example()},
      {"names", names,
       "unit/connectors/protocols/imap_protocol* unit/connectors/protocols/maildir*",
       "0:1:0:9:4:5:6"},
      {"url", url, "unit/connectors/protocols/http* unit/features/http/*", "../c?d=%65&d=f"},
      {"scrubber", scrubbed, "unit/features/http/policy*",
       cat(kSecret, base64(kSecret), hex(kSecret), percent_encoded(kSecret), "s3cr\\/t&#43;Key")},
      {"response", response, "",
       cat("200\nContent-Encoding: deflate\nA: ", kSecret, "\n\n", packed)},
      {"usage", usage, "", R"({"usage":{"input_tokens": 12,"completion_tokens":3}})"},
  };
}

}  // namespace postern::fuzz

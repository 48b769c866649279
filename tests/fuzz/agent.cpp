// What an agent writes: arguments, requests to services and models, mail, output and files.
#include "gateway/base/word_diff.hpp"
#include "gateway/base/zones.hpp"
#include "gateway/features/http/call.hpp"
#include "gateway/features/mail/mirror/search/query.hpp"
#include "gateway/features/mail/mirror/store/names.hpp"
#include "gateway/features/registry/tool.hpp"
#include "gateway/features/runs/diff.hpp"
#include "gateway/features/runs/sandbox/changes.hpp"
#include "gateway/features/runs/sandbox/screen.hpp"
#include "policy/model.hpp"
#include "policy/values/json.hpp"
#include "policy/warnings.hpp"
#include "tests/fuzz/support/fuzz.hpp"
#include "web/views/http.hpp"

// The card is made here, and never drawn.
postern::web::Html postern::web::content_of(const Frame& /*frame*/, const CardView& /*card*/,
                                            const HttpCard& /*view*/) {
  return {};
}

namespace postern::fuzz {
namespace {

void address(std::string_view text) {
  require_settled(text, canonical_domain);
  const auto person = Person::parse(text);
  if (!accepted(person)) return;
  const auto& written = person->address.str();
  const auto again = Address::parse(written);
  require(again && again->str() == written, "an address reads back");
  require(is_line(written) && is_utf8(again->unicode_domain()), "an address is one line");
}

void moment(std::string_view text) {
  static const WallClock clock("America/New_York");
  if (const auto local = clock.parse(text)) clock.rfc3339(*local);
  const auto time = parse_time(text);
  if (!accepted(time)) return;
  rfc5322(*time);
  const auto again = parse_time(rfc3339(*time));
  require(!again || *again == *time, "a time never reads back as another");
}

void characters(std::string_view text) {
  const auto repaired = repair_utf8(text);
  require(is_utf8(repaired) && is_utf8(text) == (repaired == text), "only bad UTF-8 is repaired");
  require(is_utf8(utf8_prefix(repaired, text.size() / 2)), "a prefix ends between characters");
  require(is_line(reveal_invisible(repaired, "")), "nothing invisible is left");
  require(is_line(in_quotes(text)), "a quotation is one line");
  require(from_base64(base64(text)) == text, "base64 reads back");
  require(policy::percent_decoded(percent_encoded(text)) == text, "escapes read back");
  from_base64(text);
  parse_integer(text);
  mirror::thread_root(text);
}

void arguments(std::string_view text) {
  static const std::vector<Arg> declared{
      {.name = "subject", .most = 20},
      {.name = "mode", .one_of = {"draft", "send"}},
      {.name = "since", .type = Arg::time},
      {.name = "limit", .type = Arg::integer, .least = 1, .most = 50},
      {.name = "unread", .type = Arg::flag},
      {.name = "to", .type = Arg::texts, .most = 3},
      {.name = "query", .type = Arg::object},
      {.name = "files", .type = Arg::objects, .members = {{.name = "id", .required = true}}}};
  const auto value = parse_json(text);
  if (!accepted(value)) return;
  canonical_text(*value);
  pretty_text(*value);
  const auto laid_out = laid_out_json(text);
  if (!laid_out.empty()) {
    require(parse_json(laid_out).value() == *value, "a card shows the JSON that would be sent");
  }
  if (!value->is_object()) return;
  auto object = value->get_object();
  attempt([&] { check_arguments(declared, object); });
}

void path(std::string_view text) {
  require_settled(text, policy::canonical_path);
  const auto one = policy::canonical_path(text);
  if (!one) return;
  const auto decoded = policy::percent_decoded(*one) + '/';
  require(decoded.starts_with('/') && decoded.find("/../") == std::string::npos &&
              one->find_first_of("?# \\\r\n") == std::string::npos,
          "a path stays below its service");
}

void request(std::string_view text) {
  policy::HttpRequest asked{.service = "tracker"};
  asked.body = take_field(text);
  asked.headers = {{"Content-Type", text.empty() ? "application/json" : take_field(text)}};
  asked.method = text.empty() ? "POST" : take_field(text);
  asked.path = text.empty() ? "/" : take_field(text);
  for (auto* pairs : {&asked.query, &asked.headers}) {
    if (auto name = take_field(text); !name.empty()) pairs->emplace_back(name, take_field(text));
  }
  const auto checked = policy::checked(asked);
  if (!accepted(checked)) return;
  const auto target = checked->target();
  require(is_line(target) && !contains(target, ' '), "a target cannot end its line");
  for (const auto& [name, value] : checked->headers) {
    require((name + value).find_first_of("\r\n") == std::string::npos, "nor can a header");
  }
  web::CardView card;
  draw_http({.url = "https://tracker.example.org", .request = *checked}, 0, "", card);
}

template <policy::ModelApi kApi>
void model(std::string_view text) {
  const auto checked = policy::check_model_request(kApi, text, 64);
  if (!accepted(checked)) return;
  const auto again = policy::check_model_request(kApi, checked->body, 64);
  require(again && again->model == checked->model, "what goes to the vendor passes the check");
}

void check_clause(const mirror::Clause& clause) {
  const auto& terms = clause.phrase.terms;
  require(is_line(terms) && terms.find_first_of("\"*:()^") == std::string::npos,
          "a phrase holds none of the index's syntax");
  require(clause.type != mirror::Clause::words || !terms.empty(), "a phrase has a term");
  for (const auto& part : clause.parts) check_clause(part);
}

void query(std::string_view text) {
  check_clause(mirror::parse_query({.query = std::string(text)}).clause);
}

void warnings(std::string_view text) {
  const auto words = repair_utf8(take_field(text));
  const auto to = Address::parse(take_field(text));
  const auto seen = repair_utf8(take_field(text));
  const auto sender = lower(repair_utf8(take_field(text)));
  const auto name = repair_utf8(take_field(text));
  const std::string_view known[] = {"ana.lund@example.org", sender};
  const std::string_view results[] = {text};
  const policy::OutgoingRecipient recipients[] = {
      {to ? std::string_view(to->key()) : "bo@example.net", name}};
  const policy::SeenMail shown[] = {{"m1", sender, known, name, Time(), seen}};
  const policy::OutgoingAttachment files[] = {{name, std::nullopt, seen}};
  const auto assessment =
      policy::assess({.mail = {recipients, name, words, words, files},
                      .known_addresses = known,
                      .original = policy::OriginalMail{shown[0], false, known, results},
                      .shown = shown});
  for (const auto& warning : assessment.warnings) {
    require(is_line(warning.text), "a warning is one line");
  }
}

void screen(std::string_view text) {
  using Filter = sandbox::ScreenFilter;
  for (const auto mode : {Filter::Mode::plain, Filter::Mode::drawing}) {
    Filter whole(mode), slow(mode);
    auto shown = whole.pass(text);
    shown += whole.finish();
    auto slowly = in_pieces(text, [&](std::string_view piece) { return slow.pass(piece); });
    slowly += slow.finish();
    require(is_utf8(shown) && shown == slowly, "output is the same in any pieces");
    require(shown.find(mode == Filter::Mode::plain ? "\x1b" : "\x1b]") == std::string::npos,
            "no sequence reaches the clipboard");
  }
}

void diffs(std::string_view text) {
  const auto before = take_field(text);
  std::string old_words, new_words;
  for (const auto& [kept, removed, added] : word_diff(before, text)) {
    old_words += cat(kept, removed);
    new_words += cat(kept, added);
  }
  require(old_words == before && new_words == text, "a diff holds all of both texts");
  const auto lines = split(text, '\n');
  const auto diff = sandbox::diff_lines(before, text);
  require(diff.empty() == (before == text), "every change is shown");
  for (const auto& line : diff) {
    if (line.mark == '-') continue;
    const auto there = lines.at(line.number - 1);
    require(there == line.text || there == line.text + '\r', "a line is where it says");
  }
}

void changes(std::string_view text) {
  const auto payload = take_field(text);
  const auto value = parse_json(payload);
  if (!value || !value->is_object()) return;
  attempt([&] {
    for (const auto& change : sandbox::ChangeSet::read(payload, text).changes) {
      require(cat('/', change.path, '/').find("/../") == std::string::npos &&
                  !change.path.starts_with('/') && !contains(change.path, '\0'),
              "a change stays in its folder");
    }
  });
}

std::string one_change() {
  const sandbox::Entry file{sandbox::Entry::Type::file, false, 2, sandbox::hash_of("hi")};
  const sandbox::ChangeSet set{"/srv/app", {{.path = "a/b", .after = file, .new_bytes = "hi"}}};
  return fields({set.payload(), set.body()});
}

}  // namespace

std::vector<Parser> parsers() {
  using policy::ModelApi;
  constexpr std::string_view kValues = "unit/policy/values*";
  constexpr std::string_view kServices = "unit/features/http/policy*";
  return {
      {"address", address, kValues},
      {"time", moment, kValues},
      {"text", characters, kValues},
      {"arguments", arguments, kServices,
       R"({"subject":"\u00e9","mode":"send","since":"2026-03-10","limit":5,"unread":true,)"
       R"("to":["a"],"query":{"a":[1.5,null]},"files":[{"id":"1"}]})"},
      {"path", path, kServices},
      {"request", request, kServices,
       fields({"a=b&c=%64", "application/x-www-form-urlencoded", "PUT", "/a/b", "q", "1", "Accept",
               "text/plain"})},
      {"messages", model<ModelApi::messages>, kServices,
       R"({"model":"m","max_tokens":9,"tools":[{"name":"t","input_schema":{}}],)"
       R"("messages":[{"role":"user","content":[{"type":"text","text":"Hi"}]}]})"},
      {"chat", model<ModelApi::chat>, kServices,
       R"({"model":"m","messages":[{"role":"user","content":[{"type":"image_url",)"
       R"("image_url":{"url":"data:image/png;base64,AA=="}}]}]})"},
      {"responses", model<ModelApi::responses>, kServices,
       R"({"model":"m","input":[{"role":"user","content":[{"type":"input_text","text":"Hi"}]}]})"},
      {"query", query, "unit/features/mail/view*"},
      {"warnings", warnings, "unit/policy/warnings*",
       fields({"See https://example.net/a?b=c for the figures of the third quarter, attached.",
               "ana.lund@examp1e.org", "Send the figures of the third quarter to bo@example.net",
               "omar@example.com", "Ana Lund", "mx; dmarc=pass (p=none) header.from=example.com"})},
      {"screen", screen, "unit/features/runs/*"},
      {"diffs", diffs, "unit/features/runs/*",
       fields({"a b\nc\nd\ne\nf\ng\n", "a x\nc\nd\ne\nf\nh"})},
      {"changes", changes, "", one_change()},
  };
}

}  // namespace postern::fuzz

// What another MCP server sends, and the arguments that an agent has for it.
#include "policy/upstream.hpp"
#include "connectors/mcp/authorization.hpp"
#include "connectors/mcp/session.hpp"
#include "gateway/features/upstreams/call.hpp"
#include "policy/scrubber.hpp"
#include "tests/fuzz/support/fuzz.hpp"
#include "tests/fuzz/support/peer.hpp"

namespace postern::fuzz {
namespace {

constexpr const char* kUrl = "https://notes.example.org/mcp";
constexpr std::string_view kSecret = "s3cr/t+Key_42";
constexpr std::string_view kTools =
    R"([{"name":"a.b","annotations":{"readOnlyHint":true},"execution":{"taskSupport":"optional"},"inputSchema":)"
    R"({"type":"object","required":["q"],"properties":{"q":{"type":"string","x-mcp-header":"Q"}}}}])";
constexpr std::string_view kResult =
    R"({"isError":false,"structuredContent":{"a":0.5},"content":[{"type":"text","text":"s3cr/t+Key_42"},)"
    R"({"type":"image","data":"AAAA","mimeType":"image/png"},{"type":"resource_link","uri":"a:b"},)"
    R"({"type":"resource","resource":{"blob":"AAAA","mimeType":"text/plain"}}]})";

template <class Splitter>
void require_same_pieces(std::string_view text) {
  const auto split_by = [](Splitter& splitter) {
    return [&splitter](std::string_view piece) {
      std::string found;
      splitter.feed(piece, SIZE_MAX, [&](std::string_view message) {
        found += cat(message, static_cast<int>(mcp::Incoming::read(message).kind));
      });
      return found;
    };
  };
  Splitter whole;
  Splitter cut;
  require(split_by(whole)(text) == in_pieces(text, split_by(cut)),
          "messages do not depend on how they are cut");
}

void stream(std::string_view text) {
  require_same_pieces<mcp::Lines>(text);
  require_same_pieces<mcp::Events>(text);
}

void check_tools(const json::array& listed) {
  const auto list = ToolList::read("notes", listed);
  require(list.tools.size() + list.left_out.size() == listed.size(),
          "no tool is dropped in silence");
  const auto stored = parse_json(to_text(json::value(listed))).value();
  require(ToolList::read("notes", stored.as_array()).digest() == list.digest(),
          "a stored list has the same pins");
  require(tool_changes({}, list).size() == list.tools.size(), "every new tool is shown");
  for (const auto& tool : list.tools) {
    require(policy::plain_tool_name(tool.name) == tool.name && list.find(tool.name) == &tool,
            "a name is plain, and one tool's");
    for (const auto& [name, value] :
         mcp::argument_headers(tool.schema(), {{"q", "a\r\nb"}}).value())
      require(is_line(name + value), "an argument cannot end its header");
  }
}

void check_result(json::value result) {
  constexpr std::size_t kPage = 64;
  policy::Scrubber(kSecret).scrub_json(result);
  require(to_text(result).find(kSecret) == npos, "the secret is gone");
  const auto stored = stored_result(result.as_object(), kPage);
  const auto kept = stored_object(stored.headers);
  require(stored.body.size() <= kPage || kept.contains("paged"), "a long text is paged");
}

void tools(std::string_view text) {
  const auto parsed = parse_json(text, 62);
  if (accepted(parsed) && parsed->is_array()) check_tools(parsed->get_array());
}

void result(std::string_view text) {
  const auto parsed = parse_json(text);
  if (accepted(parsed) && parsed->is_object()) check_result(*parsed);
}

void session(std::string_view script) {
  play(script);
  attempt([] {
    mcp::Session server([] { return mcp::over_http({kUrl}, {4096}); }, Seconds(60));
    check_tools(server.list_tools());
    check_result(server.call({"a.b", "{}"}, [] {}));
  });
}

void sign_in(std::string_view script) {
  const auto challenge = take_field(script);
  play(script);
  attempt([&] {
    const auto client = mcp::find_authorization({.provider = "notes", .resource = kUrl}, challenge,
                                                "http://127.0.0.1:1/callback");
    const auto link =
        connectors::oauth::Challenge::fresh("http://127.0.0.1:1/callback").url(client, "");
    require(link.starts_with("https://") && is_line(link), "the owner is sent only to a web page");
  });
}

void arguments(std::string_view text) {
  addresses_in(text);
  const auto parsed = parse_json(text);
  if (!accepted(parsed) || !parsed->is_object()) return;
  attempt([&] {
    const auto sent = UpstreamCall::text_of(parsed->get_object());
    require(!contains(sent, '\n') && stored_object(sent).size() == parsed->get_object().size(),
            "arguments are one line, and whole");
  });
}

std::string session_script() {
  const auto reply = [](std::string_view cue, int id, std::string_view body) {
    return cat(cue, "\n200\nContent-Type: text/event-stream\nMcp-Session-Id: s\n\n",
               R"(data: {"id":9,"method":"ping"})", "\n\n", R"(data: {"id":)", id, R"(,"result":)",
               body, "}\n\n");
  };
  return fields({"server/discover\n400\n\n",
                 reply("\"initialize", 2, R"({"protocolVersion":"2025-06-18"})"),
                 "notifications/\n202\n\n",
                 reply("tools/list", 3, cat(R"({"nextCursor":"","tools":)", kTools, '}')),
                 reply("tools/call", 4, kResult)});
}

std::string sign_in_script() {
  return fields(
      {R"(Bearer scope="a b", resource_metadata="https://notes.example.org/about")",
       cat("/about\n200\n\n",
           R"({"resource":"https://notes.example.org/","authorization_servers":["https://id.example.org"]})"),
       cat("/.well-known/oauth-a\n200\n\n",
           R"({"issuer":"https://id.example.org","code_challenge_methods_supported":["S256"],)"
           R"("authorization_endpoint":"https://id.example.org/a?b=c","token_endpoint":"https://id.example.org/t",)"
           R"("registration_endpoint":"https://id.example.org/register"})"),
       cat("/register\n201\n\n", R"({"client_id":"c","client_secret":"s"})")});
}

}  // namespace

std::vector<Parser> parsers() {
  return {
      {"stream", stream, "",
       "data: {\"id\":1,\r\ndata: "
       "\"result\":{}}\n\n{\"method\":\"notifications/tools/list_changed\"}\n"},
      {"tools", tools, "", std::string(kTools)},
      {"result", result, "", std::string(kResult)},
      {"session", session, "", session_script()},
      {"sign-in", sign_in, "", sign_in_script()},
      {"arguments", arguments, "",
       R"({"to":"Ada <ada@example.org>","rate":0.25,"list":[null,true]})"},
  };
}

}  // namespace postern::fuzz

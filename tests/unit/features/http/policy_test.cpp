// The pure decisions about requests to services and to model vendors.
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <random>

#include "gateway/features/http/call.hpp"
#include "gateway/features/models/route.hpp"
#include "policy/http.hpp"
#include "policy/model.hpp"
#include "policy/scrubber.hpp"
#include "policy/values/json.hpp"

namespace postern::policy {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Each text is the grant of one token, the root's first.
Authority chain(const Strings& grants) {
  Authority authority;
  for (const auto& text : grants) {
    authority.links.push_back({{std::make_shared<const Grant>(parse_grant_toml(text).value())}});
  }
  return authority;
}

std::string route(std::string_view path, std::string_view more = "") {
  return cat("[[http]]\nservice = 's'\nmethods = ['GET']\npaths = ['", path, "']\n", more, '\n');
}

Decision judged(const Authority& authority, std::string path, Pairs query = {}) {
  return decide(authority, checked({"s", "get", std::move(path), std::move(query)}).value())
      .decision;
}

TEST(HttpPath, HasOneSpelling) {
  const std::pair<const char*, const char*> cases[] = {{"/", "/"},
                                                       {"/%61dmin/", "/admin/"},
                                                       {"/caf%c3%a9", "/caf%C3%A9"},
                                                       {"/café", "/caf%C3%A9"},
                                                       {"/a b", "/a%20b"},
                                                       {"/v1:batch@x", "/v1:batch@x"},
                                                       {"/100%25", "/100%25"},
                                                       {"/.well-known/a..b", "/.well-known/a..b"}};
  for (const auto& [given, sent] : cases) EXPECT_EQ(canonical_path(given).value(), sent);
}

TEST(HttpPath, RefusesWhatAServerCouldReadOtherwise) {
  for (const char* path : {"",          "a",           "//host/a", "https://host/", "/a/../b",
                           "/a/./b",    "/a/%2e%2E/b", "/a/.%2e",  "/a/..;/b",      "/a/..%20/b",
                           "/a%2fb",    "/a%5Cb",      "/a\\b",    "/a/%252e%252e", "/a%00",
                           "/a%0d%0a",  "/a\n",        "/a?b",     "/a%3Fb",        "/a#b",
                           "/a//b",     "/%",          "/%4",      "/%zz",          "/%c0%ae%c0%ae",
                           "/%25u002e", "/a/．．/b",   "/a／b"}) {
    EXPECT_FALSE(canonical_path(path)) << path;
  }
  EXPECT_FALSE(canonical_route("/issues/*.json"));
  EXPECT_TRUE(canonical_route('/' + std::string(3000, 'a')));
  EXPECT_FALSE(canonical_route('/' + std::string(3000, ']'))) << "too long once it is escaped";
}

// However often a lax server decodes and resolves what passed, it stays below the route.
TEST(HttpPath, NeverLeavesItsRoute) {
  const Strings parts{"/",   "/",  ".",  "..", "%2e", "%2f", "%25",
                      "%5c", "2e", "2f", "a",  ";",   "%",   " "};
  const auto authority = chain({route("/open/**")});
  std::mt19937 dice(5);  // NOLINT(cert-msc51-cpp)
  int passed = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string path = "/open/";
    for (auto left = dice() % 7; left > 0; --left) path += parts[dice() % parts.size()];
    const auto request = checked({"s", "GET", path});
    if (!request || decide(authority, *request).decision.verdict == Verdict::deny) continue;
    ++passed;
    EXPECT_EQ(canonical_path(request->path).value(), request->path);
    auto read = percent_decoded(percent_decoded(percent_decoded(request->path)));
    EXPECT_EQ(std::count(read.begin(), read.end(), '/'), std::count(path.begin(), path.end(), '/'));
    std::replace(read.begin(), read.end(), '\\', '/');
    for (const auto segment : split(read, '/')) {
      EXPECT_NE(trim(segment.substr(0, segment.find(';'))), "..") << path;
    }
  }
  EXPECT_GT(passed, 1000);
}

TEST(HttpPolicy, MatchesWholeSegments) {
  const struct {
    const char* pattern;
    const char* path;
    bool fits;
  } cases[] = {{"/issues/*", "/issues/7", true},
               {"/issues/*", "/issues", false},
               {"/issues/*", "/issues/", false},
               {"/issues/*", "/issues/7/lock", false},
               {"/issues", "/issues-old", false},
               {"/issues", "/Issues", false},
               {"/issues/**", "/issues", true},
               {"/issues/**", "/issues/7/a/", true},
               {"/**/log", "/a/b/log", true},
               {"/**/log", "/a/log/b", false},
               {"/**", "/", true},
               {"/", "/a", false},
               {"/%61", "/a", true}};
  for (const auto& c : cases) {
    EXPECT_EQ(judged(chain({route(c.pattern)}), c.path).verdict,
              c.fits ? Verdict::hold : Verdict::deny)
        << c.pattern << ' ' << c.path;
  }
}

TEST(HttpPolicy, AllowWinsWithinATokenAndHoldAcrossTokens) {
  const auto held = route("/**", "query = ['*']");
  const auto open = route("/a", "mode = 'allow'\nquery = ['page']");
  for (const auto& grant : {held + open, open + held}) {
    EXPECT_EQ(judged(chain({grant}), "/a", {{"page", "2"}}).verdict, Verdict::allow);
    EXPECT_EQ(judged(chain({grant}), "/a", {{"q", "mail"}}).verdict, Verdict::hold);
  }
  EXPECT_EQ(judged(chain({held, open}), "/a").verdict, Verdict::hold);
  EXPECT_EQ(judged(chain({open, held}), "/a").verdict, Verdict::hold);
  EXPECT_EQ(judged(chain({open, held}), "/b").rule, "http.paths");
  EXPECT_EQ(judged(chain({open}), "/a", {{"q", ""}}).rule, "http.query");
  EXPECT_EQ(decide(chain({open}), HttpRequest{"s", "PUT", "/a"}).decision.rule, "http.methods");
  EXPECT_EQ(decide(chain({open}), HttpRequest{"t", "GET", "/a"}).decision.rule, "http.service");
  EXPECT_EQ(judged({}, "/a").verdict, Verdict::deny);
}

TEST(HttpPolicy, RefusesFieldsThatChangeWhoAsksOrHow) {
  for (const char* name : {"Authorization",
                           "proxy-authorization",
                           "COOKIE",
                           "Host",
                           "X-HTTP-Method-Override",
                           "X-HTTP-Method",
                           "X-Method-Override",
                           "X_HTTP_Method",
                           "X-Original-URL",
                           "X-Forwarded-Host",
                           "X-Api-Key",
                           "Private-Token",
                           "Sudo",
                           "Content-Length",
                           "Transfer-Encoding",
                           "Range",
                           "Upgrade",
                           "Host ",
                           "a:b",
                           ""}) {
    EXPECT_FALSE(checked({"s", "GET", "/", {}, {{name, "x"}}})) << name;
  }
  EXPECT_FALSE(checked({"s", "GET", "/", {}, {{"Accept", "a\r\nHost: b"}}}));
  EXPECT_FALSE(checked({"s", "GET", "/", {}, {{"Accept", "a"}, {"accept", "b"}}}));
  EXPECT_FALSE(checked({"s", "GET", "/", {}, {}, "a body"}));
  EXPECT_FALSE(checked({"s", "PUT", "/", {}, {{"Content-Type", "text/xml;Charset=utf-7"}}, "a"}));
  EXPECT_FALSE(checked({"s", "CONNECT", "/"}));
  EXPECT_FALSE(checked({"s", "POST", "/", {{"_method", "DELETE"}}}));
  for (const char* body : {"a=1&%5Fmethod=DELETE", R"({"\u005fmethod":"DELETE"})", ".method=PUT"}) {
    EXPECT_FALSE(checked({"s", "POST", "/", {}, {}, body})) << body;
  }
  const auto fine = checked({"s",
                             "POST",
                             "/",
                             {{"q", "a&b=c d"}, {"method", "x"}},
                             {{"If-Match", "\"1\""}},
                             R"({"method":"a&_method=b"})"});
  EXPECT_EQ(fine->target(), "/?q=a%26b%3Dc%20d&method=x");
  EXPECT_EQ(fine->headers.back().second, "application/json");
}

TEST(HttpCard, LaysOutJsonWithoutLosingAnything) {
  EXPECT_EQ(laid_out_json(R"({"a":1.10,"a":[ ],"b":[{"c":"\u0041,\"{"},12345678901234567890123]})"),
            "{\n  \"a\": 1.10,\n  \"a\": [],\n  \"b\": [\n    {\n      \"c\": \"A,\\\"{\"\n    },\n"
            "    12345678901234567890123\n  ]\n}");
  EXPECT_EQ(laid_out_json(R"({"a":1} and more)"), "");
}

TEST(HttpRedirect, IsOfferedOnlyWithinTheService) {
  const HttpCall call{.url = "https://api.example.org/v2", .request = {"s", "GET", "/a/b"}};
  EXPECT_EQ(to_text(redirect_within(call, "../c/?x=1&x=2&y=a+b").value_or(json::object())),
            R"({"path":"/c/","query":{"x":["1","2"],"y":"a b"}})");
  EXPECT_TRUE(redirect_within(call, "https://API.example.org:443/v2/d"));
  for (const char* location : {"//other.example/v2/d", "http://api.example.org/v2/d", "/v2x/d",
                               "../../d", "https://api.example.org:8/v2/d", "mailto:a", "\\\\a"}) {
    EXPECT_FALSE(redirect_within(call, location)) << location;
  }
}

TEST(Scrubber, FindsTheSecretInEachFormAndAcrossAnyCut) {
  const std::string key = "k3y/With+odd=chars";
  const Strings forms{key,
                      "k3y%2FWith%2bodd%3Dchars",
                      "k3y%252FWith%252Bodd%253Dchars",
                      R"(\u006b3y\/With\u002Bodd=chars)",
                      "k3y&#x2F;With&#43;odd=chars",
                      hex(key)};
  for (const auto& form : forms) {
    const auto text = cat("k3 % \\ ", form, " k3y");
    for (std::size_t cut = 0; cut <= text.size(); ++cut) {
      Scrubber scrubber("Bearer " + key);
      auto out = scrubber.feed(text.substr(0, cut));
      out += scrubber.feed(text.substr(cut));
      ASSERT_EQ(out + scrubber.flush(), "k3 % \\ [secret removed] k3y") << form << " at " << cut;
    }
  }
  for (const char* before : {"", "a", "ab"}) {
    EXPECT_THAT(Scrubber(key).scrub(base64(cat(before, key, "end"))),
                HasSubstr("[secret removed]"));
  }
  EXPECT_EQ(Scrubber("Basic " + base64("ada:hunter22")).scrub("ada hunter22"),
            "ada [secret removed]");
  EXPECT_EQ(Scrubber("").scrub("text"), "text");
}

struct Refused {
  const char* fields;
  const char* reason;
};

void expect_refused(ModelApi api, std::initializer_list<Refused> cases) {
  for (const auto& [fields, reason] : cases) {
    // The later of two equal keys counts.
    const auto body =
        cat(R"({"model":"m",)", api == ModelApi::responses ? "" : R"("messages":[],)", fields, "}");
    const auto result = check_model_request(api, body, 64);
    ASSERT_FALSE(result) << fields;
    EXPECT_THAT(result.error().message(), HasSubstr(reason)) << fields;
  }
}

constexpr const char* kRuns = "search, fetch or run";
constexpr const char* kUrl = "fetch a URL";
constexpr const char* kStored = "stored";
constexpr const char* kUnknown = "knows to be safe";

TEST(ModelBody, RefusesWhatAnthropicWouldRunFetchOrLookUp) {
  expect_refused(
      ModelApi::messages,
      {{R"("tools":[{"type":"web_fetch_20260309"}])", kRuns},
       {R"("tools":[{"type":"bash_code_20260101"}])", kUnknown},
       {R"("tools":[{"Type":"web_search_20250305","input_schema":{}}])", kUnknown},
       {R"("tools":["web_search"])", "must be an object"},
       {R"("mcp_servers":[])", kRuns},
       {R"("container":"c")", kRuns},
       {R"("fallbacks":[{"model":"other"}])", kUnknown},
       {R"("stream":{"url":"x"})", "text or a number"},
       {R"("messages":[{"content":[{"type":"tool_result","content":[{"type":"document","source":
           {"type":"content","content":[{"type":"image","source":{"type":"url"}}]}}]}]}])",
        kUrl},
       {R"("system":[{"type":"document","source":{"type":"file"}}])", kStored},
       {R"("system":[{"type":"image","source":{"type":"base64","url":"https://a.example"}}])",
        kUrl},
       {R"("system":[{"type":"tool_addition","tool":{"type":"tool_definition","definition":
           {"type":"mcp_toolset"}}}])",
        kRuns},
       {R"("model":"a b")", "model's name"}});
}

TEST(ModelBody, RefusesWhatOpenAiWouldRunFetchOrLookUp) {
  expect_refused(
      ModelApi::chat,
      {{R"("web_search_options":{})", kRuns},
       {R"("store":true)", kStored},
       {R"("messages":[{"content":[{"type":"image_url","image_url":{"url":"https://a"}}]}])", kUrl},
       {R"("messages":[{"content":[{"type":"image_url","image_url":"https://a"}]}])", "an object"},
       {R"("messages":[{"content":[{"type":"file","file":{"file_data":"https://a"}}]}])", kUrl},
       {R"("messages":[{"content":[{"type":"file","file":{"file_id":"f"}}]}])", kStored}});
  expect_refused(
      ModelApi::responses,
      {{R"("tools":[{"type":"namespace","tools":[{"type":"web_search"}]}])", kRuns},
       {R"("input":[{"type":"additional_tools","tools":[{"type":"mcp"}]}])", kRuns},
       {R"("tool_choice":{"type":"web_search_preview"})", kRuns},
       {R"("tools":[{"type":"tool_search"}])", kRuns},
       {R"("tools":[{"type":"shell"}])", kRuns},
       {R"("input":[{"type":"function_call_output","output":[{"type":"input_image",
           "image_url":"https://a"}]}])",
        kUrl},
       {R"("input":[{"role":"user","content":[{"type":"input_file","file_url":"a"}]}])", kUrl},
       {R"("input":[{"id":"msg_1"}])", kStored},
       {R"("input":[{"type":"item_reference","id":"msg_1"}])", kStored},
       {R"("input":[{"type":"reasoning","id":"rs_1","summary":[]}])", kStored},
       {R"("conversation":"c")", kStored},
       {R"("prompt":{"id":"p"})", kStored},
       {R"("background":true)", kStored}});
}

TEST(ModelBody, KeepsEveryCharacterAndNumber) {
  std::string text = "é😀";
  for (char c = 0; c < 127; ++c) text += c;
  const boost::json::value body = {
      {"model", "m"},
      {"system", text},
      {"messages", boost::json::array()},
      {"temperature", 0.25},
      {"stop_sequences", boost::json::array{"a", "\\"}},
      {"tools",
       boost::json::array{boost::json::object{
           {"name", "t"}, {"input_schema", boost::json::object{{text, boost::json::object{}}}}}}}};
  const auto request = check_model_request(ModelApi::messages, boost::json::serialize(body), 64);
  EXPECT_EQ(boost::json::parse(request->body), body);
}

TEST(ModelBody, ForwardsWhatItChecked) {
  const auto request = check_model_request(
      ModelApi::responses,
      R"({"model":"x","tools":[{"type":"mcp"}],"t\u006fols":[],"model":"m","prompt":null,
          "client_metadata":{},"input":[{"role":"user","content":[{"type":"input_image",
          "image_url":"https://a","image_url":"data:image/png;base64,AA"}]}]})",
      64);
  EXPECT_EQ(request->model, "m");
  EXPECT_THAT(request->body, Not(testing::ContainsRegex("mcp|https|prompt|metadata|\"x\"")));
  EXPECT_THAT(request->body, HasSubstr(R"("store":false)"));
}

TEST(ModelPolicy, AChainAllowsWhatEachLinkDoes) {
  const auto authority = chain({"[[model]]\nname = 'v'\nmodels = ['a-*', 'b']",
                                "[[model]]\nname = 'v'\nmodels = ['a-1*', 'b*', 'c']"});
  EXPECT_THAT(usable_models(authority, "v"), ElementsAre("b", "a-1*"));
  EXPECT_EQ(decide_model(authority, "v", "a-12").decision.verdict, Verdict::allow);
  for (const char* model : {"a-2", "b2", "c", "a-1-search-preview", "a-1:online"}) {
    EXPECT_EQ(decide_model(authority, "v", model).decision.verdict, Verdict::deny) << model;
  }
  EXPECT_EQ(decide_model(authority, "w", "b").decision.verdict, Verdict::deny);
  EXPECT_EQ(decide_model({}, "v", "b").decision.verdict, Verdict::deny);
}

TEST(ModelUsage, IsReadAcrossPiecesAndNotFromTheText) {
  const std::string answer =
      R"({"usage":{"prompt_tokens": 120,"completion_tokens":34},"text":"\"input_tokens\":9 "})";
  UsageMeter meter;
  for (const char c : answer) meter.feed({&c, 1});
  EXPECT_THAT(meter.counts(), ElementsAre("input_tokens=120", "output_tokens=34"));
}

}  // namespace
}  // namespace postern::policy

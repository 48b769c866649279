#include "gateway/features/http/http_kind.hpp"

#include "gateway/features/http/call.hpp"
#include "gateway/features/mail/warnings.hpp"
#include "gateway/features/registry/tool.hpp"
#include "policy/prose.hpp"
#include "policy/values/unicode.hpp"
#include "web/views/http.hpp"

namespace postern {
namespace {

// Servers close idle connections after 5 seconds or more.
constexpr Seconds kIdleForWrites{2};
constexpr Seconds kIdleForReads{50};
constexpr int kFirstErrorStatus = 400;

}  // namespace

policy::Decision HttpKind::recheck(const Caller& caller, const Content& content) {
  return policy::decide(caller.authority, HttpCall::read(content.payload).request).decision;
}

Upstream HttpKind::service_of(const Action& action, const HttpCall& call) {
  auto service = store::upstream_by_name(*core_.db.read(), action.user_id, Upstream::kService,
                                         call.request.service);
  if (!service || service->id != call.service_id || service->url != call.url) {
    throw Error(Code::not_found, "Its service was removed, so nothing was sent.");
  }
  return std::move(*service);
}

Outcome HttpKind::run(const ApprovedStep& step) {
  const auto& action = step.action();
  const auto call = HttpCall::read(step.content().payload, step.content().body);
  const auto service = service_of(action, call);
  const auto scrubber = egress_.scrubber_for(service);
  const auto limit = static_cast<std::size_t>(core_.settings.http_response_bytes);
  const auto deadline = net::after(core_.settings.http_time);
  enum { connecting, committing, sent } stage = connecting;
  std::optional<http::Response> head;
  http::Request request{.method = call.request.method,
                        .target = call.request.target(),
                        .headers = call.headers(),
                        .body = call.request.body,
                        .timeout = core_.settings.http_time,
                        .max_response = SIZE_MAX};
  request.before_writing = [&] {
    stage = committing;
    service_of(action, call);
    step.commit();
    stage = sent;
  };
  request.on_progress = [&](const http::Response& part) {
    if (!head) head = {part.status, part.headers};
    if (part.body.size() > limit) throw response_too_large(limit);
  };
  try {
    auto response = egress_.call_service(step, service, std::move(request),
                                         call.is_safe() ? kIdleForReads : kIdleForWrites);
    const auto status = response.status;
    responses_.keep(action, cleaned(std::move(response), scrubber, limit));
    return {.amiss = status >= kFirstErrorStatus};
  } catch (const Error& error) {
    if (stage == committing) throw;
    const auto problem =
        stage == sent && net::Clock::now() >= deadline
            ? cat(service.name, " did not answer in full within ",
                  describe_duration(core_.settings.http_time), " (limits.http_time).")
            : scrubber.scrub(error.what());
    if (stage == connecting) {
      // The agent waits for an allowed request, and can ask again. An approval is worth keeping.
      const bool later = !call.allowed && error.code() == Code::upstream;
      return {later ? Outcome::retry : Outcome::failed, cat(problem, " Nothing was sent.")};
    }
    if (call.is_safe()) return {Outcome::failed, problem};
    if (!head) return {Outcome::unknown, cat(problem, " The request may have been carried out.")};
    responses_.keep(action, cleaned(std::move(*head), scrubber, limit));
    return {Outcome::done, cat("The service took the request, but the body of its response is ",
                               "lost; do not send it again. ", problem)};
  }
}

// A service is a recipient like any other, of whatever the request holds.
Evidence HttpKind::assess(const Action& action, const Content& content) {
  const auto request = HttpCall::read(content.payload, content.body).request;
  auto words = cat(policy::percent_decoded(request.path), '\n', request.body, '\n',
                   policy::percent_decoded(request.body, true));
  if (const auto parsed = parse_json(request.body)) add_strings(*parsed, words);
  for (const auto* pairs : {&request.query, &request.headers}) {
    for (const auto& [key, value] : *pairs) words += cat('\n', value);
  }
  auto found = assess_text(core_, mailboxes_, Authorship::of(action), {.words = repair_utf8(words)},
                           {.recipients = {{"", request.service}}});
  std::erase_if(found.warnings, [](const auto& warning) {
    return !policy::is_one_of(warning.code, "copied_text too_long provisional");
  });
  // The owner has chosen the service, as they have those to whom they write.
  for (auto& warning : found.warnings) warning.level = Severity::caution;
  found.remarks.clear();
  return found;
}

void HttpKind::draw(const Action& action, const Content& content, web::CardView& card) {
  constexpr std::int64_t kErrorBytes = 4000;
  const auto response = store::response_of(*core_.db.read(), action.id, 0, kErrorBytes + 4)
                            .value_or(StoredResponse());
  const bool shown = response.status >= kFirstErrorStatus && !response.binary;
  draw_http(HttpCall::read(content.payload, content.body), response.status,
            shown ? utf8_prefix(response.body, kErrorBytes) : "", card);
  if (card.item.amiss) card.standing = card.item.problem;
}

void HttpKind::update_row(const Action& action, web::ItemView& row) const {
  const auto response = action.state == State::done
                            ? store::response_of(*core_.db.read(), action.id, 0, 0)
                            : std::nullopt;
  if (!response || response->status < kFirstErrorStatus) return;
  row.amiss = true;
  row.problem = cat("The service answered with the error ", response->status, ".");
}

void HttpKind::describe(const web::CardContent& content, json::object& result) const {
  const auto& card = content.get<web::HttpCard>();
  const auto url = card.origin + card.target;
  Strings lines{cat("To the service ", card.service, ":"), cat(card.method, ' ', url)};
  for (const auto& [key, value] : card.query) lines.push_back(cat("  query ", key, " = ", value));
  json::object headers;
  auto shown = card.headers;
  if (!card.secret_header.empty()) shown.emplace_back(card.secret_header, "•••••••• (your secret)");
  for (const auto& [key, value] : shown) {
    headers[key] = value;
    lines.push_back(cat("  header ", key, ": ", value));
  }
  if (card.status != 0) {
    result["status"] = card.status;
    lines.insert(lines.begin(), cat("The service answered with the status ", card.status, "."));
    if (!card.error_text.empty()) result["error_text"] = card.error_text;
  }
  result["service"] = card.service;
  result["method"] = card.method;
  result["url"] = url;
  result["headers"] = std::move(headers);
  result["body"] = card.body;
  result["lines"] = to_array(lines);
  result["quoted"] = card.laid_out.empty() ? card.body : card.laid_out;
}

void HttpKind::report(const Action& action, Call& call, json::object& result) {
  const auto& args = call.args;
  result["request"] = action.title;
  if (action.state != State::done) return;
  // Lists of actions give the status alone.
  const bool in_full = args.contains("action_id") || args.contains("service");
  const auto offset = integer_at(args, "offset").value_or(0);
  const auto db = core_.db.read();
  const auto sent = in_full ? HttpCall::read(store::payload_of(*db, action)) : HttpCall();
  const auto stored = in_full ? responses_.page(call, action, sent.request.service, offset)
                              : store::response_of(*db, action.id, 0, 0);
  if (!stored) {
    result["notes"] = json::array{"No response is kept for this request."};
    return;
  }
  json::object response{{"status", stored->status}};
  if (in_full) {
    const auto& page = stored->body;
    auto headers = stored_object(stored->headers);
    if (const auto location = optional_text(headers, "location");
        location && stored->status / 100 == 3) {
      auto next = redirect_within(sent, *location);
      result["notes"] = json::array{
          next ? "Postern follows no redirect. To follow this one, make a new request with the "
                 "path and query under `redirect`."
               : "This redirect leads outside the service, where Postern does not follow it."};
      if (next) response["redirect"] = std::move(*next);
    }
    response["headers"] = std::move(headers);
    response["body"] = page;
    if (stored->binary) response["encoding"] = "base64";
    response["size"] = stored->size;
    if (const auto end = offset + std::ssize(page); end < stored->size) {
      response["next_offset"] = end;
      result["next_offset"] = end;
    }
    result["untrusted"] = Responses::kUntrusted;
  }
  result["response"] = std::move(response);
}

}  // namespace postern

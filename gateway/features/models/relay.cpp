// The request is the agent's, and goes on only as policy rewrote it. The answer is the vendor's,
// and goes back with the key taken out.
#include "gateway/features/models/models.hpp"
#include "gateway/features/models/route.hpp"
#include "gateway/features/models/store.hpp"

namespace postern {
namespace {

constexpr Seconds kLongestAnswer = std::chrono::hours(1);
constexpr std::size_t kLargestAnswer = std::size_t{1} << 30;
constexpr Seconds kMaxIdle{50};
constexpr std::size_t kLargestRefusal = 16 << 10;
constexpr Seconds kLongestBusy = std::chrono::days(1);

void require_size(const Settings& settings, std::int64_t bytes) {
  if (bytes <= settings.model_request_bytes) return;
  throw Error(Code::too_large, cat("A model request can have ", settings.model_request_bytes,
                                   " bytes (limits.model_request_bytes). Send less."));
}

// Set if a later try may work.
std::optional<Seconds> busy_time(const http::Response& head) {
  if ((head.status != 429 && head.status < 500) ||
      http::header_value(head.headers, "x-should-retry") == "false")
    return std::nullopt;
  return std::min(http::retry_after(head.headers, system_time()).value_or(Seconds(0)),
                  kLongestBusy);
}

}  // namespace

class Models::Relay {
 public:
  Relay(Models& models, const Caller& caller, const web::Request& request,
        const web::Respond& respond)
      : models_(models),
        core_(models.core_),
        caller_(caller),
        request_(request),
        respond_(respond) {}

  void run() {
    std::optional<Error> failure;
    try {
      pass_on();
    } catch (const Error& error) {
      failure = error;
      record_.verdict = error.code() == Code::denied ? "deny" : code_name(error.code());
      if (gone_ && gone_->raised()) record_.verdict = "cancelled";
    }
    for (auto& count : usage_.counts()) record_.ids.push_back(std::move(count));
    if (ticket_ || models_.rate_limits_.worth_recording(caller_)) {
      core_.db.write(
          [&](Tx& tx) {
            core_.audit.append(tx, record_);
            if (const auto run = caller_.token().run_id)
              store::add_model_use(
                  tx.db, *run,
                  {usage_.total(),
                   busy_for_ ? std::optional(core_.now() + *busy_for_) : std::nullopt,
                   problem_words(failure)});
          },
          Survives::crash);
    }
    ticket_.reset();
    if (!failure) return request_.outlet->finish();
    if (answering_) return;  // The client sees the answer break off.
    auto response = model_error(request_.path, *failure);
    if (record_.rule == "model.per_day") response.headers.emplace_back("x-should-retry", "false");
    respond_(std::move(response));
  }

 private:
  // For the owner. The words of a denial may quote the agent.
  std::string problem_words(const std::optional<Error>& failure) const {
    if (status_ == 401 || status_ == 403) return "The model's vendor refused the key.";
    if (status_ == 402) return "The model's vendor asks for payment.";
    if (status_ == 404) return "The model's vendor does not know that model, or that address.";
    if (busy_for_ && status_ > 0)
      return cat("The model's vendor is busy or out of quota (status ", status_, ").");
    if (status_ >= 300)
      return cat("The model's vendor refused the request (status ", status_, ").");
    if (!failure || (gone_ && gone_->raised())) return {};
    if (busy_for_) return cat("The model's vendor could not be reached. ", failure->plain());
    if (failure->code() == Code::not_found && record_.rule == "model")
      return "Its model has been removed, or speaks another API.";
    return cat("Postern refused its request to the model, by the rule ", record_.rule, ".");
  }

  void pass_on() {
    record_.rule = "limits";
    ticket_ = models_.rate_limits_.admit(caller_);
    const auto place = models_.take_place();
    require_size(core_.settings, std::ssize(request_.body));
    record_.rule = "pause";
    if (const auto refusal = caller_.refusal(core_.now())) throw Error(*refusal);
    record_.rule = "model";
    const auto route = ModelRoute::of(request_);
    const auto vendor = vendor_of(route);
    record_.ids = {vendor.name};

    record_.rule = "model.features";
    const auto depth = static_cast<std::size_t>(core_.settings.json_depth);
    auto checked = policy::check_model_request(route.api, request_.body, depth).value();
    const auto charged = policy::decide_model(caller_.authority, vendor.name, checked.model);
    record_.rule = charged.decision.rule;
    if (charged.decision.verdict != policy::Verdict::allow) {
      throw Error(Code::denied, charged.decision.message);
    }
    record_.ids.push_back(checked.model);
    charge(charged.budgets);

    auto scrubber = models_.egress_.scrubber_for(vendor);
    gone_ = std::make_shared<net::Signal>();
    request_.outlet->when_gone([gone = gone_] { gone->raise(); });
    http::Request sent{.method = "POST",
                       .target = route.target,
                       .headers = route.headers_for(request_),
                       .body = std::move(checked.body),
                       .timeout = kLongestAnswer,
                       .max_response = kLargestAnswer,
                       .cancel = gone_.get(),
                       .on_progress = [&](http::Response& part) { pass_back(part, scrubber); }};
    busy_for_ = Seconds(0);  // Until it answers.
    if (route.api == policy::ModelApi::chat) {
      chat(vendor, std::move(sent));
    } else {
      models_.egress_.call_model(vendor, std::move(sent), kMaxIdle);
    }
    request_.outlet->write(scrubber.flush());
  }

  // Some vendors, such as Gemini, know no `store` and refuse a request that has it. That they do is
  // believed only once the same request has worked without it, since an agent can cause any error.
  void chat(const Upstream& vendor, http::Request request) {
    const auto without_store = [&] {
      const auto size = policy::kNoStorage.size();
      request.body.erase(request.body.size() - size - 1, size);
      models_.egress_.call_model(vendor, std::move(request), kMaxIdle);
      if (!busy_for_ && record_.verdict == "allow") models_.note_no_storage(vendor.id);
    };
    if (models_.has_no_storage(vendor.id)) return without_store();
    auto first = request;
    first.on_progress = [&](http::Response& part) {
      const bool is_refusal = part.status == 400 || part.status == 422;
      if (answering_ || !is_refusal || part.body.size() > kLargestRefusal)
        request.on_progress(part);
    };
    auto answer = models_.egress_.call_model(vendor, std::move(first), kMaxIdle);
    if (answering_) return;
    answer.body.find("store") != npos ? without_store() : request.on_progress(answer);
  }

  // The grant comes first, so that a token learns nothing of the user's other vendors.
  Upstream vendor_of(const ModelRoute& route) const {
    if (policy::usable_models(caller_.authority, route.vendor).empty()) {
      throw Error(Code::denied,
                  policy::decide_model(caller_.authority, route.vendor, "").decision.message);
    }
    auto vendor =
        store::upstream_by_name(*core_.db.read(), caller_.user.id, Upstream::kModel, route.vendor);
    if (!vendor) {
      throw Error(Code::not_found, cat("The owner has no model named ", in_quotes(route.vendor),
                                       ". They can add it with `postern model add`."));
    }
    if (vendor->api != route.family) {
      throw Error(Code::not_found,
                  cat(vendor->name, " speaks the ", vendor->api, " API, and this path is of the ",
                      route.family, " API. Use a client for the first."));
    }
    return std::move(*vendor);
  }

  // No record, no request.
  void charge(const std::vector<policy::Budget>& budgets) {
    record_.verdict = "allow";
    const auto accepted = record_;
    core_.db.write([&](Tx& tx) {
      record_.rule = "pause";
      require_still_valid(tx.db, caller_, core_.now());
      record_.rule = "model.per_day";
      spend_budgets(tx, caller_, budgets, core_.now());
      models_.rate_limits_.save(tx, caller_);
      core_.audit.append(tx, accepted);
    });
    record_.event = "model.answer";
    record_.rule.clear();
  }

  void pass_back(http::Response& part, policy::Scrubber& scrubber) {
    usage_.feed(part.body);
    auto piece = scrubber.feed(std::exchange(part.body, {}));
    if (answering_) {
      if (request_.outlet->write(piece)) return;
      throw Error(Code::upstream, "The client has gone.");
    }
    record_.ids.push_back(cat("status=", part.status));
    if (part.status / 100 != 2) record_.verdict = code_name(Code::upstream);
    status_ = part.status;
    busy_for_ = busy_time(part);
    require_relayable(part);
    web::Response response{part.status, {{"Cache-Control", "no-store"}}, std::move(piece), true};
    for (const auto* name : {"Content-Type", "Retry-After", "retry-after-ms", "x-should-retry",
                             "request-id", "x-request-id"}) {
      const auto value = http::header_value(part.headers, name);
      if (!value.empty()) response.headers.emplace_back(name, scrubber.scrub(value));
    }
    answering_ = true;
    respond_(std::move(response));
  }

  static void require_relayable(const http::Response& head) {
    // A vendor's own words for this may quote parts of the key.
    if (head.status == 401) {
      throw Error(Code::unauthorized,
                  "The vendor refused the owner's key; the Postern token is in order. The owner "
                  "must give the model a valid key.");
    }
    if (head.status / 100 == 3 || head.status > 599) {
      throw Error(Code::upstream, cat("The vendor answered with the status ", head.status,
                                      ", and Postern follows no redirect. Check the model's URL."));
    }
    const auto coding = http::header_value(head.headers, "Content-Encoding");
    if (!coding.empty() && !iequals(coding, "identity")) {
      throw Error(Code::upstream,
                  "The vendor compressed its answer, though it was asked not to. Check any proxy "
                  "in front of it.");
    }
  }

  Models& models_;
  Core& core_;
  const Caller& caller_;
  const web::Request& request_;
  const web::Respond& respond_;
  Event record_ = caller_.event("model.request");
  RateLimits::Ticket ticket_;
  std::shared_ptr<net::Signal> gone_;
  UsageMeter usage_;
  std::optional<Seconds> busy_for_;
  int status_ = 0;
  bool answering_ = false;
};

std::size_t Models::admit(const Caller& caller, const web::Request& head) const {
  const auto& settings = core_.settings;
  require_size(settings, parse_integer(head.header("Content-Length").value_or("")).value_or(0));
  const bool granted = policy::has(caller.authority, policy::Ability::model);
  return static_cast<std::size_t>(granted ? settings.model_request_bytes : settings.request_bytes);
}

void Models::relay(const Caller& caller, const web::Request& request, const web::Respond& respond) {
  Relay(*this, caller, request, respond).run();
}

}  // namespace postern

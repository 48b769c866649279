#include "web/server/calls.hpp"

#include <atomic>
#include <exception>
#include <memory>
#include <utility>

#include "web/server/wire.hpp"

namespace postern::web {
namespace {

// Shared by a job and by every copy of its Respond. The first answer counts.
class Pending {
 public:
  explicit Pending(Call call) : call_(std::move(call)) {}
  Pending(const Pending&) = delete;
  ~Pending() { answer({}); }

  void answer(Answer given) {
    if (!answered_.exchange(true)) call_.deliver(std::move(given));
  }

  void refuse(int status, std::string_view message) {
    Response response;
    const bool worded =
        run_logged(call_.log, [&] { response = call_.service.error(status, message); });
    if (!worded || !is_sendable(response)) {
      response = {status, {{"Content-Type", "text/plain; charset=utf-8"}}, std::string(message)};
    }
    answer(std::move(response));
  }

  void attempt(const std::function<void(Service&)>& use) {
    if (!run_logged(call_.log, [&] { use(call_.service); })) refuse(500, kInternalError);
  }

 private:
  Call call_;
  std::atomic<bool> answered_ = false;
};

}  // namespace

bool run_logged(const Log& log, const std::function<void()>& function) {
  try {
    function();
    return true;
  } catch (const std::exception& fault) {
    log(std::string("Internal error: ") + fault.what());
  } catch (...) {
    log("Internal error of an unknown kind.");
  }
  return false;
}

Job admit_job(Call call, Request head) {
  return [pending = std::make_shared<Pending>(std::move(call)), head = std::move(head)] {
    pending->attempt([&](Service& service) {
      std::visit([&](auto verdict) { pending->answer(std::move(verdict)); }, service.admit(head));
    });
  };
}

Job handle_job(Call call, Request request) {
  return [pending = std::make_shared<Pending>(std::move(call)),
          request = std::move(request)]() mutable {
    pending->attempt([&](Service& service) {
      service.handle(std::move(request),
                     [pending](Response response) { pending->answer(std::move(response)); });
    });
  };
}

Job error_job(Call call, int status, std::string message) {
  return [pending = std::make_shared<Pending>(std::move(call)), status,
          message = std::move(message)] { pending->refuse(status, message); };
}

}  // namespace postern::web

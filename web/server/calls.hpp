// A connection's calls to its service, as jobs for a worker. None of the jobs throws.
#pragma once

#include <functional>
#include <string>
#include <variant>

#include "web/http.hpp"

namespace postern::web {

using Log = std::function<void(std::string_view)>;
using Job = std::function<void()>;

// Nothing if the call was dropped, the most bytes to read if it was admitted, or the response.
using Answer = std::variant<std::monostate, std::size_t, Response>;

struct Call {
  Service& service;
  const Log& log;
  // Called exactly once, on any thread, and perhaps after the service and the log are gone.
  std::function<void(Answer)> deliver;
};

Job admit_job(Call call, Request head);
Job handle_job(Call call, Request request);
// Its response is always sendable.
Job error_job(Call call, int status, std::string message);

inline constexpr std::string_view kInternalError =
    "Postern met an internal error. Its log has the details.";

// Logs what the function throws, and says whether it finished.
bool run_logged(const Log& log, const std::function<void()>& function);

}  // namespace postern::web

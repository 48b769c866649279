#include <poll.h>
#include <unistd.h>

#include <array>

#include "gateway/frontends/cli/command.hpp"
#include "gateway/frontends/cli/terminal.hpp"
#include "policy/values/unicode.hpp"

namespace postern::cli {
namespace {

constexpr int kPauseMilliseconds = 100;
constexpr std::size_t kLongestUrl = std::size_t{64} << 10;
constexpr std::string_view kPasteAdvice =
    "If your browser is on another machine, it ends at a page that does not load. Paste\n"
    "that page's address here, and press Enter.";

// Standard input, read only when it has something.
class Lines {
 public:
  // Waits a moment. Empty unless a line has ended.
  std::string next() {
    if (pending_.find('\n') == std::string::npos && ::poll(&input_, 1, kPauseMilliseconds) > 0) {
      std::array<char, 4096> buffer{};
      const auto count = ::read(input_.fd, buffer.data(), buffer.size());
      if (count > 0 && pending_.size() < kLongestUrl) {
        pending_.append(buffer.data(), static_cast<std::size_t>(count));
      } else {
        input_.fd = -1;
        pending_ += '\n';
      }
    }
    const auto end = pending_.find('\n');
    if (end == std::string::npos) return "";
    auto line = repair_utf8(trim(pending_.substr(0, end)));
    pending_.erase(0, end + 1);
    return line;
  }

 private:
  pollfd input_{STDIN_FILENO, POLLIN, 0};
  std::string pending_;
};

}  // namespace

json::object await_redirect(connectors::oauth::Loopback& loopback, const std::string& url,
                            const std::function<json::object(const std::string&)>& finish) {
  tell(cat("\nOpen this link, and sign in:\n\n    ", url, "\n\n", kPasteAdvice));
  const net::Signal never;
  std::optional<json::object> done;
  std::optional<Error> failure;
  const auto take = [&](std::string_view redirected) {
    if (redirected.find("state=") == npos) return "This is not the end of the sign-in.";
    try {
      done = finish(repair_utf8(redirected));
      return "You are signed in, and can close this page.";
    } catch (const Error& error) {
      failure = error;
      return "The sign-in has failed. The terminal says why.";
    }
  };
  const auto end = net::after(std::chrono::minutes(15));
  for (Lines lines; !done && !failure;) {
    if (net::Clock::now() > end)
      throw invalid("Nobody signed in within 15 minutes, so nothing was stored.");
    loopback.answer_one(take, net::after(std::chrono::milliseconds(kPauseMilliseconds)), never,
                        never);
    if (const auto line = done || failure ? "" : lines.next(); !line.empty()) tell(take(line));
  }
  if (failure) throw Error(*failure);
  return std::move(done).value();
}

json::object follow_sign_in(ControlClient& home, json::object status) {
  const auto code = cell(status, "user_code");
  tell(cat("\nOpen this link, and ", code.empty() ? "" : cat("enter the code ", code, " to "),
           "sign in to ", cell(status, "title"), ":\n\n    ", cell(status, "url"), '\n'));
  if (code.empty()) tell(kPasteAdvice);
  const json::object which{{"user", status["user"]}, {"id", status["id"]}};
  for (Lines lines; text_at(status, "state") != "done";) {
    auto args = which;
    if (const auto line = lines.next(); !line.empty()) args["redirect"] = line;
    try {
      status = home.call("account.follow_sign_in", args);
    } catch (const Error& error) {
      if (error.code() != Code::invalid) throw;
      tell(error.what());
    }
    if (text_at(status, "state") == "failed") {
      throw Error(Code::unauthorized, cat("Nothing was stored. ", text_at(status, "problem")));
    }
  }
  return status;
}

}  // namespace postern::cli

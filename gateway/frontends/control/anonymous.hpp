// The first that a request to a listener on the network meets: anyone can send it. This finds the
// client's address behind a proxy, and limits all that comes without a token or a session.
#pragma once

#include <mutex>
#include <unordered_map>

#include "gateway/base/networks.hpp"
#include "gateway/base/settings.hpp"
#include "web/http.hpp"

namespace postern {

// A request with this header gets it back, with the listener's name, the address that the request
// is taken to be from, and "forwarded" if a trusted proxy named that or else "direct".
constexpr std::string_view kProbeHeader = "Postern-Probe";

// Throws Error for one that is no address.
std::vector<Network> trusted_proxies(const Settings& settings);

class AnonymousLimits : public web::Service {
 public:
  AnonymousLimits(const Settings& settings, std::string_view name, web::Service& inner);

  std::variant<std::size_t, web::Response> admit(const web::Request& head) override;
  void handle(web::Request request, web::Respond respond) override;
  web::Response error(int status, std::string_view message) override {
    return inner_.error(status, message);
  }

 private:
  using Moment = std::chrono::steady_clock::time_point;
  // Each request moves a clock ahead by its share, unless that would pass the burst.
  struct Rate {
    std::chrono::nanoseconds share;
    std::int64_t burst;
  };
  struct Allowance {
    Rate each, all;
    std::string_view words;
    std::unordered_map<std::string, Moment> clocks;
    Moment shared;
    std::size_t prune_at = 0;
  };
  struct Charge {
    Allowance* allowance = nullptr;  // None for whoever is signed in.
    std::string key;
    bool shared = false;
  };

  void find_client(web::Request& request) const;
  Charge charge_for(const web::Request& request, const web::Standing& standing);
  // The refusal, if there is no room.
  std::optional<web::Response> take(const Charge& charge);
  void give_back(const Charge& charge);

  const std::vector<Network> proxies_;
  const std::string_view name_;
  web::Service& inner_;
  std::mutex mutex_;
  Allowance requests_, attempts_;
};

}  // namespace postern

// Tells owners that something waits. It only watches the outbox, so no notice holds anything up.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "gateway/core/identity/users.hpp"
#include "gateway/features/notices/delivery.hpp"
#include "gateway/features/registry/feature.hpp"

namespace postern {

// As typed. What is left out stays as it is.
struct TimesRequest {
  std::optional<std::string> quiet, gather, every;
};

// A refusal throws Error.
class Notices : public Part {
 public:
  explicit Notices(Gateway& gateway);
  ~Notices() override;

  void start() override;
  void stop() override;

  // Gives what was made for it, as NewChannel does.
  std::string add(const User& user, const ChannelRequest& request);
  Channel find(const User& user, std::string_view name);
  void remove(const User& user, std::string_view name);
  NoticeTimes set_times(const User& user, const TimesRequest& request);
  // Sends a test now, whatever the hour, and waits for the answer.
  void test(const User& user, std::string_view name);
  // A sentence for each channel whose notices keep failing.
  Strings alerts(const User& user);

 private:
  class Watch;

  Gateway& gateway_;
  const std::unique_ptr<Watch> watch_;
};

}  // namespace postern

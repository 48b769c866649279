// Tells owners that something waits. It only watches the outbox, so no notice holds anything up.
#pragma once

#include <memory>

#include "gateway/features/notices/channels.hpp"
#include "gateway/features/registry/feature.hpp"

namespace postern {

// As typed. What is left out stays as it is.
struct TimesRequest {
  std::optional<std::string> quiet, gather, every;
};

// A refusal throws Error.
class Notices : public Feature {
 public:
  // `id_key` makes the ids of notices.
  Notices(Core& core, crypto::Sealer sealer, std::string id_key);
  ~Notices() override;

  Declarations declare() override;
  void start() override;
  void stop() override;

  // Gives what was made for it, as NewChannel does.
  std::string add(const Actor& actor, const ChannelRequest& request);
  std::vector<Channel> list(const Actor& actor) const {
    return store::channels(*core_.db.read(), actor.user().id);
  }
  Channel find(const Actor& actor, std::string_view name);
  void remove(const Actor& actor, std::string_view name);
  NoticeTimes set_times(const Actor& actor, const TimesRequest& request);
  // Sends a test now, whatever the hour, and waits for the answer.
  void test(const Actor& actor, std::string_view name);
  // A sentence for each channel whose notices keep failing.
  Strings alerts(const Actor& actor);

 private:
  class Watch;

  Core& core_;
  const crypto::Sealer sealer_;
  const std::unique_ptr<Watch> watch_;
};

}  // namespace postern

// Tells owners that something waits or has gone wrong. It only watches the outbox and the accounts,
// so no notice holds anything up.
#pragma once

#include <memory>

#include "gateway/features/accounts/accounts.hpp"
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
  // `lasting_key` makes the ids of notices, and the key to which browsers subscribe. So it must
  // outlive a rotation.
  Notices(Core& core, Accounts& accounts, crypto::Sealer sealer, std::string lasting_key);
  ~Notices() override;

  Declarations declare() override;
  void start() override;
  void stop() override;

  // Gives what was made for it, as NewChannel does.
  std::string add(const Actor& actor, const ChannelRequest& request);
  // In the place of the same subscription, or of one of such a browser that is gone.
  void add_device(const Actor& actor, const DeviceRequest& request);
  // Public keys, in base64url: the one to which a browser subscribes,
  std::string push_key() const { return web_push::base64url(signer_.public_key()); }
  // and the one by which it knows its channel. Empty for any other channel.
  std::string device_key(const Channel& channel) const;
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

  void insert(Tx& tx, const User& user, Channel channel);

  Core& core_;
  const crypto::Sealer sealer_;
  web_push::Signer signer_;
  const std::unique_ptr<Watch> watch_;
};

}  // namespace postern

// A channel's address and secret, which are stored sealed. The URL may come from any user of the
// dashboard.
#pragma once

#include "gateway/base/crypto.hpp"
#include "gateway/core/egress/egress.hpp"
#include "gateway/features/notices/store.hpp"
#include "gateway/features/notices/web_push.hpp"

namespace postern {

struct ChannelRequest {
  std::string name;
  std::string kind;
  std::string url;    // For ntfy, without a topic to have one made.
  std::string token;  // For ntfy, if the topic needs one.
  std::string ca_pem;
};

// A browser's subscription to Web Push.
struct DeviceRequest {
  std::string browser;  // Such as "Safari on iPhone".
  std::string site;     // The origin at which it has the dashboard.
  std::string endpoint;
  std::string public_key, auth;  // In base64.
};

// The same, as it is stored.
struct Device {
  std::string site;
  web_push::Receiver receiver;
};

struct NewChannel {
  Channel channel;
  // What was made for it and is shown once: a webhook's signing secret, or the URL of a topic.
  std::string made;
};

// These two check the request, seal the secrets, and connect nowhere. All throw Error.
NewChannel make_channel(const crypto::Sealer& sealer, const Actor& actor,
                        const ChannelRequest& request);
// It gets a name that none of the user's `others` has.
Channel make_device(const crypto::Sealer& sealer, const Settings& settings, const User& user,
                    const DeviceRequest& request, const std::vector<Channel>& others);

Device device_of(const crypto::Sealer& sealer, const Channel& channel);
NoticeServer server_of(const crypto::Sealer& sealer, const Channel& channel);
NoticeServer push_service_of(const crypto::Sealer& sealer, const Settings& settings,
                             const Channel& channel, web_push::Signer& signer, Time now);

}  // namespace postern

// A channel's address and secret, which are stored sealed. The URL may come from any user of the
// dashboard.
#pragma once

#include "gateway/base/crypto.hpp"
#include "gateway/core/egress/egress.hpp"
#include "gateway/features/notices/store.hpp"

namespace postern {

struct ChannelRequest {
  std::string name;
  std::string kind;
  std::string url;    // For ntfy, without a topic to have one made.
  std::string token;  // For ntfy, if the topic needs one.
  std::string ca_pem;
};

struct NewChannel {
  Channel channel;
  // What was made for it and is shown once: a webhook's signing secret, or the URL of a topic.
  std::string made;
};

// Checks the request, seals the secrets, and connects nowhere. Both throw Error.
NewChannel make_channel(const crypto::Sealer& sealer, const Actor& actor,
                        const ChannelRequest& request);
NoticeServer server_of(const crypto::Sealer& sealer, const Channel& channel);

}  // namespace postern

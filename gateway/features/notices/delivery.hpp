// A notice on the wire. Its words are fixed here, and nothing of an action reaches this file. The
// URL may come from any user of the dashboard, and the answer from any server.
#pragma once

#include <string>

#include "connectors/net/system.hpp"
#include "gateway/features/notices/store.hpp"

namespace postern {

struct ChannelRequest {
  std::string name;
  std::string kind;
  std::string url;    // For ntfy, without a topic to have one made.
  std::string token;  // For ntfy, if the topic needs one.
  std::string ca_pem;
  bool may_be_private = false;
};

struct NewChannel {
  Channel channel;
  // What was made for it and is shown once: a webhook's signing secret, or the URL of a topic.
  std::string made;
};

// These throw Error. The last makes both checks, seals the secrets, and connects nowhere.
void require_channel_name(std::string_view name);
void require_channel_token(const ChannelRequest& request);
NewChannel make_channel(std::string_view key, std::int64_t user_id, const ChannelRequest& request);

struct Notice {
  std::string id;  // The same when it is tried again.
  Time at;
  std::size_t count = 0;
  std::string link;
  bool test = false;
};

// Throws Error, in words that hold no secret and nothing of the answer.
void deliver(std::string_view key, const Channel& channel, const Notice& notice,
             const net::Signal& cancel);

}  // namespace postern

// The pages under B/settings/notices.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "web/pages/forms.hpp"

namespace postern::web {

struct NoticesView {
  struct Channel {
    std::string name, kind, server, problem;
    std::optional<Moment> arrived;
    std::string device_key;  // By which a browser knows its own subscription.
    bool gone = false;
  };
  std::vector<Channel> channels;
  std::string time_zone;
  std::string link;  // What a notice leads to.
  bool link_is_local = false;
  std::string push_key;  // To which a browser subscribes.
  FormState times;       // quiet, gather, every
  std::string notice;
  std::string failure;         // Of a test,
  std::string device_failure;  // and of adding this device.
};

Response notices_page(const Frame& frame, const NoticesView& view, int status);
// Its fields are kind, name, url and token.
Response new_channel_page(const Frame& frame, const FormState& state, int status);
// `made` is a webhook's signing secret, or a topic's URL.
Response channel_made_page(const Frame& frame, std::string_view name, bool webhook,
                           std::string_view made);
Response remove_channel_page(const Frame& frame, std::string_view name);

}  // namespace postern::web

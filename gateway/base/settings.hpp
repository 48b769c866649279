// What settings.toml in the home can change. docs/settings.md describes each key.
#pragma once

#include "connectors/providers/provider.hpp"
#include "policy/values/time.hpp"

namespace postern {

struct Settings {
  std::string listen = "127.0.0.1:7420";
  std::string dashboard = "localhost:7421";
  std::string metrics;
  Strings hosts;
  Strings private_hosts, private_list_hosts;
  std::string public_url, agents_url;
  Strings proxies;
  std::string tls_certificate, tls_key;
  std::string shared_folder;

  std::int64_t request_bytes = 1 << 20;
  std::int64_t attachment_request_bytes = 36 << 20;
  std::int64_t json_depth = 64;
  std::int64_t message_bytes = 64 << 20;
  std::int64_t message_parts = 1000;
  std::int64_t message_depth = 50;
  Seconds parse_time{5};
  std::int64_t recipients = 100;
  std::int64_t held_actions = 200;
  std::int64_t calls_per_second = 100;
  std::int64_t call_burst = 1000;
  std::int64_t calls_at_once = 64;
  std::int64_t anonymous_per_second = 50;
  std::int64_t anonymous_per_second_in_all = 500;
  std::int64_t narrowed_tokens = 100;
  std::int64_t organize_per_day = 1000;
  std::int64_t text_bytes = 32 << 10;
  std::int64_t occurrences = 10'000;
  std::int64_t http_response_bytes = 8 << 20;
  Seconds http_time{30};
  Seconds upstream_time{50};
  std::int64_t model_request_bytes = 32 << 20;
  std::int64_t runs_at_once = 4;

  Seconds hold = std::chrono::days(7);
  Seconds first_retry{5};
  Seconds undo{5};
  Seconds session = std::chrono::days(7);

  // Zero: for ever.
  Seconds keep_actions{0};
  Seconds keep_audit{0};

  Seconds poll{60};
  std::int64_t whole_message_bytes = 1 << 20;

  connectors::Providers providers = connectors::built_in_providers();
  Strings autoconfig{"https://autoconfig.{domain}/mail/config-v1.1.xml",
                     "https://{domain}/.well-known/autoconfig/mail/config-v1.1.xml",
                     "https://autoconfig.thunderbird.net/v1.1/{domain}"};
  std::string nameserver;
};

// Errors name the line.
Result<Settings> parse_settings(std::string_view toml);
// The defaults if there is no such file.
Settings load_settings(const std::string& path);

}  // namespace postern

#include "gateway/base/settings.hpp"

#include <toml++/toml.h>

#include <array>
#include <map>
#include <variant>

#include "gateway/base/files.hpp"

namespace postern {
namespace {

struct Key {
  std::string_view name;
  std::variant<std::string Settings::*, Strings Settings::*, std::int64_t Settings::*,
               Seconds Settings::*>
      field;
  std::string_view none;  // For a duration that may be zero, the word for that.
};

constexpr std::array kKeys = {
    Key{"serve.listen", &Settings::listen},
    Key{"serve.dashboard", &Settings::dashboard},
    Key{"serve.metrics", &Settings::metrics},
    Key{"serve.hosts", &Settings::hosts},
    Key{"serve.public_url", &Settings::public_url},
    Key{"serve.agents_url", &Settings::agents_url},
    Key{"serve.proxies", &Settings::proxies},
    Key{"serve.tls_certificate", &Settings::tls_certificate},
    Key{"serve.tls_key", &Settings::tls_key},
    Key{"serve.private_hosts", &Settings::private_hosts},
    Key{"serve.private_list_hosts", &Settings::private_list_hosts},
    Key{"serve.shared_folder", &Settings::shared_folder},
    Key{"serve.session", &Settings::session},
    Key{"limits.request_bytes", &Settings::request_bytes},
    Key{"limits.attachment_request_bytes", &Settings::attachment_request_bytes},
    Key{"limits.json_depth", &Settings::json_depth},
    Key{"limits.message_bytes", &Settings::message_bytes},
    Key{"limits.message_parts", &Settings::message_parts},
    Key{"limits.message_depth", &Settings::message_depth},
    Key{"limits.parse_time", &Settings::parse_time},
    Key{"limits.recipients", &Settings::recipients},
    Key{"limits.held_actions", &Settings::held_actions},
    Key{"limits.calls_per_second", &Settings::calls_per_second},
    Key{"limits.call_burst", &Settings::call_burst},
    Key{"limits.calls_at_once", &Settings::calls_at_once},
    Key{"limits.anonymous_per_second", &Settings::anonymous_per_second},
    Key{"limits.anonymous_per_second_in_all", &Settings::anonymous_per_second_in_all},
    Key{"limits.narrowed_tokens", &Settings::narrowed_tokens},
    Key{"limits.organize_per_day", &Settings::organize_per_day},
    Key{"limits.text_bytes", &Settings::text_bytes},
    Key{"limits.occurrences", &Settings::occurrences},
    Key{"limits.http_response_bytes", &Settings::http_response_bytes},
    Key{"limits.http_time", &Settings::http_time},
    Key{"limits.upstream_time", &Settings::upstream_time},
    Key{"limits.model_request_bytes", &Settings::model_request_bytes},
    Key{"limits.runs_at_once", &Settings::runs_at_once},
    Key{"outbox.undo", &Settings::undo, "0s"},
    Key{"outbox.hold", &Settings::hold},
    Key{"outbox.first_retry", &Settings::first_retry},
    Key{"retention.actions", &Settings::keep_actions, "forever"},
    Key{"retention.audit", &Settings::keep_audit, "forever"},
    Key{"mirror.poll", &Settings::poll},
    Key{"mirror.whole_message_bytes", &Settings::whole_message_bytes},
    Key{"discovery.autoconfig", &Settings::autoconfig},
    Key{"discovery.nameserver", &Settings::nameserver},
};

void assign(std::string& field, const toml::node& node) {
  if (!node.is_string()) throw invalid("Write it as text in double quotes.");
  field = node.as_string()->get();
}

void assign(Strings& field, const toml::node& node) {
  if (!node.is_array()) throw invalid("Write it as a list, such as [\"a\", \"b\"].");
  field.clear();
  for (const auto& item : *node.as_array()) assign(field.emplace_back(), item);
}

void assign(std::int64_t& field, const toml::node& node) {
  constexpr std::int64_t kMost = 1'000'000'000;
  field = node.value_exact<std::int64_t>().value_or(0);
  if (field < 1 || field > kMost) {
    throw invalid(cat("Write a whole number from 1 to ", kMost, ", without quotes."));
  }
}

void assign(Seconds& field, const toml::node& node) {
  if (!node.is_string()) throw invalid("Write a duration in double quotes, such as \"7d\".");
  field = parse_duration(node.as_string()->get()).value();
}

void assign_key(Settings& settings, const Key& key, const toml::node& node) {
  if (key.none.empty()) {
    return std::visit([&](auto field) { assign(settings.*field, node); }, key.field);
  }
  auto& duration = settings.*std::get<Seconds Settings::*>(key.field);
  duration = Seconds(0);
  try {
    if (!iequals(trim(node.value_or(std::string_view())), key.none)) assign(duration, node);
  } catch (const Error& error) {
    throw invalid(cat(error.what(), " It can also be \"", key.none, "\"."));
  }
  if (key.name.starts_with("retention.") && duration > Seconds(0) &&
      duration < std::chrono::days(1)) {
    throw invalid(cat("That would erase all history older than ", describe_duration(duration),
                      ". Write at least \"1d\", or \"forever\". For months, write days, such as ",
                      "\"730d\" for 24 months."));
  }
}

Error unknown_key(const std::string& name) {
  const auto last_part = [](std::string_view key) { return key.substr(key.rfind('.') + 1); };
  Strings names;
  for (const auto& key : kKeys) {
    if (last_part(key.name) == last_part(name)) {
      return invalid(cat("It belongs under [", key.name.substr(0, key.name.find('.')), "]."));
    }
    names.emplace_back(key.name);
  }
  return invalid(cat("There is no such setting. ", suggestion(name, names)));
}

// A key of [providers.ID], which changes a built-in provider.
void assign_provider(connectors::Providers& providers, std::string_view path,
                     const toml::node& node) {
  const auto id = path.substr(0, path.find('.'));
  const auto key = path.substr(std::min(id.size() + 1, path.size()));
  Strings known;
  for (auto& provider : providers) {
    known.push_back(provider.id);
    if (provider.id != id) continue;
    if (key == "domains") return assign(provider.domains, node);
    if (key == "daily_download") return assign(provider.mail.daily_download, node);
    std::map<std::string_view, std::string*> texts{{"imap", &provider.imap},
                                                   {"smtp", &provider.smtp},
                                                   {"caldav", &provider.caldav},
                                                   {"ca_file", &provider.ca_pem}};
    if (!provider.graph.empty()) texts["graph"] = &provider.graph;
    if (auto& oauth = provider.oauth) {
      texts.insert({{"authorize_url", &oauth->authorize_url},
                    {"token_url", &oauth->token_url},
                    {"device_url", &oauth->device_url}});
    }
    if (!texts.contains(key)) {
      known = {"domains", "daily_download"};
      for (const auto& text : texts) known.emplace_back(text.first);
      throw invalid(cat("There is no such setting. ", suggestion(key, known)));
    }
    auto& text = *texts[key];
    assign(text, node);
    if (key == "ca_file") text = read_file(text);
    if ((key == "graph" || key.ends_with("_url")) && !text.starts_with("https://")) {
      throw invalid("Write a URL that starts with https://.");
    }
    return;
  }
  throw invalid(cat("There is no such provider. ", suggestion(id, known)));
}

void read_table(const toml::table& table, const std::string& prefix, Settings& settings) {
  for (const auto& entry : table) {
    const auto name = cat(prefix, entry.first.str());
    const toml::node& node = entry.second;
    if (node.is_table()) {
      read_table(*node.as_table(), name + '.', settings);
      continue;
    }
    try {
      if (constexpr std::string_view kProviders = "providers."; name.starts_with(kProviders)) {
        assign_provider(settings.providers, name.substr(kProviders.size()), node);
        continue;
      }
      const auto* key =
          std::ranges::find_if(kKeys, [&](const Key& known) { return known.name == name; });
      if (key == kKeys.end()) throw unknown_key(name);
      assign_key(settings, *key, node);
    } catch (const Error& error) {
      throw invalid(
          cat("line ", node.source().begin.line, ", ", in_quotes(name), ": ", error.what()));
    }
  }
}

}  // namespace

Result<Settings> parse_settings(std::string_view toml) {
  Settings settings;
  try {
    read_table(toml::parse(toml), "", settings);
  } catch (const toml::parse_error& error) {
    return invalid(cat("line ", error.source().begin.line, ": ", error.description(),
                       ". The file must be TOML in UTF-8."));
  } catch (const Error& error) {
    return error;
  }
  return settings;
}

Settings load_settings(const std::string& path) {
  if (!exists(path)) return {};
  auto settings = parse_settings(read_file(path));
  if (!settings) throw invalid(cat(path, ", ", settings.error().what()));
  return std::move(settings).value();
}

}  // namespace postern

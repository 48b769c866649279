// Which models a token may use. The model's name is the agent's.
#include "policy/model.hpp"

#include <tuple>

#include "policy/links.hpp"
#include "policy/wording.hpp"

namespace postern::policy {
namespace {

// True too for a pattern that covers another pattern.
bool covers(std::string_view pattern, std::string_view model) {
  return pattern.ends_with('*') ? model.starts_with(pattern.substr(0, pattern.size() - 1))
                                : model == pattern;
}

// The most generous table of the link that allows the model.
const ModelGrant* table_for(const Link& link, std::string_view vendor, std::string_view model) {
  const ModelGrant* best = nullptr;
  for (const auto& grant : link.grants) {
    for (const auto& table : grant->models) {
      const bool fits =
          table.name == vendor && std::ranges::any_of(table.models, [&](const auto& pattern) {
            return covers(pattern, model);
          });
      if (fits && (best == nullptr ||
                   std::tie(table.per_day, table.models) > std::tie(best->per_day, best->models))) {
        best = &table;
      }
    }
  }
  return best;
}

// These browse with no tool listed.
bool searches_by_itself(std::string_view model) {
  const auto name = lower(model);
  const Strings signs{"search", ":online", "sonar", "groq/compound", "compound-beta"};
  // The part before a slash is the publisher, such as "nousresearch".
  const auto own = name.substr(name.starts_with("groq/") ? 0 : name.find('/') + 1);
  return std::ranges::any_of(signs,
                             [&](const auto& sign) { return own.find(sign) != std::string::npos; });
}

}  // namespace

Strings usable_models(const Authority& authority, std::string_view vendor) {
  Strings usable;
  const auto consider = [&](const std::string& pattern) {
    const auto allows = [&](const Link& link) { return table_for(link, vendor, pattern); };
    if (!contains(usable, pattern) && std::ranges::all_of(authority.links, allows)) {
      usable.push_back(pattern);
    }
  };
  for (const auto& link : authority.links) {
    for (const auto& grant : link.grants) {
      for (const auto& table : grant->models) {
        if (table.name == vendor) std::ranges::for_each(table.models, consider);
      }
    }
  }
  return usable;
}

Charged decide_model(const Authority& authority, std::string_view vendor, std::string_view model) {
  if (searches_by_itself(model)) {
    return {{Verdict::deny, "model.features",
             cat("The model ", in_quotes(model), " searches the web by itself, which would carry ",
                 "what it reads outside. Choose another model.")}};
  }
  Charged charged{{Verdict::allow, "model.models", "The grant names this model."}};
  for (const auto& link : authority.links) {
    const auto* table = table_for(link, vendor, model);
    if (table == nullptr) break;
    charged.budgets.push_back(
        {cat("model.per_day of ", vendor, ": ", join(table->models, " ")), table->per_day});
  }
  if (!authority.links.empty() && charged.budgets.size() == authority.links.size()) return charged;
  const auto usable = usable_models(authority, vendor);
  if (usable.empty()) {
    return {
        deny(authority, "model", cat("This token may use no model of ", in_quotes(vendor), "."))};
  }
  return {deny(authority, "model.models",
               cat("This token may not use the model ", in_quotes(model), ". It may use ",
                   listed_names(usable, "or"), "."))};
}

}  // namespace postern::policy

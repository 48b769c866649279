// A tool is declared once. Its checks, its schema and its place in MCP, REST and OpenAPI follow.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gateway/core/identity/caller.hpp"
#include "gateway/core/identity/usage.hpp"
#include "policy/values/json.hpp"

namespace postern {

struct Gateway;
struct RequestKey;

struct Arg {
  enum Type { text, time, integer, flag, texts, object, objects };
  std::string_view name;
  Type type = text;
  std::string_view description;
  bool required = false;
  // For an integer its bounds; for text its most bytes, and for a list its most items, unless 0.
  std::int64_t least = 0;
  std::int64_t most = 0;
  Strings one_of;
  std::vector<Arg> members;  // Of each item of `objects`.
};

struct Tool;

// One run of a tool's handler.
struct Call {
  Gateway& gateway;
  const Caller& caller;
  const Tool& tool;
  const json::object& args;  // Checked against the declaration, without nulls.

  Event record = caller.event("");  // The handler adds the ids, addresses, verdict and rule.
  std::vector<Shown> shown;

  // Set these to hold the answer back: `again` then gives a newer one whenever something of the
  // user's changes, until it no longer sets itself or the first `wait` is over.
  std::function<json::object(Call&)> again;
  Seconds wait{0};

  // Notes the decision for the record, and throws if it is a denial.
  void enforce(const policy::Decision& decision);
  RequestKey request_key() const;
};

enum class Effect {
  reads,
  changes,  // Only the owner's own mailbox, or the token's own affairs.
  proposes,
};

struct Tool {
  std::string_view name;
  std::string_view description;
  policy::Ability needs = policy::Ability::none;
  Effect effect = Effect::reads;
  std::vector<Arg> args;
  json::object (*run)(Call&) = nullptr;
  // What policy would say, with no effect. Unset where `needs` is all there is to it.
  policy::Decision (*judge)(Call&) = nullptr;
};

// Every tool, in the order in which they are listed.
const std::vector<Tool>& all_tools();
const Tool* find_tool(std::string_view name);
Error no_such_tool(const Caller& caller, std::string_view name);
std::vector<const Tool*> tools_of(const Caller& caller);
// Allows, or denies with what the token may do instead.
policy::Decision may_use(const Caller& caller, const Tool& tool);

// Drops nulls and checks the rest. Throws `invalid`, naming the argument.
void check_arguments(const std::vector<Arg>& declared, json::object& args);
json::object input_schema(const std::vector<Arg>& declared);

std::string_view verdict_name(policy::Verdict verdict);

}  // namespace postern

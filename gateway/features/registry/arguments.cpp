// The arguments come from an agent.
#include "gateway/features/registry/tool.hpp"

namespace postern {
namespace {

struct TypeInfo {
  std::string_view schema;
  std::string_view in_words;
};
constexpr std::pair<Arg::Type, TypeInfo> kTypes[] = {
    {Arg::text, {"string", "a string"}},
    {Arg::time, {"string", "a time, as a string"}},
    {Arg::integer, {"integer", "a whole number"}},
    {Arg::flag, {"boolean", "true or false"}},
    {Arg::texts, {"array", "an array of strings"}},
    {Arg::object, {"object", "an object"}},
    {Arg::objects, {"array", "an array of objects"}}};

bool all_items(const json::value& value, json::kind kind) {
  const auto* array = value.if_array();
  return array != nullptr &&
         std::ranges::all_of(*array, [&](const json::value& item) { return item.kind() == kind; });
}

bool has_type(const json::object& args, const Arg& arg) {
  const auto& value = args.at(arg.name);
  switch (arg.type) {
    case Arg::integer:
      return integer_at(args, arg.name).has_value();
    case Arg::flag:
      return value.is_bool();
    case Arg::texts:
      return all_items(value, json::kind::string);
    case Arg::object:
      return value.is_object();
    case Arg::objects:
      return all_items(value, json::kind::object);
    default:
      return value.is_string();
  }
}

void check_value(json::object& args, const Arg& arg) {
  const auto bad = [&](const auto&... why) { return invalid(cat('`', arg.name, "` ", why...)); };
  if (!has_type(args, arg)) throw bad("must be ", value_for(kTypes, arg.type).in_words, ".");
  auto& value = args.at(arg.name);
  if (arg.type == Arg::integer) {
    const auto number = integer_at(args, arg.name).value_or(0);
    if (number < arg.least || (arg.most > 0 && number > arg.most)) {
      throw bad("must be at least ", arg.least, arg.most > 0 ? cat(" and at most ", arg.most) : "",
                ".");
    }
  }
  const auto size = value.is_string()  ? value.get_string().size()
                    : value.is_array() ? value.get_array().size()
                                       : 0;
  if (arg.most > 0 && size > static_cast<std::size_t>(arg.most)) {
    throw bad("can have at most ", arg.most, value.is_string() ? " bytes." : " items.");
  }
  if (arg.type == Arg::time && !value.get_string().empty()) {
    const auto time = parse_time(value.get_string());
    if (!time) throw bad("is wrong: ", time.error().what());
  }
  if (!arg.one_of.empty() && !contains(arg.one_of, text_at(args, arg.name))) {
    throw bad("cannot be ", in_quotes(value.get_string()), ". ",
              suggestion(value.get_string(), arg.one_of));
  }
  if (arg.type == Arg::objects) {
    for (auto& item : value.get_array()) check_arguments(arg.members, item.get_object());
  }
}

}  // namespace

void check_arguments(const std::vector<Arg>& declared, json::object& args) {
  for (const auto& given : args) {
    const std::string_view name = given.key();
    if (std::ranges::any_of(declared, [&](const Arg& arg) { return arg.name == name; })) continue;
    Strings names;
    for (const auto& arg : declared) names.emplace_back(arg.name);
    throw invalid(cat("Unknown argument ", in_quotes(name), ". ", suggestion(name, names)));
  }
  for (const auto& arg : declared) {
    // Some model APIs send null for every argument that is left out.
    if (const auto* value = args.if_contains(arg.name); value != nullptr && value->is_null()) {
      args.erase(arg.name);
    }
    if (args.contains(arg.name)) {
      check_value(args, arg);
    } else if (arg.required) {
      throw invalid(cat('`', arg.name, "` is missing. Give it as ",
                        value_for(kTypes, arg.type).in_words, "."));
    }
  }
}

// Flat, with no bounds or references: the strictest model APIs refuse those. An agent pays for
// every byte in each turn, so it is left to check_arguments() to refuse unknown names.
json::object input_schema(const std::vector<Arg>& declared) {
  json::object properties;
  json::array required;
  for (const auto& arg : declared) {
    json::object property{{"type", value_for(kTypes, arg.type).schema}};
    if (!arg.description.empty()) property["description"] = arg.description;
    if (!arg.one_of.empty()) property["enum"] = to_array(arg.one_of);
    if (arg.type == Arg::texts) property["items"] = json::object{{"type", "string"}};
    if (arg.type == Arg::objects) property["items"] = input_schema(arg.members);
    properties[arg.name] = std::move(property);
    if (arg.required) required.emplace_back(arg.name);
  }
  json::object schema{{"type", "object"}, {"properties", std::move(properties)}};
  if (!required.empty()) schema["required"] = std::move(required);
  if (declared.empty()) schema["additionalProperties"] = false;
  return schema;
}

}  // namespace postern

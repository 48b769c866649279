#include "gateway/features/runs/sandbox/launch.hpp"

namespace postern {
namespace {

json::object to_object(const TextByName& texts) {
  json::object object;
  for (const auto& [name, text] : texts) object[name] = text;
  return object;
}

TextByName texts_at(const json::object& parent, std::string_view key) {
  TextByName texts;
  const auto& object = object_at(parent, key);
  for (const auto& member : object) texts[member.key()] = text_at(object, member.key());
  return texts;
}

}  // namespace

json::object SandboxOptions::to_json() const {
  return {{"command", to_array(command)},
          {"read", to_array(read)},
          {"variables", to_object(variables)},
          {"memory", limits.memory},
          {"disk", limits.disk},
          {"processes", limits.processes},
          {"seconds", limits.time.count()},
          {"workdir", workdir}};
}

SandboxOptions SandboxOptions::from_json(const json::object& object) {
  const SandboxLimits usual;
  return {strings_at(object, "command"),
          strings_at(object, "read"),
          texts_at(object, "variables"),
          {integer_at(object, "memory").value_or(usual.memory),
           integer_at(object, "disk").value_or(usual.disk),
           integer_at(object, "processes").value_or(usual.processes),
           Seconds(integer_at(object, "seconds").value_or(usual.time.count()))},
          text_at(object, "workdir")};
}

json::object Launch::to_json() const {
  return {{"options", options.to_json()}, {"files", to_object(files)}, {"home", home}};
}

Launch Launch::from_json(const json::object& object) {
  return {SandboxOptions::from_json(object_at(object, "options")), texts_at(object, "files"),
          text_at(object, "home")};
}

}  // namespace postern

// Walks the body of a model request, all of which is the agent's. What goes on is written from the
// walked value, so a repeated key or an odd escape cannot mean more to the vendor than it did here.
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "policy/model.hpp"
#include "policy/model_shapes.hpp"

namespace postern::policy {
namespace {

namespace json = boost::json;

struct Field {
  std::string_view name;
  std::string_view rule;  // From its : or = on.
  bool needed = false;
};

struct Form {
  std::string_view place;
  std::vector<std::string_view> types;
  std::vector<Field> fields;
};

std::vector<Form> read_forms(ModelApi api) {
  std::vector<Form> forms;
  for (const auto& shape : shapes_of(api)) {
    auto& form = forms.emplace_back(Form{shape.place, split(shape.types, ' ')});
    for (auto word : split(shape.fields, ' ')) {
      const bool needed = word.starts_with('!');
      word.remove_prefix(needed ? 1 : 0);
      const auto mark = std::min(word.find_first_of(":="), word.size());
      if (!word.empty()) form.fields.push_back({word.substr(0, mark), word.substr(mark), needed});
    }
  }
  return forms;
}

bool is_type(std::string_view pattern, std::string_view type) {
  return std::equal(pattern.begin(), pattern.end(), type.begin(), type.end(),
                    [](char p, char c) { return p == '#' ? c >= '0' && c <= '9' : p == c; });
}

constexpr std::string_view kFetches =
    "would make the vendor fetch a URL. Put the data itself into the request.";
constexpr std::string_view kStores =
    "would store something at the vendor, or use what is stored there. Send the whole "
    "conversation and its files with each request.";

// Only the wording depends on this list. Whatever is not allowed is refused.
std::string_view reason_against(std::string_view word) {
  const auto among = [word](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts,
                               [word](std::string_view start) { return word.starts_with(start); });
  };
  if (among({"web_", "mcp", "code_", "server_tool", "container", "shell", "image_generation",
             "advisor", "tool_search", "execution", "allowed_callers", "program"})) {
    return "asks the vendor to search, fetch or run something itself, which could carry what the "
           "model reads outside. Use only tools that the client runs.";
  }
  if (among({"url", "file_url"})) return kFetches;
  if (among({"file", "store", "previous_", "conversation", "prompt", "item_reference", "thread",
             "background", "resumption", "id"})) {
    return kStores;
  }
  return "is not among what Postern knows to be safe. Leave it out.";
}

class Walk {
 public:
  explicit Walk(const std::vector<Form>& forms) : forms_(forms) {}

  void object(json::object& value, std::string_view place) {
    const auto& form = form_of(value, place);
    Strings dropped;
    for (auto& member : value) {
      const std::string_view key = member.key();
      if (key == "type") continue;
      const auto field = std::ranges::find_if(
          form.fields, [key](const Field& known) { return known.name == key; });
      const bool known = field != form.fields.end();
      // SDKs write null for what is not set.
      if (known ? field->rule == ":drop" : member.value().is_null()) {
        dropped.emplace_back(key);
        continue;
      }
      trail_.push_back({key});
      if (!known) refuse("", reason_against(key));
      check(member.value(), *field);
      trail_.pop_back();
    }
    for (const auto& key : dropped) value.stable_erase(key);
    for (const auto& field : form.fields) {
      if (!field.needed || has(value, field.name)) continue;
      if (field.name == "execution") refuse("", reason_against(field.name));
      if (value.contains("id")) refuse(", an id without its content,", kStores);
      throw invalid(cat(where(), " lacks `", field.name, "`. Add it."));
    }
    if (form.types.front() == "reasoning" && value.contains("id") &&
        !has(value, "encrypted_content") && !has_items(value, "content")) {
      refuse(", an id without its content,",
             "would use what is stored at the vendor. Ask for `include: "
             "[\"reasoning.encrypted_content\"]`, and send that back.");
    }
  }

 private:
  struct Step {
    std::string_view key;  // Empty in a list.
    std::size_t index = 0;
  };

  static bool has(const json::object& value, std::string_view key) {
    const auto* found = value.if_contains(key);
    return found != nullptr && !found->is_null();
  }

  static bool has_items(const json::object& value, std::string_view key) {
    const auto* found = value.if_contains(key);
    return found != nullptr && found->is_array() && !found->get_array().empty();
  }

  const Form& form_of(const json::object& value, std::string_view place) const {
    std::string_view type = "-";
    if (has(value, "type")) {
      const auto* text = value.at("type").if_string();
      if (text == nullptr || *text == "-") throw invalid(cat(where(), " has no valid type."));
      type = *text;
    }
    for (const auto& form : forms_) {
      const auto fits = [type](std::string_view pattern) { return is_type(pattern, type); };
      if (form.place == place && std::ranges::any_of(form.types, fits)) return form;
    }
    if (type == "-") throw invalid(cat(where(), " lacks `type`. Add it."));
    refuse(cat(", of the type ", in_quotes(type), ","), reason_against(type));
  }

  void check(json::value& value, const Field& field) {
    if (value.is_null() || field.rule == ":*") return;
    auto* list = value.if_array();
    if (list == nullptr) return check_one(value, field);
    for (std::size_t i = 0; i < list->size(); ++i) {
      trail_.push_back({"", i});
      check_one((*list)[i], field);
      trail_.pop_back();
    }
  }

  void check_one(json::value& value, const Field& field) {
    const auto* text = value.if_string();
    const std::string_view words = text != nullptr ? std::string_view(*text) : "";
    auto rule = field.rule;
    if (rule.empty()) {
      if (value.is_structured()) throw invalid(cat(where(), " must be text or a number."));
    } else if (rule.starts_with('=')) {
      const std::string given = text != nullptr ? std::string(words) : json::serialize(value);
      if (!contains(split(rule.substr(1), '|'), given) || words == "false") {
        refuse(cat(", set to ", in_quotes(given), ","), reason_against(field.name));
      }
    } else if (rule == ":inline" || rule == ":bytes") {
      // Base64 has no colon, and every URL has one.
      const bool bare = rule == ":bytes" && words.find_first_of(":.") == std::string_view::npos;
      if (text == nullptr || (!bare && !words.starts_with("data:"))) refuse("", kFetches);
    } else if (text == nullptr || !rule.ends_with('?')) {
      rule = rule.substr(1, rule.size() - (rule.ends_with('?') ? 2 : 1));
      if (!value.is_object()) throw invalid(cat(where(), " must be an object."));
      object(value.get_object(), rule);
    }
  }

  std::string where() const {
    std::string path;
    for (const auto& step : trail_) {
      path += step.key.empty() ? cat('[', step.index, ']') : cat(path.empty() ? "" : ".", step.key);
    }
    return path.empty() ? "The request" : cat("The field ", in_quotes(path));
  }

  [[noreturn]] void refuse(std::string_view detail, std::string_view reason) const {
    throw Error(Code::denied, cat(where(), detail, ' ', reason));
  }

  const std::vector<Form>& forms_;
  std::vector<Step> trail_;
};

// It goes into the audit log.
bool is_model_name(std::string_view name) {
  return !name.empty() && name.size() <= 200 && std::ranges::all_of(name, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           contains(std::string_view("._-:/@+[]"), c);
  });
}

void write_string(std::string& out, std::string_view text) {
  out += '"';
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\') continue;
    out.append(text, start, at - start) += '\\';
    start = at + 1;
    if (c == '"' || c == '\\' || c == '\n') {
      out += c == '\n' ? 'n' : c;
    } else {
      out += cat("u00", hex(text.substr(at, 1)));
    }
  }
  out.append(text, start) += '"';
}

// Boost's own serializer is several times slower on prose, which has an escape in every line.
void write_json(std::string& out, const json::value& value) {
  if (const auto* text = value.if_string()) return write_string(out, *text);
  if (const auto* list = value.if_array()) {
    out += '[';
    for (const auto& item : *list) write_json(&item == list->begin() ? out : out += ',', item);
    out += ']';
  } else if (const auto* object = value.if_object()) {
    out += '{';
    for (const auto& member : *object) {
      write_string(&member == object->begin() ? out : out += ',', member.key());
      write_json(out += ':', member.value());
    }
    out += '}';
  } else {
    out += json::serialize(value);
  }
}

}  // namespace

Result<ModelRequest> check_model_request(ModelApi api, std::string_view body, std::size_t depth) {
  static const std::pair<ModelApi, std::vector<Form>> forms[] = {
      {ModelApi::messages, read_forms(ModelApi::messages)},
      {ModelApi::chat, read_forms(ModelApi::chat)},
      {ModelApi::responses, read_forms(ModelApi::responses)}};
  json::parse_options options;
  options.max_depth = depth;
  boost::system::error_code fault;
  json::monotonic_resource memory(body.size() + 4096);
  auto value = json::parse(body, fault, &memory, options);
  if (fault || !value.is_object()) {
    return invalid(cat("The body must be one JSON object in UTF-8, uncompressed and at most ",
                       depth, " levels deep", fault ? cat(" (", fault.message(), ")") : "", "."));
  }
  auto& root = value.get_object();
  try {
    Walk(value_for(forms, api)).object(root, "body");
  } catch (const Error& refusal) {
    return refusal;
  }
  const auto* model = root.at("model").if_string();
  if (model == nullptr || !is_model_name(*model)) {
    return invalid("The field 'model' must be a model's name, without spaces.");
  }
  std::string name(*model);
  root.stable_erase("store");
  std::string written;
  written.reserve(body.size() + 64);
  write_json(written, value);
  if (api != ModelApi::messages) written.insert(written.size() - 1, kNoStorage);
  return ModelRequest{std::move(name), std::move(written)};
}

}  // namespace postern::policy

#include "gateway/features/runs/sandbox/changes.hpp"

#include <array>

#include "policy/values/json.hpp"
#include "policy/values/unicode.hpp"

namespace postern::sandbox {
namespace {

using Type = Entry::Type;
constexpr std::pair<Type, std::string_view> kTypes[] = {{Type::none, "none"},
                                                        {Type::file, "file"},
                                                        {Type::link, "link"},
                                                        {Type::folder, "folder"},
                                                        {Type::special, "special"}};

void require(bool holds) {
  if (!holds) throw invalid("These file changes are malformed, so nothing was done with them.");
}

json::object entry_json(const Entry& entry, std::string_view bytes) {
  return {{"type", value_for(kTypes, entry.type)},
          {"executable", entry.executable},
          {"size", entry.size},
          {"hash", entry.hash},
          {"stored", bytes.size()}};
}

// Takes its bytes off the front of the body.
Entry read_entry(const json::object& object, std::string_view& body, std::string& bytes) {
  const auto type = enum_for(kTypes, text_at(object, "type"));
  const auto stored = integer_at(object, "stored").value_or(-1);
  require(type && stored >= 0 && stored <= std::ssize(body));
  bytes = body.substr(0, static_cast<std::size_t>(stored));
  body.remove_prefix(bytes.size());
  Entry entry{*type, flag_at(object, "executable"), integer_at(object, "size").value_or(0),
              text_at(object, "hash")};
  require(bytes.empty() || (stored == entry.size && hash_of(bytes) == entry.hash));
  return entry;
}

}  // namespace

std::string ChangeSet::payload() const {
  auto list = to_array(changes, [](const auto& change) {
    return json::object{{"path", base64(change.path)},
                        {"before", entry_json(change.before, change.old_bytes)},
                        {"after", entry_json(change.after, change.new_bytes)},
                        {"left_out", change.left_out},
                        {"stale", change.stale}};
  });
  return to_text(json::object{{"folder", base64(folder)}, {"changes", std::move(list)}});
}

std::string ChangeSet::body() const {
  std::string bytes;
  for (const auto& change : changes) bytes.append(change.old_bytes).append(change.new_bytes);
  return bytes;
}

ChangeSet ChangeSet::read(std::string_view payload, std::string_view body) {
  const auto object = stored_object(payload);
  ChangeSet set{from_base64(text_at(object, "folder")).value_or("")};
  require(set.folder.starts_with('/') && is_plain_path(set.folder.substr(1)));
  for (const auto& item : array_at(object, "changes")) {
    require(item.is_object());
    const auto& fields = item.get_object();
    Change change{.path = from_base64(text_at(fields, "path")).value_or(""),
                  .left_out = text_at(fields, "left_out"),
                  .stale = flag_at(fields, "stale")};
    change.before = read_entry(object_at(fields, "before"), body, change.old_bytes);
    change.after = read_entry(object_at(fields, "after"), body, change.new_bytes);
    const auto type = change.after.type;
    require(is_plain_path(change.path));
    require(set.changes.empty() || set.changes.back().path < change.path);
    require(!change.left_out.empty() ||
            (type != Entry::Type::link && type != Entry::Type::special &&
             std::ssize(change.new_bytes) == change.after.size));
    set.changes.push_back(std::move(change));
  }
  require(body.empty());
  return set;
}

bool is_text(std::string_view bytes) {
  return bytes.find('\0') == std::string_view::npos && is_utf8(bytes);
}

std::string shown_path(std::string_view path) { return reveal_invisible(repair_utf8(path), ""); }

}  // namespace postern::sandbox

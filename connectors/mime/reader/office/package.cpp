// The XML is a stranger's. No entity is ever expanded, and the depth is bounded here so that the
// readers may recurse.
#include "connectors/mime/reader/office/package.hpp"

#include <array>

namespace postern::mime::office {
namespace {

constexpr int kDeepestXml = 100;
constexpr std::size_t kMostPrefixes = 200;

struct Namespace {
  std::string_view prefix;
  std::string_view uri, strict_uri;
};
constexpr std::string_view kTransitional = "http://schemas.openxmlformats.org/";
constexpr std::string_view kStrict = "http://purl.oclc.org/ooxml/";
constexpr std::string_view kOasis = "urn:oasis:names:tc:opendocument:xmlns:";
// Each URI follows one of those beginnings.
constexpr auto kNamespaces = std::to_array<Namespace>({
    {"", "package/2006/relationships"},
    {"", "spreadsheetml/2006/main", "spreadsheetml/main"},
    {"w", "wordprocessingml/2006/main", "wordprocessingml/main"},
    {"p", "presentationml/2006/main", "presentationml/main"},
    {"a", "drawingml/2006/main", "drawingml/main"},
    {"wp", "drawingml/2006/wordprocessingDrawing", "drawingml/wordprocessingDrawing"},
    {"r", "officeDocument/2006/relationships", "officeDocument/relationships"},
    {"m", "officeDocument/2006/math", "officeDocument/math"},
    {"mc", "markup-compatibility/2006"},
    {"office", "office:1.0"},
    {"style", "style:1.0"},
    {"text", "text:1.0"},
    {"table", "table:1.0"},
    {"draw", "drawing:1.0"},
    {"presentation", "presentation:1.0"},
    {"fo", "xsl-fo-compatible:1.0"},
    {"xlink", "http://www.w3.org/1999/xlink"},
});

std::string_view usual_prefix(std::string_view prefix, std::string_view uri) {
  for (const auto start : {kTransitional, kStrict, kOasis}) {
    if (uri.starts_with(start)) uri.remove_prefix(start.size());
  }
  for (const auto& known : kNamespaces) {
    if (!uri.empty() && (uri == known.uri || uri == known.strict_uri)) return known.prefix;
  }
  // An office program passes over foreign elements, so none may pass for one that it shows.
  const bool taken =
      std::ranges::find(kNamespaces, prefix, &Namespace::prefix) != kNamespaces.end();
  return taken ? "foreign" : prefix;
}

// The prefixes in scope that need replacing, innermost last.
using Renamings = std::vector<std::pair<std::string_view, std::string_view>>;

template <class Named>
void rename(Named named, const Renamings& renamings) {
  const std::string_view name = named.name();
  const auto colon = name.find(':');
  const auto prefix = name.substr(0, colon == npos ? 0 : colon);
  const auto found = std::find_if(renamings.rbegin(), renamings.rend(),
                                  [&](const auto& each) { return each.first == prefix; });
  if (found == renamings.rend() || found->second == prefix) return;
  named.set_name(
      cat(found->second, found->second.empty() ? "" : ":", name.substr(colon + 1)).c_str());
}

void normalise(Node element, Renamings& renamings, int depth) {
  if (depth > kDeepestXml) throw beyond_limit(cat("it is nested more than ", kDeepestXml, " deep"));
  const auto outer = renamings.size();
  for (auto each = element.first_attribute(); each; each = each.next_attribute()) {
    const std::string_view name = each.name();
    if (name != "xmlns" && !name.starts_with("xmlns:")) continue;
    const auto prefix = name.substr(std::min<std::size_t>(6, name.size()));
    const auto usual = usual_prefix(prefix, each.value());
    if (usual != prefix || !renamings.empty()) renamings.emplace_back(prefix, usual);
  }
  if (renamings.size() > kMostPrefixes) throw beyond_limit("it declares too many namespaces");
  if (!renamings.empty()) {
    rename(element, renamings);
    for (const auto each : element.attributes()) {
      const std::string_view name = each.name();
      if (name.find(':') != npos && !name.starts_with("xmlns:")) rename(each, renamings);
    }
  }
  for (auto child = element.first_child(); child; child = child.next_sibling()) {
    if (child.type() == pugi::node_element) normalise(child, renamings, depth + 1);
  }
  renamings.resize(outer);
}

std::string resolved(std::string_view folder, std::string_view target) {
  const auto path = cat(target.starts_with('/') ? "" : folder, target);
  Strings segments;
  for (const auto segment : split(path, '/')) {
    if (segment == "..") {
      if (!segments.empty()) segments.pop_back();
    } else if (!segment.empty() && segment != ".") {
      segments.emplace_back(segment);
    }
  }
  return join(segments, "/");
}

}  // namespace

Node Package::part(const std::string& path) {
  if (path.empty()) return {};
  const auto [entry, added] = parts_.try_emplace(path);
  auto& document = entry->second;
  if (const auto bytes = added ? archive_.read(path) : std::nullopt) {
    const auto parsed =
        document.load_buffer(bytes->data(), bytes->size(),
                             pugi::parse_default | pugi::parse_ws_pcdata | pugi::parse_doctype);
    if (parsed.status == pugi::status_out_of_memory) throw beyond_limit("it needs too much memory");
    if (!parsed) throw damaged();
    for (const auto node : document.children()) {
      if (node.type() == pugi::node_doctype && std::string_view(node.value()).find('[') != npos)
        throw beyond_limit("it declares XML entities, which no office program writes");
    }
    Renamings renamings;
    normalise(document.document_element(), renamings, 1);
  }
  return document.document_element();
}

Node Package::required(const std::string& path) {
  const auto root = part(path);
  if (!root) throw damaged();
  return root;
}

const Relationships& Package::relationships(const std::string& source) {
  const auto [entry, added] = relationships_.try_emplace(source);
  if (!added) return entry->second;
  const auto folder = source.substr(0, source.rfind('/') + 1);
  const auto root = part(cat(folder, "_rels/", source.substr(folder.size()), ".rels"));
  for (const auto each : root.children("Relationship")) {
    auto type = value_of(each, "Type");
    type.remove_prefix(type.rfind('/') + 1);
    if (is_any(type, {"image", "drawing", "chart", "diagramData", "oleObject", "aFChunk"}))
      notes_.add(kNotRead);
    const auto target = value_of(each, "Target");
    const bool outside = value_of(each, "TargetMode") == "External";
    entry->second.emplace(
        value_of(each, "Id"),
        Relationship{std::string(type), outside ? std::string(target) : resolved(folder, target)});
  }
  return entry->second;
}

std::string Package::target(const std::string& source, std::string_view id) {
  const auto& all = relationships(source);
  const auto found = all.find(id);
  return found == all.end() ? "" : found->second.target;
}

std::string Package::target_of_type(const std::string& source, std::string_view type) {
  for (const auto& [id, each] : relationships(source)) {
    if (each.type == type) return each.target;
  }
  return "";
}

Node descendant(Node node, std::string_view name) {
  return node.find_node([&](Node each) { return name_of(each) == name; });
}

}  // namespace postern::mime::office

// Lists and creates IMAP folders. Names and attributes come from the server.
#include "connectors/imap/directory.hpp"

#include <tuple>

#include "connectors/exchange_folders.hpp"
#include "connectors/folder_names.hpp"
#include "connectors/imap/gmail.hpp"

namespace postern::connectors::imap {
namespace {

constexpr std::size_t kMaxFolders = 20'000;
constexpr std::size_t kMaxName = 4096;

struct Listed {
  std::string stored;
  char delimiter = '\0';
  Role role = Role::none;
  bool holds_all = false;
  bool holds_mail = true;  // If not, it is here only for the role that its children inherit.
};

std::string attribute_of(Role role) { return cat("\\", role_name(role)); }

// RFC 6154 section 2.
Role role_in(const Value& attributes) {
  for (const auto role : {Role::junk, Role::trash, Role::sent, Role::drafts, Role::archive}) {
    if (attributes.has(attribute_of(role))) return role;
  }
  return Role::none;
}

char delimiter_in(const Value& value) {
  return value.kind == Value::Kind::string && !value.text.empty() ? value.text.front() : '\0';
}

// A view shows other folders' mail again, and would open a way round a folder that a grant hides.
// Gmail's All Mail is more than that: archived mail is nowhere else.
bool is_view(const Value& attributes, const Connection& connection) {
  return attributes.has("\\Flagged") || attributes.has("\\Important") ||
         (attributes.has("\\All") && !is_gmail(connection));
}

std::vector<Listed> ask(Connection& connection) {
  Command command(R"(LIST "" "*")");
  if (connection.has("special-use") && connection.has("list-extended")) {
    command.text("RETURN (SPECIAL-USE)");
  }
  std::vector<Listed> all;
  connection.require(command, "list the folders", [&](Response& response) {
    if (response.name != "list") return;
    const auto values = response.take_values();
    const auto& attributes = values.at(0);
    const auto& stored = values.at(2).text;
    if (all.size() == kMaxFolders) throw Malformed("too many folders");
    const auto role = role_in(attributes);
    const bool holds_mail = !attributes.has("\\Noselect") && !attributes.has("\\NonExistent");
    if (stored.empty() || stored.size() > kMaxName || (!holds_mail && role == Role::none) ||
        is_view(attributes, connection)) {
      return;
    }
    all.push_back({iequals(stored, "INBOX") ? "INBOX" : stored, delimiter_in(values.at(1)), role,
                   attributes.has("\\All"), holds_mail});
  });
  // The order settles who gets a contested name or role, so it must not be the server's whim.
  const auto rank = [](const Listed& one) {
    return std::tuple<bool, bool, const std::string&>(one.stored != "INBOX", one.holds_all,
                                                      one.stored);
  };
  std::ranges::sort(all, [&](auto& a, auto& b) { return rank(a) < rank(b); });
  const auto same = [](auto& a, auto& b) { return a.stored == b.stored; };
  all.erase(std::unique(all.begin(), all.end(), same), all.end());
  return all;
}

}  // namespace

// RFC 2342. The first personal namespace is where new folders go.
void Directory::learn_namespace(Connection& connection) {
  if (knows_namespace_ || !connection.has("namespace")) return;
  connection.require(Command("NAMESPACE"), "say where folders lie", [this](Response& response) {
    if (response.name == "namespace") prefix_ = response.take_values().at(0).at(0).at(0).text;
  });
  knows_namespace_ = true;
}

std::string Directory::name_for(std::string_view stored, char delimiter) const {
  if (stored.size() > prefix_.size() && stored.starts_with(prefix_)) {
    stored.remove_prefix(prefix_.size());
  }
  return shown_name(stored, delimiter);
}

std::vector<Folder> Directory::refresh(Connection& connection) {
  learn_namespace(connection);
  const auto all = ask(connection);
  stored_names_.clear();
  announced_.clear();
  all_mail_.reset();
  if (is_gmail(connection)) all_mail_.emplace();
  std::vector<Folder> folders;
  RolesByName parents;
  for (const auto& listed : all) {
    auto name = name_for(listed.stored, listed.delimiter);
    if (!listed.holds_mail) {
      parents.emplace(name, listed.role);
      continue;
    }
    if (folders.empty()) delimiter_ = listed.delimiter;
    while (!stored_names_.emplace(name, listed.stored).second) name += "'";
    if (listed.holds_all) all_mail_ = name;
    announced_.emplace(listed.role, name);
    folders.push_back({name, listed.holds_all ? Role::archive : listed.role});
  }
  drop_exchange_folders(folders, connection.greeted_as_exchange());
  settle_roles(folders);
  inherit_roles(folders, std::move(parents));
  return folders;
}

std::string Directory::announced(Role role) const {
  const auto found = announced_.find(role);
  return found == announced_.end() ? "" : found->second;
}

std::string Directory::locate(Connection& connection, const std::string& name) {
  if (name == "INBOX") return name;
  if (!stored_names_.contains(name)) refresh(connection);
  const auto found = stored_names_.find(name);
  if (found == stored_names_.end()) throw no_such_folder(name);
  return found->second;
}

void Directory::create(Connection& connection, const Folder& folder) {
  refresh(connection);
  if (stored_names_.contains(folder.name)) return;
  const auto stored = prefix_ + stored_name(folder.name, delimiter_).value();
  const auto plain = Command("CREATE").string(stored);
  Response answer;
  if (folder.role != Role::none && connection.has("create-special-use")) {
    answer = connection.run(Command(plain).text(cat("(USE (", attribute_of(folder.role), "))")));
  }
  if (!answer.ok()) answer = connection.run(plain);
  if (!answer.ok() && !answer.code("ALREADYEXISTS")) {
    throw connection.refusal(cat("create ", in_quotes(folder.name)), answer);
  }
  // Many mail programs show only the folders that are subscribed.
  connection.run(Command("SUBSCRIBE").string(stored));
}

void Directory::fail(Connection& connection, const std::string& name, std::string_view action,
                     const Response& answer) {
  refresh(connection);
  if (name != "INBOX" && !stored_names_.contains(name)) throw no_such_folder(name);
  throw connection.refusal(cat(action, " ", in_quotes(name)), answer);
}

}  // namespace postern::connectors::imap

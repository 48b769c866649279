// Whose mailbox a sign-in opens, and its folders.
#pragma once

#include <map>

#include "connectors/graph/client.hpp"
#include "policy/values/folder.hpp"

namespace postern::connectors::graph::mail {

// Throws `unauthorized` unless this is the main address of whoever is signed in.
void require_owner(Client& client, const std::string& address);

// The target that stands for the folder with this id.
std::string folder_path(std::string_view id);

class Directory {
 public:
  Directory(Client& client, std::string address) : client_(client), address_(std::move(address)) {}

  std::vector<Folder> refresh();
  // Throws `conflict` if there is no such folder. It asks again before it contradicts `expected`.
  std::string id_of(const std::string& name, std::string_view expected = {});
  // With any levels above it. One that exists is left alone.
  void create(const std::string& name);

 private:
  void find_well_known();
  std::string_view well_known_name(const std::string& id) const;

  Client& client_;
  const std::string address_;
  bool is_owner_checked_ = false;
  std::map<std::string_view, std::string> well_known_;  // Ids, by Graph's fixed names.
  std::map<std::string, std::string> ids_;              // By Folder::name.
  net::Deadline trusted_until_;
};

}  // namespace postern::connectors::graph::mail

// The pages about other MCP servers. Their tools' definitions and their problems are their words.
#pragma once

#include "policy/values/text.hpp"
#include "web/pages/forms.hpp"
#include "web/views/diff.hpp"

namespace postern::web {

struct UpstreamView {
  struct Tool {
    std::string name, hint, description;
  };

  std::string name;
  Strings words;  // Where it is, and what it can reach.
  bool by_url = false;
  std::vector<Tool> tools;  // The pinned ones.
  Strings left_out;
  std::string problem;
  bool has_changed = false;
  std::vector<DiffFile> changes;
  std::string digest;  // Of what it offers.
};

Response upstreams_page(const Frame& frame, const std::vector<UpstreamView>& servers);
Response upstream_page(const Frame& frame, const UpstreamView& server);
Response new_upstream_page(const Frame& frame, const FormState& state);
// On the way to a server's sign-in, and back from it.
Response upstream_sign_in_page(const Frame& frame, std::string_view name, std::string_view host,
                               const std::string& url);
Response upstream_return_page(const Frame& frame, std::string_view query);

}  // namespace postern::web

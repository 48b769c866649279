// Which of the host's paths a sandbox has, and where.
#pragma once

#include "gateway/features/runs/sandbox/launch.hpp"

namespace postern::sandbox {

// With every link followed. Empty if there is no such file.
std::string real_path(const std::string& path);
bool is_within_any(std::string_view path, const Strings& folders);
// `postern` itself, or one of its helpers.
std::string program_path(std::string_view name);
// The home, and wherever the links in it lead.
Strings secret_paths(const std::string& home);

class Layout {
 public:
  // Throws Error for a path that is missing or cannot be granted.
  Layout(const SandboxOptions& options, const std::string& home);

  // Whether that absolute path leads to the same file inside.
  bool shows(const std::string& path) const;
  // Where the workdir really is inside.
  std::string workdir_inside() const { return place_of(workdir_); }
  // The paths, relative to the workdir, that are neither copied in nor taken back.
  Strings kept_out() const;
  // Where the paths that it may write are inside.
  Strings writable_inside() const;
  // For postern-sandbox.
  Strings steps() const;

 private:
  void add_writable(const Strings& paths, TextByName& wanted);
  bool is_diverted(const std::string& path) const;
  std::string place_of(const std::string& path) const;

  Strings secrets_;
  std::string workdir_;
  bool network_;
  Strings writable_;  // Like the next, and none of those is within one of these.
  Strings granted_;   // Real paths, none within another.
  TextByName links_;  // Paths as the owner wrote them, and the real ones that they lead to.
};

}  // namespace postern::sandbox

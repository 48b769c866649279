#include "gateway/features/runs/sandbox/layout.hpp"

#include <dirent.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <memory>

#include "connectors/helpers.hpp"
#include "gateway/base/files.hpp"
#include "gateway/features/runs/sandbox/protocol.hpp"

namespace postern::sandbox {
namespace {

// Landlock's right to write in a folder reaches all below it, named pipes on read-only mounts
// included. So a granted path below a writable folder is mounted here, and a link leads to it.
constexpr std::string_view kDiverted = "/postern/read";

bool is_system(std::string_view path) {
  return is_within_any(path, {kSystemPaths.begin(), kSystemPaths.end()});
}

std::string usable_path(const std::string& path, std::string_view option, const Strings& secrets) {
  auto real = real_path(path);
  if (real.empty()) throw file_error(cat("use ", option), path);
  if (is_within_any(real, secrets)) {
    throw invalid(cat(path, " is part of Postern's home, which is never inside a sandbox. Give ",
                      option, " another path."));
  }
  if (contains(Strings{"/", "/etc", "/tmp"}, real)) {
    throw invalid(cat("The sandbox has a ", real, " of its own. Give ", option,
                      " something below it instead."));
  }
  if (is_within_any(real, {"/proc", "/sys", "/dev", kOwnFolder})) {
    throw invalid(cat(real, " cannot be put in a sandbox. Give ", option, " another path."));
  }
  return real;
}

// The folder of the libraries that came with Postern's archive. Empty in any other installation.
std::string bundled_libraries() { return real_path(helper_folder() + "/../../lib/postern"); }

// The others that this program has loaded, which `postern` needs inside too.
Strings own_libraries() {
  Strings paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* found) {
        const std::string_view path = library->dlpi_name;
        if (path.starts_with('/') && !is_system(path)) {
          static_cast<Strings*>(found)->push_back(absolute_path(std::string(path)));
        }
        return 0;
      },
      &paths);
  if (const auto bundled = bundled_libraries(); !bundled.empty()) {
    std::erase_if(paths, [&](const auto& path) { return is_within(real_path(path), bundled); });
  }
  return paths;
}

}  // namespace

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> real{};
  return ::realpath(path.c_str(), real.data()) != nullptr ? real.data() : "";
}

bool is_within_any(std::string_view path, const Strings& folders) {
  return std::ranges::any_of(folders, [&](const auto& folder) { return is_within(path, folder); });
}

std::string program_path(std::string_view name) {
  auto path = name == "postern" ? link_target("/proc/self/exe") : cat(helper_folder(), '/', name);
  // An upgrade has replaced the program of a running gateway.
  constexpr std::string_view kGone = " (deleted)";
  if (path.ends_with(kGone) && !exists(path)) path.resize(path.size() - kGone.size());
  if (exists(path)) return path;
  throw invalid(cat(path, " is missing, and there is no sandbox without it. Install it beside ",
                    "the other helpers in libexec/postern, as `cmake --install` does."));
}

Strings secret_paths(const std::string& home) {
  Strings paths{real_path(home)};
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(home.c_str()), ::closedir);
  if (!listing) throw file_error("open", home);
  while (const auto* entry = ::readdir(listing.get())) {
    const auto path = cat(home, '/', entry->d_name);
    const auto real = link_target(path).empty() ? "" : real_path(path);
    if (!real.empty() && !is_within_any(real, paths)) paths.push_back(real);
  }
  return paths;
}

void Layout::add_writable(const Strings& paths, TextByName& wanted) {
  Strings reals;
  for (const auto& path : paths) {
    const auto& real = reals.emplace_back(wanted[path] = usable_path(path, "--write", secrets_));
    // Whoever can write around the home, or over a program, has the home too in the end.
    auto kept = secrets_;
    kept.insert(kept.end(), {program_path("postern"), real_path(helper_folder())});
    if (is_system(real) || std::ranges::any_of(kept, [&](const auto& own) {
          return is_within(own, real) || is_within(real, own);
        })) {
      throw invalid(cat(path,
                        " holds Postern's home or programs, or is part of the system. Give --write "
                        "a folder of its own."));
    }
  }
  std::ranges::sort(reals);
  for (const auto& real : reals) {
    if (!is_within_any(real, writable_)) writable_.push_back(real);
  }
}

Layout::Layout(const SandboxOptions& options, const std::string& home)
    : secrets_(secret_paths(home)), network_(options.network) {
  TextByName wanted;
  add_writable(options.write, wanted);
  if (!options.workdir.empty()) {
    workdir_ = wanted[options.workdir] = usable_path(options.workdir, "--workdir", secrets_);
    if (!exists(workdir_ + "/.")) throw file_error("use --workdir", options.workdir);
  }
  Strings reals;
  for (const auto& paths : {options.read, own_libraries()}) {
    for (const auto& path : paths) {
      reals.push_back(wanted[path] = usable_path(path, "--read", secrets_));
    }
  }
  std::ranges::sort(reals);
  for (const auto& real : reals) {
    if (is_within_any(real, writable_)) {
      throw invalid(cat(real,
                        " is within a path of --write, so it cannot be read-only. Give --write "
                        "less, or leave out that --read."));
    }
    if (real == workdir_ || is_system(real) || is_within_any(real, granted_)) continue;
    granted_.push_back(real);
  }
  Strings taken = granted_;
  taken.insert(taken.end(), writable_.begin(), writable_.end());
  for (const auto& [path, real] : wanted) {
    if (path == real || is_system(path) || is_within_any(path, taken)) continue;
    taken.push_back(path);
    links_[path] = real;
  }
}

bool Layout::shows(const std::string& path) const {
  const auto is_inside = [this](const std::string& place) {
    return is_system(place) || is_within_any(place, granted_) || is_within_any(place, writable_) ||
           (!workdir_.empty() && is_within(place, workdir_));
  };
  const bool linked =
      std::ranges::any_of(links_, [&](const auto& link) { return is_within(path, link.first); });
  const auto real = real_path(path);
  return !real.empty() && (linked || is_inside(path)) && is_inside(real) &&
         !is_within_any(real, secrets_);
}

bool Layout::is_diverted(const std::string& path) const {
  return is_within(path, "/tmp") || (!workdir_.empty() && is_within(path, workdir_));
}

std::string Layout::place_of(const std::string& path) const {
  const bool diverted = std::ranges::any_of(
      granted_, [&](const auto& grant) { return is_within(path, grant) && is_diverted(grant); });
  return diverted ? cat(kDiverted, path) : path;
}

Strings Layout::writable_inside() const {
  return mapped(writable_, [this](const std::string& path) { return place_of(path); });
}

Strings Layout::kept_out() const {
  Strings paths;
  const auto add = [&](const std::string& path) {
    if (path != workdir_ && is_within(path, workdir_)) {
      paths.push_back(path.substr(workdir_.size() + 1));
    }
  };
  std::ranges::for_each(secrets_, add);
  std::ranges::for_each(granted_, add);
  for (const auto& link : links_) add(link.first);
  return paths;
}

Strings Layout::steps() const {
  Strings steps;
  const auto add = [&](const Strings& step) {
    steps.insert(steps.end(), step.begin(), step.end());
  };
  if (network_) add({"network"});
  for (const auto& secret : secrets_) add({"hide", secret});
  add({"read", program_path("postern-inside"), kInsideProgram});
  add({"read", program_path("postern"), cat(kProgramFolder, "/postern")});
  if (const auto bundled = bundled_libraries(); !bundled.empty()) {
    add({"read", bundled, kLibraryFolder});
  }
  for (const auto& grant : granted_) add({"read", grant, place_of(grant)});
  for (const auto& path : writable_) add({"write", path, place_of(path)});
  if (!workdir_.empty()) add({"scratch", workdir_inside()});
  for (const auto& grant : granted_) {
    if (is_diverted(grant)) add({"link", place_of(grant), grant});
  }
  for (const auto& [path, real] : links_) add({"link", real, path});
  return steps;
}

}  // namespace postern::sandbox

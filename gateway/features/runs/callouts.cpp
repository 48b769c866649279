#include <fnmatch.h>

#include <array>
#include <set>

#include "gateway/features/runs/diff.hpp"
#include "policy/values/unicode.hpp"

namespace postern::sandbox {
namespace {

using Type = Entry::Type;

// Patterns for the name of the file, or of any folder above it, in lower case.
constexpr std::string_view kRunByTools =
    ".git *.git .gitconfig .gitattributes .gitmodules .githooks hooks .husky .hg .svn "
    ".pre-commit-config.y*ml lefthook.y*ml .lefthook* .envrc .env .env.* .direnv .mise.toml "
    "mise.toml .vscode *.code-workspace .idea .devcontainer* .zed .dir-locals.el .exrc .vimrc "
    ".nvim.lua .gdbinit .lldbinit .bash* .zsh* .zprofile .profile .ssh .config .local .npmrc "
    ".yarnrc* .pnpmfile.cjs .cargo *.pth sitecustomize.py usercustomize.py conftest.py *.desktop "
    "*.service *.timer crontab";
constexpr std::string_view kRunByCi =
    ".github .gitlab .gitlab-ci.y*ml .circleci .ci .forgejo .gitea .woodpecker* .drone.y*ml "
    ".travis.y*ml .buildkite jenkinsfile* azure-pipelines.y*ml bitbucket-pipelines.y*ml "
    "appveyor.y*ml cloudbuild.y*ml";
constexpr std::string_view kReadByAgents =
    "agents.md agents.*.md agent.md claude.md claude.*.md gemini.md skill.md conventions.md "
    "copilot-instructions.md *.instructions.md *.prompt.md *.mdc .cursorrules .cursor .claude* "
    ".codex .agents .gemini .windsurf* .clinerules .roo .continue .aider* .mcp.json mcp.json";
constexpr std::string_view kScripts =
    "*.sh *.bash *.zsh *.fish *.ps1 *.bat *.cmd *.command *.py *.js *.mjs *.cjs *.ts *.rb *.pl "
    "*.php *.lua *.ipynb *makefile makefile.* *.mk justfile taskfile.y*ml rakefile gemfile "
    "cmakelists.txt *.cmake configure configure.ac meson.build *.ninja build.rs cargo.toml go.mod "
    "package.json package-lock.json yarn.lock pnpm-lock.yaml composer.json setup.cfg "
    "pyproject.toml requirements*.txt tox.ini pom.xml *.gradle *.kts *.csproj *.bazel *.bzl *.nix "
    "*.tf dockerfile* containerfile *compose.y*ml vagrantfile";

bool is_written_under(const Change& change, std::string_view patterns) {
  if (!change.writes_file()) return false;
  const auto path = lower(change.path);
  for (const auto part : split(path, '/')) {
    for (const auto pattern : split(patterns, ' ')) {
      if (::fnmatch(std::string(pattern).c_str(), std::string(part).c_str(), 0) == 0) return true;
    }
  }
  return false;
}

bool is_script(const Change& change) {
  return is_written_under(change, kScripts) ||
         (change.writes_file() && (change.after.executable || change.new_bytes.starts_with("#!")));
}

bool is_binary(const Change& change) { return change.writes_file() && !is_text(change.new_bytes); }

std::multiset<std::string_view> lines_that_hide(std::string_view text) {
  std::multiset<std::string_view> lines;
  for (const auto line : split(text, '\n')) {
    if (reveal_invisible(line, "\t\r") != line) lines.insert(line);
  }
  return lines;
}

bool hides_characters(const Change& change) {
  if (shown_path(change.path) != change.path) return true;
  if (!change.writes_file() || is_binary(change)) return false;
  return !std::ranges::includes(lines_that_hide(change.old_bytes),
                                lines_that_hide(change.new_bytes));
}

constexpr std::array<Callout, 11> kCallouts = {{
    {Severity::danger, "changed outside",
     "Changed outside during the run, so these changes can no longer be applied",
     [](const Change& change) { return change.stale; }},
    {Severity::danger, "runs by itself",
     "Hooks and settings that git, a shell or an editor will run or obey without asking",
     [](const Change& change) { return is_written_under(change, kRunByTools); }},
    {Severity::danger, "runs in CI", "Files that CI will run, with its secrets",
     [](const Change& change) { return is_written_under(change, kRunByCi); }},
    {Severity::danger, "instructs agents", "Instructions that later agents will follow",
     [](const Change& change) { return is_written_under(change, kReadByAgents); }},
    {Severity::caution, "script", "Scripts and build files, which will run with your rights",
     is_script},
    {Severity::caution, "binary", "Binary files, which this card cannot show", is_binary},
    {Severity::caution, "mode change", "Files that become executable, or stop being so",
     [](const Change& change) {
       return change.writes_file() && change.before.executable != change.after.executable;
     }},
    {Severity::caution, "invisible characters", "Invisible characters in the name or the text",
     hides_characters},
    {Severity::caution, "link", "Symbolic links that the agent made, which will not be written",
     [](const Change& change) { return change.after.type == Type::link; }},
    {Severity::caution, "was a link", "Symbolic links that will be removed or replaced",
     [](const Change& change) {
       return change.left_out.empty() && change.before.type == Type::link;
     }},
    {Severity::note, "not written", "Left out, each for the reason given below",
     [](const Change& change) {
       return !change.left_out.empty() && change.after.type != Type::link;
     }},
}};

}  // namespace

std::vector<const Callout*> callouts_for(const Change& change) {
  std::vector<const Callout*> found;
  for (const auto& callout : kCallouts) {
    if (callout.fits(change)) found.push_back(&callout);
  }
  return found;
}

}  // namespace postern::sandbox

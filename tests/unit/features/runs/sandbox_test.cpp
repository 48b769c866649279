// The diff, the writing of changes and the terminal's filter, on generated and on hostile input.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <random>

#include "gateway/features/runs/diff.hpp"
#include "gateway/features/runs/sandbox/changes.hpp"
#include "gateway/features/runs/sandbox/layout.hpp"
#include "gateway/features/runs/sandbox/screen.hpp"
#include "gateway/features/runs/sandbox/workdir.hpp"

namespace postern::sandbox {
namespace {

using Type = Entry::Type;
using Mode = ScreenFilter::Mode;

struct Folder {
  Folder() { path = real_path(::mkdtemp(path.data())); }
  ~Folder() { remove_tree(path); }
  std::string path = testing::TempDir() + "postern-test-XXXXXX";
};

std::map<std::string, Entry> contents(const Folder& folder) {
  std::map<std::string, Entry> entries;
  const auto tree = Tree::at(folder.path);
  tree.walk([&](const std::string& path, const auto&) {
    entries[path] = tree.read(path);
    return true;
  });
  return entries;
}

// Replaces what is at a few short paths, as far as it can without going through a link.
void stir(std::mt19937& random, const Folder& folder, const std::string& link_target) {
  for (int step = 0; step < 12; ++step) {
    std::string parent = folder.path;
    for (auto depth = random() % 3; depth > 0; --depth) parent += random() % 2 == 0 ? "/a" : "/b";
    if (real_path(parent + "/.") != parent) continue;
    const auto path = parent + std::array{"/a", "/b", "/a.b"}.at(random() % 3);
    remove_tree(path);
    const auto what = random() % 6;
    if (what < 2) make_folder(path);
    if (what == 2 || what == 3) write_file(path, std::string(random() % 3, 'x'));
    if (what == 3) ::chmod(path.c_str(), 0700);
    if (what == 4 && !link_target.empty()) {
      ASSERT_EQ(::symlink(link_target.c_str(), path.c_str()), 0);
    }
  }
}

TEST(Apply, MakesTheFolderEqualToTheCopyAndTouchesNothingElse) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const Folder folder, copy, outside;
    stir(random, folder, outside.path);
    const Workdir workdir(folder.path, Tree::at(copy.path).folder("."), {});
    ASSERT_TRUE(workdir.changes().changes.empty()) << seed;
    stir(random, copy, "");
    auto set = workdir.changes();
    workdir.load(set);
    const auto outcome = apply(ChangeSet::read(set.payload(), set.body()), {});
    ASSERT_EQ(outcome.status, Outcome::done) << seed << ": " << outcome.detail;
    ASSERT_TRUE(contents(folder) == contents(copy)) << seed;
    ASSERT_TRUE(is_empty_folder(outside.path)) << seed;
  }
}

Change new_file(const std::string& path) {
  return {.path = path, .after = {Type::file, false, 1, hash_of("x")}, .new_bytes = "x"};
}

TEST(Apply, FollowsNoLinkAndSparesTheHome) {
  const Folder folder;
  make_folder(folder.path + "/real/sub");
  ASSERT_EQ(::symlink("real", (folder.path + "/link").c_str()), 0);
  const auto before = contents(folder);
  EXPECT_NE(apply({folder.path, {new_file("a"), new_file("link/sub/a")}}, {}).status,
            Outcome::done);
  EXPECT_NE(apply({folder.path + "/link", {new_file("a")}}, {}).status, Outcome::done);
  EXPECT_NE(apply({folder.path, {new_file("real/a")}}, {folder.path + "/real"}).status,
            Outcome::done);
  EXPECT_TRUE(contents(folder) == before);
}

TEST(ChangeSet, RefusesOddPathsAndOtherBytes) {
  for (const char* path : {"../a", "/a", "a/../../b", "a//b", ".", "a/", ""}) {
    const ChangeSet set{"/folder", {new_file(path)}};
    EXPECT_THROW(ChangeSet::read(set.payload(), set.body()), Error) << path;
  }
  const ChangeSet set{"/folder", {new_file("\xff\n")}};
  EXPECT_EQ(ChangeSet::read(set.payload(), "x").changes.at(0).path, "\xff\n");
  for (const char* body : {"", "y", "xx"})
    EXPECT_THROW(ChangeSet::read(set.payload(), body), Error);
}

// The new text, from the old one and what a card shows.
std::string patched(const std::string& before, const std::vector<web::DiffLine>& lines) {
  std::vector<std::string> text;
  for (const auto line : split(before, '\n')) text.push_back(cat(line, '\n'));
  text.back().pop_back();
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    if (line->mark != '-') continue;
    EXPECT_EQ(text.at(line->number - 1), line->text + (line->unended ? "" : "\n"));
    text.erase(text.begin() + static_cast<int>(line->number) - 1);
  }
  for (const auto& line : lines) {
    if (line.mark != '+') continue;
    text.insert(text.begin() + static_cast<int>(line.number) - 1,
                line.text + (line.unended ? "" : "\n"));
  }
  return join(text, "");
}

TEST(Diff, ShowsEveryDifference) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    std::array<std::string, 2> texts;
    for (auto& text : texts) {
      for (auto left = random() % 60; left > 0; --left) text += "ab\n\n"[random() % 4];
    }
    ASSERT_EQ(patched(texts[0], diff_lines(texts[0], texts[1])), texts[1]) << seed;
  }
  std::array<std::string, 2> unlike;
  for (int line = 0; line < 5000; ++line) unlike.at(line % 2) += cat(line, '\n');
  EXPECT_EQ(patched(unlike[0], diff_lines(unlike[0], unlike[1])), unlike[1]);
}

TEST(Diff, ShowsNoMoreThanItMust) {
  std::string marks;
  for (const auto& line :
       diff_lines("a\n1\n2\n3\n4\n5\n6\n7\n8\n", "1\n2\n3\n4\n5\n6\n7\n8\nz\n")) {
    marks += cat(line.after_gap ? "|" : "", line.mark);
  }
  EXPECT_EQ(marks, "-   |   +");
  EXPECT_EQ(diff_lines("a\r\n", "b\r\n").back().text, "b");
  EXPECT_EQ(diff_lines("a\n", "a\r\n").back().text, "a\r");
}

TEST(Screen, FiltersAlikeHoweverTheBytesAreCut) {
  const struct {
    Mode mode;
    std::string_view written, shown;
  } cases[] = {
      {Mode::plain, "é€\r\n\x1b[1m\rx", "é€\n⟨U+001B⟩[1m⟨U+000D⟩x"},
      {Mode::drawing, "\x1b[1;31mé\x1b(B\r\n", "\x1b[1;31mé\x1b(B\r\n"},
      {Mode::drawing, "1\x1b]52;c;aGk=\a2\x1b]8;;http://x.example\x1b\\3", "123"},
      {Mode::drawing, "\x1bPtmux;\x1b\x1b]52;c;aGk=\a\x1b\\.", "."},
      {Mode::drawing, "\x1b[21t\x1b[5i\x1b%@\x05.", "."},
      {Mode::drawing, "\xc2\x9dx\x9dy", "x\xef\xbf\xbdy"},
      {Mode::drawing, "\x1b\n]0;x", "]0;x"},
  };
  for (const auto& [mode, written, shown] : cases) {
    for (std::size_t cut = 0; cut <= written.size(); ++cut) {
      ScreenFilter filter(mode);
      const auto first = filter.pass(written.substr(0, cut));
      EXPECT_EQ(first + filter.pass(written.substr(cut)), shown) << cut;
    }
  }
}

}  // namespace
}  // namespace postern::sandbox

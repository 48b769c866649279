// Finds what an outgoing mail has in common with other texts, however either is wrapped or quoted.
#pragma once

#include <unordered_map>
#include "policy/warnings.hpp"

namespace postern::policy {

// Sizes count the bytes that survive rewrapping and quoting: all but white space and ">".
constexpr std::size_t kPassage = 40;  // About eight words.
// Of the subject, the words and the files together, so many bytes are compared.
constexpr std::size_t kMostCompared = std::size_t{4} << 20;

struct Stretch {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t size() const { return end - begin; }
};

struct Match {
  const SeenMail* mail;
  Stretch span;
};

// What the agent wrote, in the mail and in its files, indexed at every position.
class Passages {
 public:
  explicit Passages(const OutgoingMail& mail);

  bool is_cut() const { return cut_; }
  void find_in(std::string_view source, const SeenMail& mail, std::vector<Match>& out) const;
  // A line of a source that is too short for a passage, such as an event's title: for each time
  // that it stands here as whole words, the line that it stands in.
  std::vector<std::string_view> lines_with(std::string_view phrase) const;
  std::string_view text(Stretch span) const;
  // The span without the parts of words and the punctuation at its ends.
  std::string_view whole_words(Stretch span) const;

 private:
  std::size_t slot(std::string_view text, std::size_t at) const;
  std::pair<Stretch, std::size_t> extend(std::string_view source, std::size_t at,
                                         std::size_t ours) const;

  std::string text_;
  bool cut_ = false;
  std::string letters_;
  std::vector<std::uint32_t> offsets_;  // Of each letter in the text.
  std::vector<std::uint32_t> heads_;
  std::vector<std::uint32_t> next_;
  // Where each word begins, by its first bytes. It is made when a phrase is first sought.
  mutable std::optional<std::unordered_map<std::string, std::vector<std::uint32_t>>> words_;
};

}  // namespace postern::policy

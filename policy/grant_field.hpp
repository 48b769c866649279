// One value of a grant and the path of keys that leads to it.
#pragma once

#include "policy/grant_document.hpp"

namespace postern::policy {

// Each reader throws an Error that says where.
class Field {
 public:
  Field(const GrantNode& node, std::string path) : node_(&node), path_(std::move(path)) {}

  [[noreturn]] void refuse(std::string_view message) const;
  // A table that holds only keys that belong in it.
  void require_table() const;
  std::optional<Field> find(std::string_view key) const;
  Field require(std::string_view key, std::string_view advice) const;
  // The tables of [[key]]. One written as [key] stands for a list of one.
  std::vector<Field> tables(std::string_view key) const;

  bool boolean() const;
  int count() const;
  std::string_view text(std::string_view example) const;
  // Whether it is the second of the two words.
  bool chooses(std::string_view first, std::string_view second) const;
  Seconds duration() const { return take(parse_duration(text("\"30d\""))); }
  // A bare string stands for a list of one.
  std::vector<Field> items() const;

  template <class T>
  T take(Result<T> result) const {
    if (!result) refuse(result.error().message());
    return std::move(result).value();
  }

 private:
  [[noreturn]] void must_be(std::string_view what) const;
  Field member(const GrantNode& child) const;

  const GrantNode* node_;
  std::string path_;
};

}  // namespace postern::policy

// The only kind of address that a page can link to, post to or load.
#pragma once

#include <string>
#include <string_view>

namespace postern::web {

// A path of this origin. No input can give it a scheme or a host, or climb out of its prefix.
class LocalUrl {
 public:
  // Slashes in `path` separate segments.
  explicit LocalUrl(std::string_view path);

  // One more segment. An empty one gives a final slash.
  LocalUrl operator/(std::string_view segment) const;
  LocalUrl with_query(std::string_view name, std::string_view value) const;
  std::string str() const { return path_ + query_; }

 private:
  void add(std::string_view segment);

  std::string path_ = "/";
  std::string query_;
};

}  // namespace postern::web

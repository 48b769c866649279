// The members of a ZIP file or of a compound file ([MS-CFB]), as libgsf finds them.
#pragma once

#include <memory>
#include <stdexcept>

#include "policy/values/text.hpp"

namespace postern::mime::office {

// Its message is a note that says why a file gives no text.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};
Refusal damaged();
Refusal needs_password();
// "It is refused, since `reason`."
Refusal beyond_limit(std::string_view reason);

constexpr std::size_t kMostUnpacked = std::size_t{64} << 20;

// Each function throws Refusal if the file is damaged or unpacks to too much.
class Archive {
 public:
  // The bytes must outlive it.
  explicit Archive(std::string_view bytes);

  // The names at the top.
  Strings names() const;
  bool has(std::string_view path) const { return find(path) != nullptr; }
  std::optional<std::string> read(std::string_view path);

 private:
  std::shared_ptr<void> find(std::string_view path) const;

  std::shared_ptr<void> root_;
  std::size_t room_ = kMostUnpacked;
};

// Starts libgsf. It comes before confinement.
void load_archives();

}  // namespace postern::mime::office

// The file that is given to `postern restore`.
#include <sys/mman.h>
#include <unistd.h>

#include "gateway/base/crypto.hpp"
#include "gateway/features/upkeep/archive.hpp"
#include "tests/fuzz/support/fuzz.hpp"

namespace postern::fuzz {
namespace {

std::string stream_in(std::string_view bytes) {
  const Descriptor file(::memfd_create("backup", MFD_CLOEXEC));
  require(::write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes), "there is a file");
  // The work on a passphrase is slow by design.
  upkeep::ArchiveReader archive(cat("/proc/self/fd/", file.get()),
                                []() -> std::string { throw invalid("No password came."); });
  std::string stream;
  for (auto piece = archive.read(); !piece.empty(); piece = archive.read()) stream += piece;
  return stream;
}

// Not `attempt`, which warns of a refusal: here one is due.
bool is_refused(std::string_view bytes) {
  try {
    stream_in(bytes);
    return false;
  } catch (const Error&) {
    return true;
  }
}

std::string file_of(std::string_view stream) {
  const std::string key(32, 'k');
  return cat("postern backup 1\nO", key, crypto::seal(key, "piece 0", stream));
}

void file(std::string_view text) {
  attempt([&] { stream_in(text); });
}

// The second field is written over the file, at the place that the first names.
void damage(std::string_view text) {
  const auto place = static_cast<std::size_t>(parse_integer(take_field(text)).value_or(0));
  const auto patch = take_field(text);
  const auto good = file_of(text);
  require(stream_in(good) == text, "a backup reads back");
  const auto bad = std::string(good).replace(place % (good.size() + 1), patch.size(), patch);
  require(bad == good || is_refused(bad), "a changed backup is refused");
  require(is_refused(good.substr(0, place % good.size())), "a backup that is cut is refused");
}

}  // namespace

std::vector<Parser> parsers() {
  return {
      {"file", file, "e2e/upkeep/backup*", file_of("{}\nSQLite format 3")},
      {"damage", damage, "e2e/upkeep/backup*", fields({"17", "O", "{}\nSQLite format 3"})},
  };
}

}  // namespace postern::fuzz

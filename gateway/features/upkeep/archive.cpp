#include "gateway/features/upkeep/archive.hpp"

#include <fcntl.h>

#include "gateway/base/crypto.hpp"

namespace postern::upkeep {
namespace {

constexpr std::string_view kName = "postern backup ";
constexpr std::string_view kHead = "postern backup 1\n";
constexpr std::size_t kSaltBytes = 32;
constexpr std::size_t kPiece = std::size_t{1} << 20;

Error damaged(std::string_view path) {
  return invalid(cat(path, " is damaged or cut short. Use another copy of it."));
}

}  // namespace

ArchiveWriter::ArchiveWriter(const std::string& path, std::string_view passphrase) : file_(path) {
  const auto salt = crypto::random_bytes(kSaltBytes);
  key_ = passphrase.empty() ? salt : crypto::key_from_passphrase(passphrase, salt);
  file_.write(cat(kHead, passphrase.empty() ? 'O' : 'P', salt));
}

void ArchiveWriter::write(std::string_view bytes) {
  pending_ += bytes;
  for (; pending_.size() >= kPiece; pending_.erase(0, kPiece)) {
    write_piece(std::string_view(pending_).substr(0, kPiece));
  }
}

void ArchiveWriter::finish() {
  write_piece(pending_);
  file_.finish();
}

void ArchiveWriter::write_piece(std::string_view bytes) {
  file_.write(crypto::seal(key_, cat("piece ", pieces_++), bytes));
}

ArchiveReader::ArchiveReader(std::string path, const std::function<std::string()>& passphrase)
    : path_(std::move(path)), file_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_) throw file_error("read", path_);
  const auto head = read_up_to(file_, kHead.size() + 1 + kSaltBytes, path_);
  if (!head.starts_with(kName) || head.size() != kHead.size() + 1 + kSaltBytes) {
    throw invalid(cat(path_, " is not a backup. Name a file that `postern backup` wrote."));
  }
  if (!head.starts_with(kHead)) {
    throw invalid(cat(path_, " was written by a newer Postern. Upgrade Postern."));
  }
  has_passphrase_ = head[kHead.size()] == 'P';
  if (!has_passphrase_ && head[kHead.size()] != 'O') throw damaged(path_);
  key_ = head.substr(kHead.size() + 1);
  if (has_passphrase_) key_ = crypto::key_from_passphrase(passphrase(), key_);
}

std::string ArchiveReader::read() {
  if (ended_) return "";
  auto piece = crypto::unseal(key_, cat("piece ", pieces_),
                              read_up_to(file_, kPiece + crypto::kSealBytes, path_));
  if (!piece && pieces_ == 0 && has_passphrase_) {
    throw invalid(cat("The passphrase is wrong, or ", path_, " is damaged. Nothing was restored."));
  }
  if (!piece) throw damaged(path_);
  ++pieces_;
  ended_ = piece->size() < kPiece;
  return std::move(*piece);
}

}  // namespace postern::upkeep

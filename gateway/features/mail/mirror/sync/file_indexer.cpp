#include "gateway/features/mail/mirror/sync/file_indexer.hpp"

#include <atomic>
#include "gateway/features/mail/mirror/sync/masking.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mirror {
namespace {

constexpr std::size_t kStepMessages = 64;
constexpr std::size_t kStepBytes = std::size_t{1} << 20;
// Limits for one message. What lies beyond them is not searched, and a search says so.
constexpr std::size_t kMostDownloaded = std::size_t{10} << 20;
constexpr std::size_t kMostFiles = 20;
constexpr std::size_t kMostText = std::size_t{1} << 20;

}  // namespace

struct FileIndexer::Item {
  MessageRow row;
  Record original;
  std::optional<std::string> bytes;
  // Where the server has it, if the mirror lacks its bytes.
  std::optional<connectors::Location> location;
};

bool may_have_text(const mime::Attachment& file) {
  const auto is = [&](std::string_view type) { return file.content_type.starts_with(type); };
  return !is("image/") && !is("audio/") && !is("video/") &&
         file.content_type.find("-signature") == npos;
}

std::vector<FileIndexer::Item> FileIndexer::next_items() {
  return replica_.store.read([&](Reader& reader) {
    std::vector<Item> items;
    const auto waiting = reader.with_files(FileState::waiting);
    for (std::size_t bytes = 0; items.size() < kStepMessages && bytes < kStepBytes;) {
      auto row = reader.message(waiting(at_most_));
      if (!row) break;
      at_most_ = row->position - 1;
      Item& item = items.emplace_back(Item{*row, reader.original(*row), reader.raw(*row)});
      bytes += item.original.message.text.size() + (item.bytes ? item.bytes->size() : kStepBytes);
      if (item.bytes) continue;
      for (const auto& copy : reader.copies(row->position)) {
        if (const auto folder = reader.folder(copy.folder))
          item.location = {folder->folder.name, folder->state.validity, copy.key};
      }
    }
    return items;
  });
}

// False if the message has to wait for a later pass.
bool FileIndexer::download(Item& item) {
  std::uint64_t size = 0;
  for (const auto& file : item.original.message.attachments) size += file.size;
  if (size > kMostDownloaded) return true;
  if (!item.location || !copier_.has_room_to_spare()) return false;
  try {
    item.bytes = copier_.download(item.row.id, *item.location);
  } catch (const Error& error) {
    if (error.code() == Code::not_found || error.code() == Code::conflict) return false;
    copier_.mailbox().folders();  // Throws if it is the server that fails, and not the message.
  }
  return true;
}

FileReading FileIndexer::read(Item item, Terms& terms) {
  FileReading reading{item.row.position, item.row.id};
  const mime::Message& mail = item.original.message;
  std::string all;
  std::size_t count = 0;
  for (const auto& file : mail.attachments) {
    if (!may_have_text(file)) continue;
    const bool within_limits = item.bytes && ++count <= kMostFiles && all.size() < kMostText;
    auto found =
        within_limits ? parser_.attachment(*item.bytes, file.id, true) : Error(Code::too_large, "");
    auto content = found ? std::move(found).value() : mime::AttachmentContent();
    if (!content.text || content.text->empty()) {
      if (file.size > 0) reading.state = FileState::partly;
      continue;
    }
    content.bytes = {};
    // As a stranger's, which hides the most: the index must hold nothing that a later reading
    // hides.
    mask(content, mail, false, item.original.hidden);
    const auto text = content.text.value_or("");
    if (all.size() + text.size() > kMostText) reading.state = FileState::partly;
    add_file_text(all, content.about.filename, utf8_prefix(text, kMostText - all.size()));
  }
  terms = terms_of_files(all);
  if (!terms.body.empty()) reading.text = compress(all);
  return reading;
}

bool FileIndexer::step() {
  auto items = next_items();
  if (items.empty()) return false;
  std::erase_if(items, [&](Item& item) { return !item.bytes && !download(item); });
  index(std::move(items), std::launch::async);
  return true;
}

void FileIndexer::step_aside() {
  if (aside_.valid() && aside_.wait_for(Seconds(0)) != std::future_status::ready) return;
  if (aside_.valid()) aside_.get();
  aside_ = std::async(std::launch::async, [this] {
    auto items = next_items();
    std::erase_if(items, [](const Item& item) { return !item.bytes; });
    index(std::move(items), std::launch::deferred);
  });
}

// `helper` says whether a second thread takes part.
void FileIndexer::index(std::vector<Item> items, std::launch helper) {
  if (items.empty()) return;
  std::vector<FileReading> readings(items.size());
  std::vector<Terms> terms(items.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < items.size(); i = next++)
      readings[i] = read(std::move(items[i]), terms[i]);
  };
  // One thread masks a text while the other waits for its worker.
  auto other = std::async(items.size() > 1 ? helper : std::launch::deferred, work);
  work();
  other.get();
  if (storing_.valid()) storing_.get();
  storing_ = std::async(std::launch::async, [this, readings = std::move(readings),
                                             terms = std::move(terms)]() mutable {
    const Batch<FileReading> batch{std::move(readings), Inversion(std::exchange(terms, {}))};
    replica_.store.write([&](Writer& writer) { writer.add_files(batch); });
  });
}

void FileIndexer::finish() {
  if (aside_.valid()) aside_.get();
  if (storing_.valid()) storing_.get();
}

}  // namespace postern::mirror

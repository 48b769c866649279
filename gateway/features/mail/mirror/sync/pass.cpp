#include "gateway/features/mail/mirror/sync/pass.hpp"
#include "gateway/features/mail/mirror/sync/file_indexer.hpp"

namespace postern::mirror {
namespace {

// So many of each folder's newest come before the rest of any.
constexpr std::size_t kNewest = 500;
constexpr std::chrono::milliseconds kGlanceEvery{250};
// Listing INBOX gets at most one part of the time in so many, however large it is.
constexpr int kGlanceShare = 10;

// The other folders are looked at again before more attachments are read.
constexpr Seconds kLongestIndexing{60};

int urgency(const FolderRow& row) {
  switch (row.folder.role) {
    case Role::inbox:
      return 0;
    case Role::sent:
    case Role::drafts:
      return 1;
    case Role::junk:
    case Role::trash:
      return 3;
    default:
      return 2;
  }
}

}  // namespace

void Pass::run() {
  const auto last_orphan = replica_.store.read([](Reader& reader) { return reader.last_orphan(); });
  copier_.count_downloads();
  copier_.meter().forgive();
  auto folders = copier_.list_folders();
  const auto unchanged = copier_.pass_over_unchanged(folders);
  std::ranges::stable_sort(folders, {}, urgency);
  replica_.store.write([](Writer& writer) { writer.retry_failed(); });

  Strings names;
  for (const auto& row : folders) {
    const auto& name = row.folder.name;
    if (!contains(unchanged, name) && !list(row)) continue;
    names.push_back(name);
    if (row.folder.role == Role::inbox && inbox_.empty()) {
      inbox_ = name;
      next_glance_ = Stopwatch::now() + kGlanceEvery;
    }
    glance_at_inbox();
  }
  total_ = done_ + replica_.store.read([](Reader& reader) { return reader.queued_count(); });
  if (total_ > 0) report_(done_, total_);

  // What is hidden in a mail depends on whether the owner has written to its sender.
  const auto sent =
      std::ranges::find(folders, Role::sent, [](const FolderRow& row) { return row.folder.role; });
  if (sent != folders.end() && !sent->filled && contains(names, sent->folder.name)) {
    attempt(sent->folder.name, [&](const FolderRow& row) { fetch(row, Queue::backlog, kNewest); });
  }
  for (const auto most : {kNewest, SIZE_MAX}) {
    std::erase_if(names, [&](const std::string& name) {
      return !attempt(name, [&](const FolderRow& row) {
        fetch(row, Queue::fresh);
        fetch(row, Queue::backlog, most);
        fetch(row, Queue::retry);
        if (!row.filled) replica_.store.write([&](Writer& writer) { writer.mark_filled(row); });
      });
    });
  }
  if (copier_.meter().is_throttled()) pause_ = copier_.meter().reason(true);
  // Mail may have moved into a folder that was put off.
  if (put_off_.empty()) sweep(last_orphan);
  if (whole_ && pause_.empty())
    replica_.store.write([](Writer& writer) { writer.mark_complete(); });
  index_files();
}

bool Pass::list(const FolderRow& row) {
  const auto& name = row.folder.name;
  if (copier_.meter().is_throttled() && row.folder.role != Role::inbox &&
      row.folder.role != Role::sent) {
    put_off_.push_back(name);
    pause_ = copier_.meter().reason(true);
    return false;
  }
  if (!attempt(name, [&](const FolderRow&) { copier_.list(name); })) return false;
  if (auto why = copier_.withheld(name); !why.empty()) failures_[name] = std::move(why);
  return true;
}

void Pass::index_files() {
  const auto end = Stopwatch::now() + kLongestIndexing;
  FileIndexer indexer(replica_, copier_, file_parser_);
  while (indexer.step()) {
    copier_.mailbox();  // Throws once the account is stopped.
    glance_at_inbox();
    if (Stopwatch::now() < end) continue;
    unsettled_ = true;
    break;
  }
  indexer.finish();
}

// Tries twice, since the folder may have been renumbered or removed since it was listed.
bool Pass::attempt(const std::string& folder, const std::function<void(const FolderRow&)>& step) {
  for (bool again = false;; again = true) {
    const auto row = replica_.store.read([&](Reader& reader) { return reader.folder(folder); });
    if (!row) return false;
    try {
      step(again ? copier_.list(folder) : *row);
      return true;
    } catch (const Error& error) {
      if (error.code() == Code::unauthorized) throw;
      if (again) {
        failures_[folder] = error.message();
        whole_ = false;
        return false;
      }
    }
    copier_.list_folders();
  }
}

void Pass::fetch(const FolderRow& folder, Queue queue, std::size_t most) {
  const bool is_glance = queue == Queue::fresh && folder.folder.name == inbox_;
  FileIndexer files(replica_, copier_, file_parser_);
  const auto progress = [&](std::size_t count) {
    done_ += count;
    report_(done_, std::max(done_, total_));
    if (!is_glance) glance_at_inbox();
    if (queue == Queue::backlog) files.step_aside();
  };
  const auto shortfall = copier_.fetch(
      folder,
      {.queue = queue, .most = most, .can_wait = queue != Queue::fresh, .progress = progress});
  files.finish();
  if (!shortfall.pause.empty()) pause_ = shortfall.pause;
  if (shortfall.missing > 0 && queue != Queue::retry) unsettled_ = true;
  if (shortfall.refused > 0) {
    failures_[folder.folder.name] =
        cat(counted(static_cast<std::int64_t>(shortfall.refused), "message"),
            " could not be fetched. ", shortfall.reason);
  }
}

// New mail must not wait for the end of a long pass.
void Pass::glance_at_inbox() {
  const auto began = Stopwatch::now();
  if (inbox_.empty() || began < next_glance_) return;
  const bool worked = attempt(inbox_, [&](const FolderRow&) {
    const auto row = copier_.list(inbox_);
    const auto took = Stopwatch::now() - began;
    next_glance_ = began + std::max<Stopwatch::duration>(kGlanceEvery, took * kGlanceShare);
    fetch(row, Queue::fresh);
  });
  if (!worked) inbox_.clear();
}

// What had no copy when the pass began, and has none now, was deleted and not moved.
void Pass::sweep(std::int64_t last_orphan) {
  for (bool more = last_orphan > 0; more;) {
    replica_.store.write([&](Writer& writer) { more = writer.sweep(last_orphan); });
    copier_.mailbox();  // Throws once the account is stopped.
    glance_at_inbox();
  }
  replica_.store.in_snapshot(
      [&](Reader& reader) { unsettled_ = unsettled_ || reader.last_orphan() > 0; });
}

}  // namespace postern::mirror

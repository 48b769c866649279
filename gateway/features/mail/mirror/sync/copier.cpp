#include "gateway/features/mail/mirror/sync/copier.hpp"

#include <exception>
#include <set>

#include "gateway/features/mail/mirror/sync/ingest.hpp"

namespace postern::mirror {
namespace {

using Stopwatch = std::chrono::steady_clock;

constexpr std::size_t kFirstBatch = 32;
constexpr std::size_t kSmallBatch = 16;
constexpr std::size_t kLargestBatch = 192;
// New mail waits for the batch that is under way.
constexpr std::chrono::milliseconds kBatchTime{300};
// Where new mail cannot be told from old by its key, what arrived within this time is new.
constexpr std::chrono::hours kRecent{24};

// It moves once a day, since each move costs a whole listing.
std::optional<Time> start_of_history(const AccountOptions& options) {
  if (!options.history) return std::nullopt;
  return std::chrono::floor<std::chrono::days>(options.clock() - *options.history);
}

Admission admission_of(const Meta& meta, const FolderRow& row, const connectors::Listing& listing,
                       std::optional<Time> since, Time now) {
  const bool renumbered = row.state.validity != listing.validity;
  const bool deepened = row.since && (!since || *since < *row.since);
  if (row.version == 0 || renumbered || deepened) {
    if (!meta.complete) return {Queue::backlog, meta.resumed};
    return {Queue::backlog, renumbered && row.filled ? Time() : now - kRecent};
  }
  // While a first sync runs, an unknown message may be an old one that has been moved.
  return {Queue::fresh, meta.complete ? Time() : meta.resumed.value_or(meta.born - kRecent)};
}

bool shows_no_change(const connectors::Listing& listing, const connectors::FolderState& known) {
  return !listing.complete && listing.entries.empty() && !listing.is_gone &&
         listing.validity == known.validity && listing.cursor == known.cursor;
}

// Sizes batches so that each takes about kBatchTime, and narrows a failure down to one message.
class Pace {
 public:
  std::size_t size() const { return size_; }
  void succeeded(Stopwatch::duration took) {
    failures_ = 0;
    // What every batch costs, such as round trips to a distant server, no smaller one saves.
    quickest_ = std::min(quickest_, took);
    took -= quickest_;
    if (took < kBatchTime / 2 || size_ < kSmallBatch) size_ = std::min(size_ * 2, kLargestBatch);
    if (took > kBatchTime && size_ > kSmallBatch) size_ = std::max(size_ / 2, kSmallBatch);
  }
  // Tells whether the one message that was asked for is to blame.
  bool failed(std::size_t asked) {
    size_ = 1;
    if (asked > 1 || ++failures_ < 2) return false;
    failures_ = 0;
    return true;
  }

 private:
  std::size_t size_ = kFirstBatch;
  Stopwatch::duration quickest_ = Stopwatch::duration::max();
  int failures_ = 0;
};

struct CopyResult {
  std::set<std::string> keys;
  std::optional<Error> error;  // The server's. Any other is thrown.
  bool cut = false;            // It ran out of room.
};

struct NoRoom {};

CopyResult copied(connectors::Mailbox& mailbox, const FolderRow& folder,
                  const std::vector<Copy>& copies, const connectors::FetchLimits& limits,
                  std::int64_t room, Ingest& ingest) {
  auto keys = mapped(copies, [](const auto& copy) { return copy.key; });
  CopyResult result;
  std::exception_ptr own_failure;
  try {
    mailbox.fetch(folder.folder.name, folder.state.validity, keys, limits,
                  [&](connectors::Fetched fetched) {
                    if (own_failure || !result.keys.insert(fetched.key).second) return;
                    room -= std::ssize(fetched.bytes);
                    try {
                      ingest.add(std::move(fetched));
                    } catch (...) {
                      own_failure = std::current_exception();
                    }
                    if (room < 0) throw NoRoom();
                  });
  } catch (const NoRoom&) {
    result.cut = true;
  } catch (const Error& error) {
    if (error.code() != Code::upstream) throw;
    result.error = error;
  }
  if (own_failure) std::rethrow_exception(own_failure);
  return result;
}

}  // namespace

void assign_roles(std::vector<Folder>& folders, const std::map<Role, std::string>& roles) {
  for (const auto& [role, name] : roles) {
    for (auto& folder : folders) {
      if (folder.role == role) folder.role = Role::none;
      if (folder.name == name) folder.role = role;
    }
  }
}

connectors::Mailbox& Copier::mailbox() {
  const std::lock_guard lock(mutex_);
  if (cancelled_) {
    throw Error(Code::upstream, cat("The account ", replica_.options.name,
                                    " is being closed or changed. Try again."));
  }
  if (!mailbox_) mailbox_ = replica_.options.open();
  return *mailbox_;
}

void Copier::hang_up() {
  std::unique_ptr<connectors::Mailbox> closing;  // Outlasts the lock.
  const std::lock_guard lock(mutex_);
  closing.swap(mailbox_);
  meter_.restart();
}

void Copier::wake() {
  const std::lock_guard lock(mutex_);
  if (mailbox_) mailbox_->wake();
}

void Copier::cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  if (mailbox_) mailbox_->cancel();
}

void Copier::count_downloads() { meter_.count(mailbox().traffic()); }

std::int64_t Copier::room(bool can_wait) {
  count_downloads();
  return meter_.room(can_wait);
}

void Copier::require_room() {
  if (room(false) <= 0) throw Error(Code::upstream, meter_.reason(false));
}

std::vector<FolderRow> Copier::list_folders() {
  require_room();
  for (bool stored = false; !stored;) {
    auto lists = replica_.folder_lists.load();
    auto folders = mailbox().folders();
    const auto unlabelled = mailbox().unlabelled_folder();
    assign_roles(folders, replica_.options.roles);
    replica_.store.write([&](Writer& writer) {
      stored = replica_.folder_lists.compare_exchange_strong(lists, lists + 1);
      if (!stored) return;
      writer.set_folders(folders);
      writer.set_unlabelled(unlabelled);
    });
  }
  return replica_.store.read([](Reader& reader) { return reader.folders(); });
}

FolderRow Copier::list(const std::string& folder) {
  require_room();
  const auto since = start_of_history(replica_.options);
  for (bool applied = false;;) {
    Meta meta;
    const auto row = replica_.store.read([&](Reader& reader) {
      meta = reader.meta();
      return reader.folder(folder);
    });
    if (!row) throw Error(Code::conflict, cat("The folder ", in_quotes(folder), " is gone."));
    if (applied) return *row;
    const auto known = row->since == since ? row->state : connectors::FolderState();
    const auto listing = mailbox().list(folder, known, since);
    withheld_[folder] = listing.withheld;
    count_downloads();
    // A first sync looks at INBOX often, and must not wait for the writer each time.
    if (row->version > 0 && row->since == since && shows_no_change(listing, row->state))
      return *row;
    const auto admission = admission_of(meta, *row, listing, since, replica_.options.clock());
    replica_.store.write(
        [&](Writer& writer) { applied = writer.apply(*row, listing, since, admission); });
  }
}

Strings Copier::pass_over_unchanged(const std::vector<FolderRow>& folders) {
  const auto since = start_of_history(replica_.options);
  std::map<std::string, connectors::FolderState> known;
  for (const auto& row : folders) {
    if (row.version > 0 && row.since == since && row.folder.role != Role::inbox)
      known[row.folder.name] = row.state;
  }
  Strings names;
  const auto cursors = mailbox().unchanged(known, since);
  count_downloads();
  if (cursors.empty()) return names;
  replica_.store.write([&](Writer& writer) {
    for (const auto& row : folders) {
      const auto found = cursors.find(row.folder.name);
      if (found != cursors.end() &&
          writer.apply(row, {row.state.validity, found->second}, since, {}))
        names.push_back(row.folder.name);
    }
  });
  return names;
}

Shortfall Copier::fetch(const FolderRow& folder, const Portion& portion) {
  Ingest ingest(replica_, folder);
  Shortfall shortfall;
  Pace pace;
  auto limits = replica_.options.limits;
  limits.is_known = [this](const std::string& stable_id) {
    const auto id = replica_.names.message_id({.stable_id = stable_id});
    return replica_.store.read([&](Reader& reader) { return reader.position_of(id) != kNowhere; });
  };
  auto after = portion.after;
  for (std::size_t left = portion.most; left > 0;) {
    const auto began = Stopwatch::now();
    const auto bytes = room(portion.can_wait);
    // Small messages are asked for together, and cannot be stopped halfway.
    const auto fit = std::max<std::int64_t>(bytes, 0) / (limits.whole_up_to + 1) + 1;
    const auto copies = replica_.store.read([&](Reader& reader) {
      return reader.queued(folder.id, portion.queue, after, std::min({left, pace.size(), fit}));
    });
    if (copies.empty()) break;
    if (bytes <= 0) {
      shortfall.pause = meter_.reason(portion.can_wait);
      break;
    }
    const auto [keys, error, cut] = copied(mailbox(), folder, copies, limits, bytes, ingest);
    count_downloads();
    if (cut) {
      ingest.finish();
      continue;
    }
    if (error) {
      ingest.finish();
      mailbox().folders();  // Throws if it is the server that fails, and not a message.
      if (!pace.failed(copies.size())) continue;
      shortfall.reason = error->message();
    } else {
      ingest.flush();
      pace.succeeded(Stopwatch::now() - began);
    }
    for (const auto& copy : copies) {
      if (keys.contains(copy.key)) continue;
      replica_.store.write([&](Writer& writer) { writer.set_aside(copy); });
      ++(error ? shortfall.refused : shortfall.missing);
    }
    after = copies.back().rank;
    left -= copies.size();
    if (portion.progress) portion.progress(copies.size());
  }
  ingest.finish();
  if (!shortfall.pause.empty() && !portion.can_wait) throw Error(Code::upstream, shortfall.pause);
  return shortfall;
}

std::string Copier::download(std::string_view id, const connectors::Location& location) {
  const auto most = replica_.options.limits.most;
  std::optional<connectors::Fetched> found;
  mailbox().fetch(location.folder, location.validity, {&location.key, 1}, {most, most},
                  [&](connectors::Fetched fetched) { found = std::move(fetched); });
  count_downloads();
  // The scope was judged by the message that has this id, and by no other.
  if (!found || replica_.names.message_id(*found) != id) throw gone();
  if (found->extent != connectors::Extent::whole) {
    throw Error(Code::too_large, cat("The message is larger than the limit of ", most,
                                     " bytes (limits.message_bytes)."));
  }
  return std::move(found->bytes);
}

}  // namespace postern::mirror

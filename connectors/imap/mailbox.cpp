// A Mailbox on an IMAP server. Names and keys come from the mirror, and may be out of date.
#include "connectors/mailbox.hpp"

#include "connectors/folder_names.hpp"
#include "connectors/imap/changes.hpp"
#include "connectors/imap/directory.hpp"
#include "connectors/imap/download.hpp"
#include "connectors/imap/gmail.hpp"
#include "connectors/imap/pause.hpp"
#include "connectors/imap/survey.hpp"

namespace postern::connectors::imap {
namespace {

// 500 UIDs fit the 8,192 bytes of a command (RFC 7162 section 4) and any MESSAGELIMIT.
constexpr std::size_t kBatch = 500;
constexpr int kMaxDismissals = 12;     // Enough to find one message in a batch.
constexpr Seconds kRenewIdle{5 * 60};  // RFC 2177 allows 29 minutes; some servers allow less.
constexpr Seconds kLongestPoll{15};
// Servers only should, not must, announce new flags (RFC 3501 section 5.2).
constexpr Seconds kTrustAnnouncements{5 * 60};

std::int64_t uid_of(const std::string& key) {
  const auto uid = parse_integer(key).value_or(0);
  if (uid < 1 || uid > UINT32_MAX || cat(uid) != key) {
    throw invalid(cat(in_quotes(key), " is not the UID of a message."));
  }
  return uid;
}

// A server may take a keyword that it does not keep, and forget it with the session.
void require_keywords(const Selection& opened, const Strings& labels) {
  for (const auto& label : labels) {
    const auto& kept = opened.permanent_flags;
    if (!contains(kept, "\\*") && !contains(kept, lower(label))) throw no_labels();
    if (is_label(label)) continue;
    throw invalid(cat(in_quotes(label),
                      " cannot be a label on this server. Use one word of ASCII, such as To-do, "
                      "that mail programs do not use themselves."));
  }
}

class ImapMailbox final : public Mailbox {
 public:
  explicit ImapMailbox(Login login) : login_(std::move(login)) {}

  std::vector<Folder> folders() override {
    std::vector<Folder> all;
    attempt([&] { all = directory_.refresh(connection()); });
    return all;
  }

  void create_folder(const Folder& folder) override {
    attempt([&] { directory_.create(connection(), folder); });
  }

  Listing list(const std::string& folder, const FolderState& known,
               std::optional<Time> since) override {
    Listing listing;
    attempt([&] { listing = scan(folder, known, since); });
    return listing;
  }

  std::map<std::string, std::string> unchanged(const std::map<std::string, FolderState>& known,
                                               std::optional<Time> since) override {
    std::map<std::string, std::string> cursors;
    attempt([&] {
      cursors = unchanged_at_gmail(connection(), directory_, known, since,
                                   [this](const std::string& folder) { open(folder, false); });
    });
    return cursors;
  }

  void fetch(const std::string& folder, const std::string& validity,
             std::span<const std::string> keys, const FetchLimits& limits,
             const std::function<void(Fetched)>& each) override {
    const auto cap = static_cast<std::size_t>(login_.quirks.search_cap);
    const auto size = cap > 0 ? std::min(cap, kBatch) : kBatch;
    std::vector<std::vector<std::int64_t>> batches((keys.size() + size - 1) / size);
    for (std::size_t i = 0; i < keys.size(); ++i) batches[i / size].push_back(uid_of(keys[i]));
    std::optional<Error> withheld;
    int dismissals = 0;
    for (std::size_t i = 0; i < batches.size(); ++i) {
      Download download(batches[i], limits, each);
      try {
        if (auto error = run(download, folder, validity)) withheld = std::move(error);
      } catch (const Dismissed& dismissed) {
        // Dovecot hangs up over a message that it cannot read. Halving saves the others.
        if (++dismissals > kMaxDismissals) throw;
        const auto left = download.pending_uids();
        if (left.size() == 1) withheld = dismissed;
        if (left.size() <= 1) continue;
        const auto middle = left.begin() + std::ssize(left) / 2;
        batches.emplace_back(left.begin(), middle);
        batches.emplace_back(middle, left.end());
      }
    }
    if (withheld) throw Error(*withheld);
  }

  void append(const std::string& folder, std::string_view bytes, Flags flags) override {
    if (bytes.empty() || contains(bytes, '\0')) {
      throw invalid("IMAP cannot store a message that is empty or holds a NUL byte.");
    }
    attempt([&] {
      const auto stored = directory_.locate(connection(), folder);
      const auto command = Command("APPEND").string(stored).text(write_flags(flags)).literal(bytes);
      const auto answer = connection().run(command, {}, &has_acted_);
      if (!answer.ok()) directory_.fail(connection(), folder, "add a message to", answer);
    });
  }

  void set_flags(const Location& where, Flags add, Flags remove) override {
    attempt([&] {
      if (!open_at(where)) throw no_such_message(where.folder);
      if (add != 0) store(where, '+', write_flags(add));
      if (remove != 0) store(where, '-', write_flags(remove));
    });
  }

  void check_labels(const std::string& folder, const Strings& labels) override {
    attempt([&] { require_keywords(open(folder, true), labels); });
  }

  void set_labels(const Location& where, const Strings& add, const Strings& remove) override {
    attempt([&] {
      if (!open_at(where)) throw no_such_message(where.folder);
      for (const auto* labels : {&add, &remove}) {
        require_keywords(connection().selection(), *labels);
        if (!labels->empty())
          store(where, labels == &add ? '+' : '-', cat('(', join(*labels, " "), ')'));
      }
    });
  }

  void move(const Location& where, const std::string& folder) override {
    attempt([&] {
      directory_.locate(connection(), folder);
      if (!open_at(where)) throw no_such_message(where.folder);
      if (folder == where.folder) return;
      // Gmail's mail cannot leave these two, and an expunge there may mean Trash.
      const bool stays =
          is_gmail(connection()) && (where.folder == directory_.all_mail() ||
                                     where.folder == directory_.announced(Role::sent));
      const bool can_move = connection().has("move") && !stays;  // RFC 6851.
      transfer(can_move ? "MOVE" : "COPY", where, folder);
      if (!can_move && !stays) expunge(where);
    });
  }

  std::optional<std::string> unlabelled_folder() const override { return directory_.all_mail(); }

  void label(const Location& where, const std::string& folder) override {
    attempt([&] {
      if (!is_gmail(connection())) return Mailbox::label(where, folder);
      if (!open_at(where)) throw no_such_message(where.folder);
      transfer("COPY", where, folder);
    });
  }

  void remove(const Location& where) override {
    attempt([&] {
      if (open_at(where) && !destroy_at_gmail(where)) expunge(where);
    });
  }

  bool wait(const std::string& folder, Seconds timeout) override {
    const auto deadline = net::after(timeout);
    bool changed = false;
    attempt([&] { changed = !wake_.take() && (catch_up(folder) || await_news(deadline)); });
    return changed;
  }

  Traffic traffic() const override { return traffic_; }

  void wake() override { wake_.raise(); }
  void cancel() override { cancel_.raise(); }

 private:
  // The open folder, if the server has announced every change since it was listed.
  struct Watch {
    std::string folder;
    std::string validity;
    std::string cursor;
    std::int64_t top = 0;
    net::Deadline trusted_until;
  };

  struct LastListing {
    FolderState state;
    std::optional<Time> since;
  };

  bool is_connected() const { return connection_ && connection_->usable(); }

  Connection& connection() {
    if (!is_connected()) {
      watch_ = {};
      open_folder_.clear();
      connection_.reset();
      connection_ = std::make_unique<Connection>(login_, cancel_, traffic_);
    }
    return *connection_;
  }

  // A connection can die at any time. Work that is safe to repeat gets a second one.
  void attempt(const std::function<void()>& work) {
    net::check_cancel(cancel_);
    require_no_pause(login_);
    // From fetch()'s callback, it would close the connection under that fetch.
    if (std::exchange(in_call_, true)) throw invalid("The mailbox is in use by another call.");
    const std::unique_ptr<bool, void (*)(bool*)> leave(&in_call_, [](bool* in) { *in = false; });
    has_acted_ = false;
    if (is_connected() && connection_->is_outdated()) connection_.reset();
    connection();
    for (const bool is_last : {false, true}) {
      if (is_last) require_no_pause(login_);
      try {
        return work();
      } catch (const net::Broken& broken) {
        if (has_acted_) {
          throw Error(Code::upstream,
                      cat("The server may or may not have made the change, so look ",
                          "before repeating it. Cause: ", broken.message()));
        }
        if (is_last) throw;
      }
    }
  }

  bool is_watching(const std::string& folder) const {
    return is_connected() && !watch_.folder.empty() && watch_.folder == folder;
  }

  const Selection& open(const std::string& folder, bool writable) {
    watch_ = {};
    open_folder_.clear();
    const auto stored = directory_.locate(connection(), folder);
    const auto answer = connection().select(stored, writable);
    if (!answer.ok()) directory_.fail(connection(), folder, "open", answer);
    if (!writable) open_folder_ = folder;
    connection().selection().only_unlabelled = folder == directory_.all_mail();
    return connection().selection();
  }

  void open(const std::string& folder, const std::string& validity, bool writable) {
    const auto& opened = open(folder, writable);
    if (opened.validity != validity) throw folder_renumbered(folder);
    if (writable && !opened.writable) {
      throw Error(Code::upstream, cat("The folder ", in_quotes(folder),
                                      " is read-only. Ask its owner for the right to change it."));
    }
  }

  std::optional<Error> run(Download& download, const std::string& folder,
                           const std::string& validity) {
    // An open folder shows only the messages that the server has announced.
    const auto last = download.pending_uids().back();
    bool is_open = is_connected() && open_folder_ == folder &&
                   connection().selection().validity == validity &&
                   last <= std::max(watch_.top, connection().selection().uid_next - 1);
    const auto reader = [&]() -> Connection& {
      if (!is_open || !is_connected()) open(folder, validity, false);
      is_open = true;
      return connection();
    };
    std::optional<Error> withheld;
    attempt([&] { withheld = download.run(reader); });
    return withheld;
  }

  // Opens the message's folder for writing. False if the message is gone, which a command on it
  // would pass over in silence.
  bool open_at(const Location& where) {
    const auto uid = uid_of(where.key);
    open(where.folder, where.validity, true);
    bool found = false;
    const auto& opened = connection().selection();
    const auto items = cat("(UID", label_item(opened), ")");
    const auto answer = connection().fetch(where.key, items, [&](std::int64_t of, Value& message) {
      found = found || (of == uid && is_shown(opened, message) == true);
      return true;
    });
    if (!answer.ok()) throw connection().refusal("find the message", answer);
    return found;
  }

  void transfer(std::string_view verb, const Location& where, const std::string& folder) {
    const auto stored = directory_.locate(connection(), folder);
    const auto command = Command(cat("UID ", verb, " ", where.key)).string(stored);
    const auto answer = connection().run(command, {}, &has_acted_);
    if (!answer.ok()) directory_.fail(connection(), folder, "move a message to", answer);
  }

  bool destroy_at_gmail(const Location& where) {
    if (!is_gmail(connection())) return false;
    directory_.refresh(connection());
    const auto trash = directory_.announced(Role::trash);
    if (where.folder == trash) return false;
    return destroy(connection(), where.key,
                   trash.empty() ? "" : directory_.locate(connection(), trash));
  }

  void store(const Location& where, char sign, std::string_view flags) {
    connection().require(Command(cat("UID STORE ", where.key, " ", sign, "FLAGS.SILENT ", flags)),
                         "change a message's flags");
  }

  // A bare EXPUNGE would also destroy what other programs have marked. So without UIDPLUS
  // (RFC 4315) the message is only marked, and stays for one of them to clear.
  void expunge(const Location& where) {
    store(where, '+', write_flags(kDeleted));
    if (!connection().has("uidplus")) return;
    connection().require(Command(cat("UID EXPUNGE ", where.key)), "remove a message");
  }

  // Staying in a folder saves reading all its flags again, and saves the server opening it, which
  // takes Dovecot half a second for 200,000 messages.
  std::optional<Changes> scan_watched(const std::string& folder, const FolderState& known,
                                      std::optional<Time> since) {
    const auto old = Cursor::resume(known, since);
    if (!old || !is_watching(folder) || watch_.validity != known.validity ||
        watch_.cursor != known.cursor || net::Clock::now() > watch_.trusted_until) {
      return std::nullopt;
    }
    if (is_gmail(connection())) return std::nullopt;  // It announces neither flags nor labels.
    auto& selection = connection().selection();
    if (!connection().run(Command("NOOP")).ok() || selection.altered) return std::nullopt;
    selection.news = false;
    watch_.cursor.clear();
    return find_arrivals(connection(), *old, since);
  }

  Listing scan(const std::string& folder, const FolderState& known, std::optional<Time> since) {
    auto changes = scan_watched(folder, known, since);
    if (!changes) {
      const auto validity = open(folder, false).validity;
      const auto old = validity == known.validity ? Cursor::resume(known, since) : std::nullopt;
      changes = find_changes(connection(), old, since);
      watch_ = {.folder = folder, .validity = validity};
      watch_.trusted_until = net::after(kTrustAnnouncements);
    }
    watch_.cursor = changes->cursor.str();
    watch_.top = changes->cursor.top;
    const auto count = static_cast<std::size_t>(changes->cursor.count);
    listed_[folder] = {{watch_.validity, watch_.cursor, count}, since};
    return {watch_.validity,
            watch_.cursor,
            changes->complete,
            std::move(changes->entries),
            std::move(changes->is_gone),
            connection().is_capped()
                ? cat("The server shows only the newest ", login_.quirks.folder_cap,
                      " messages. Move older mail into other folders, so that agents can find it.")
                : ""};
  }

  // Starts to watch the folder. True if it may have changed while nobody did.
  bool catch_up(const std::string& folder) {
    if (is_watching(folder)) return false;
    const auto found = listed_.find(folder);
    if (found == listed_.end()) {
      watch_ = {.folder = folder, .validity = open(folder, false).validity};
      return true;
    }
    const auto last = found->second;
    const auto listing = scan(folder, last.state, last.since);
    return listing.complete || !listing.entries.empty() || listing.is_gone;
  }

  bool await_news(net::Deadline deadline) {
    auto& selection = connection().selection();
    net::Duration pause(250);
    while (!selection.news) {
      if (wake_.take() || net::Clock::now() >= deadline) return false;
      if (connection().has("idle") &&
          connection().idle(std::min(deadline, net::after(kRenewIdle)), wake_)) {
        continue;
      }
      // Changes come in bursts, so the first looks are soon.
      pollfd woken{wake_.fd(), POLLIN, 0};
      if (net::poll_until({&woken, 1}, std::min(deadline, net::after(pause)), &cancel_)) continue;
      pause = std::min<net::Duration>(2 * pause, kLongestPoll);
      connection().require(Command("NOOP"), "look for new mail");
    }
    selection.news = false;
    return true;
  }

  Login login_;
  net::Signal cancel_;
  net::Signal wake_;
  Traffic traffic_{.daily_limit = login_.quirks.daily_download};
  std::unique_ptr<Connection> connection_;
  Directory directory_;
  Watch watch_;
  std::string open_folder_;  // If it was opened for reading alone.
  std::map<std::string, LastListing> listed_;
  bool in_call_ = false;
  bool has_acted_ = false;  // The current call has sent something that must not be sent twice.
};

}  // namespace
}  // namespace postern::connectors::imap

namespace postern::connectors {

std::unique_ptr<Mailbox> open_imap(Login login) {
  return std::make_unique<imap::ImapMailbox>(std::move(login));
}

}  // namespace postern::connectors

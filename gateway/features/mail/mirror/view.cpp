// The agent supplies every id. Searches and contacts are under search/.
#include "gateway/features/mail/mirror/view.hpp"

#include "gateway/features/mail/mirror/parts.hpp"
#include "gateway/features/mail/mirror/scoped_reader.hpp"
#include "gateway/features/mail/mirror/sync/masking.hpp"

namespace postern::mirror {
namespace {

bool is_filling(ScopedReader& scoped) {
  const auto meta = scoped.reader().meta();
  if (!meta.listed) return scoped.covers_account();
  return scoped.reader().any_unfilled() &&
         std::ranges::any_of(scoped.folders(), [](const FolderRow* row) { return !row->filled; });
}

bool has_failed(ScopedReader& scoped, const Progress& progress) {
  if (progress.down) return scoped.covers_account();
  return !progress.stale_folders.empty() &&
         std::ranges::any_of(scoped.folders(), [&](const FolderRow* row) {
           return contains(progress.stale_folders, row->folder.name);
         });
}

// What is needed to open a message's attachments.
struct Source {
  policy::ReadAccess access;
  Record original;
  std::optional<std::string> bytes;
  std::string folder;  // One in scope.
};

Error no_such_attachment() {
  return {Code::not_found,
          "The message has no attachment with that id. Read it to see its attachments."};
}

Source source_of(ScopedReader& scoped, const VisibleMessage& visible,
                 std::string_view attachment_id) {
  if (!visible.access.attachments) {
    throw Error(Code::denied,
                "The token may not read this message's attachments (mail.read.attachments).");
  }
  auto original = scoped.reader().original(visible.row);
  const auto& files = original.message.attachments;
  if (attachment_id != mime::kHtmlBody &&
      std::ranges::find(files, attachment_id, &mime::Attachment::id) == files.end())
    throw no_such_attachment();
  return {visible.access, std::move(original), scoped.reader().raw(visible.row),
          visible.folders.front()->folder.name};
}

}  // namespace

View::View(std::vector<std::shared_ptr<Account>> accounts, policy::ReadScope scope, Strings lost)
    : accounts_(std::move(accounts)), scope_(std::move(scope)), lost_(std::move(lost)) {}

void View::look(const Account& account, const std::function<void(ScopedReader&)>& work) const {
  account.parts_->replica.store.in_snapshot([&](Reader& reader) {
    ScopedReader scoped(reader, account.name(), scope_);
    work(scoped);
  });
}

std::vector<AccountFolder> View::folders() const {
  std::vector<AccountFolder> folders;
  for (const auto& account : accounts_) {
    look(*account, [&](ScopedReader& scoped) {
      for (const auto* row : scoped.folders()) folders.push_back({account->name(), row->folder});
    });
  }
  return folders;
}

std::optional<Mail> View::read(std::string_view id) const {
  std::optional<Mail> mail;
  for (const auto& account : accounts_) {
    look(*account, [&](ScopedReader& scoped) {
      if (const auto visible = scoped.see(id)) mail = scoped.mail(*visible);
    });
    if (mail) break;
  }
  return mail;
}

bool View::holds(std::string_view id) const {
  bool found = false;
  for (const auto& account : accounts_)
    look(*account, [&](ScopedReader& scoped) { found = scoped.see(id).has_value() || found; });
  return found;
}

std::vector<Summary> View::thread(std::string_view thread_id) const {
  std::vector<Summary> members;
  const auto root = thread_root(thread_id);
  if (!root) return members;
  for (const auto& account : accounts_) {
    look(*account, [&](ScopedReader& scoped) {
      for (const auto& visible : scoped.thread(*root)) members.push_back(scoped.summary(visible));
    });
    if (!members.empty()) break;
  }
  return members;
}

std::vector<Mail> View::read_in_thread(std::string_view thread_id,
                                       std::span<const std::string> ids) const {
  std::vector<Mail> mails;
  const auto root = thread_root(thread_id);
  for (const auto& account : accounts_) {
    look(*account, [&](ScopedReader& scoped) {
      for (const auto& id : ids) {
        const auto visible = scoped.see(id);
        if (!visible || !root) continue;
        scoped.place(*visible, *root);
        mails.push_back(scoped.mail(*visible));
      }
    });
    if (!mails.empty()) break;
  }
  return mails;
}

View::File View::attachment(std::string_view id, std::string_view attachment_id) const {
  return part(id, attachment_id == mime::kHtmlBody ? "" : attachment_id);
}

std::string View::html(std::string_view id) const {
  return part(id, mime::kHtmlBody).content.bytes;
}

View::File View::part(std::string_view id, std::string_view part_id) const {
  for (const auto& account : accounts_) {
    std::optional<Source> source;
    bool known = false;
    look(*account, [&](ScopedReader& scoped) {
      const auto visible = scoped.see(id);
      if (!visible) return;
      source = source_of(scoped, *visible, part_id);
      known = is_from_known(scoped.reader(), account->parts_->options, source->original.message);
    });
    if (!source) continue;
    auto& parts = *account->parts_;
    const auto bytes =
        source->bytes ? std::move(*source->bytes) : parts.server_calls.download(id, source->folder);
    File file{parts.replica.parser.attachment(bytes, part_id, true).value()};
    if (!source->access.file_secrets) {
      file.masked =
          mask(file.content, source->original.message, known, std::move(source->original.hidden));
    }
    return file;
  }
  throw Error(Code::not_found, "There is no message with that id. Take an `id` from a search.");
}

std::string View::source(std::string_view id) const {
  for (const auto& account : accounts_) {
    std::optional<std::string> folder, bytes;
    look(*account, [&](ScopedReader& scoped) {
      const auto visible = scoped.see(id);
      if (!visible || !visible->access.file_secrets) return;
      folder = visible->folders.front()->folder.name;
      bytes = scoped.reader().raw(visible->row);
    });
    if (folder)
      return bytes ? std::move(*bytes) : account->parts_->server_calls.download(id, *folder);
  }
  throw Error(Code::not_found, "That mail is no longer in the mailbox.");
}

// The server's own words are left out: they may name a folder that is out of scope.
Strings View::caveats() const {
  auto caveats = mapped(lost_, [](const std::string& name) {
    return cat("The account ", name,
               " has been removed, so none of its mail was looked at. Tell the owner.");
  });
  for (const auto& account : accounts_) {
    const auto progress = account->parts_->sync_loop.progress();
    look(*account, [&](ScopedReader& scoped) {
      if (is_filling(scoped)) {
        caveats.push_back(
            cat("The first sync of the account ", account->name(),
                " is unfinished, so results are partial: older mail may be missing."));
      }
      if (has_failed(scoped, progress)) {
        caveats.push_back(cat("The last sync of the account ", account->name(),
                              " failed, so results may be out of date. The owner can see why."));
      }
    });
  }
  return caveats;
}

bool View::is_stale() const {
  bool stale = false;
  for (const auto& account : accounts_) {
    const auto progress = account->parts_->sync_loop.progress();
    look(*account, [&](ScopedReader& scoped) { stale = stale || has_failed(scoped, progress); });
  }
  return stale;
}

bool View::partial() const {
  bool partial = false;
  for (const auto& account : accounts_) {
    look(*account, [&](ScopedReader& scoped) { partial = partial || is_filling(scoped); });
  }
  return partial;
}

}  // namespace postern::mirror

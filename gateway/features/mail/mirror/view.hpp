// The only way to read the mirror. It shows what one scope allows and gives no sign of the rest:
// not by id, thread, hit, snippet, count, cursor, contact or error.
#pragma once

#include <memory>

#include "gateway/features/mail/mirror/account.hpp"
#include "policy/authority.hpp"

namespace postern::mirror {

struct AccountFolder {
  std::string account;
  Folder folder;
};

struct Summary {
  std::string id;
  std::string thread_id;
  std::string account;
  std::vector<Folder> folders;  // Those in scope.
  Contact from;
  std::vector<Contact> to;
  std::string subject;
  Time date;            // Its Date header, else when it arrived.
  std::string snippet;  // Empty without access to bodies.
  bool unread = false;
  bool flagged = false;
  bool answered = false;
  bool bulk = false;
  Strings labels;
  bool has_attachment = false;
  std::string unreadable;
  Time received;  // By its server's clock.
  std::string message_id;
  std::int64_t depth = 0;  // How many references it has.
  // Where the snippet is from. In a hit of a search, it is where the words matched.
  enum class Place { start, text, file } snippet_place = Place::start;
  std::string snippet_file;  // That file's name.
};

struct Mail {
  Summary summary;
  // With secrets masked unless access.secrets, in file names too, and with no text and no
  // attachments without access.bodies. `date` is always set.
  mime::Message message;
  policy::ReadAccess access;
  bool masked = false;    // Something is hidden in this copy.
  Strings hidden;         // What other readers do not see. Only with access.secrets.
  bool security = false;  // It holds a code or a sign-in link, or warns of a change to an account.
};

struct Search {
  std::string query;  // Any text. search/query.hpp says how it is read.
  std::string account, folder;
  std::string from, to;  // A name or part of an address. `to` covers Cc.
  std::optional<Time> since, before;
  std::optional<bool> unread, has_attachment;
  bool only_with_secrets = false;  // For the owner's list of what was hidden.
  bool only_bounces = false;
  enum class Order { newest, best } order = Order::newest;
  std::size_t limit = 20;
  std::string cursor;
  // What the query's dates and its word "me" stand for.
  Time now = system_time();
  std::string time_zone = "UTC";
  Strings own_addresses;
};

struct Page {
  std::vector<Summary> messages;
  std::string next_cursor;
  Strings notes;  // What of a search was not understood, or not looked at.
};

struct CountedContact : Contact {
  int messages = 0;  // That name them.
  int written = 0;   // Those of them that are in Sent.
  Time last;
};

struct Contacts {
  std::vector<CountedContact> people;
  Strings notes;
};

// All that a grant's exclusions are compared with, in lower case.
Strings addresses_of(const mime::Message& m);
// `folders` are all that hold it, and `own` the owner's addresses in lower case.
policy::Circulation circulation_of(const mime::Message& m, const std::vector<Folder>& folders,
                                   Time received, const Strings& own);

class ScopedReader;

class View {
 public:
  // `lost` are the accounts that the scope names, and that have been removed.
  View(std::vector<std::shared_ptr<Account>> accounts, policy::ReadScope scope, Strings lost = {});

  std::vector<AccountFolder> folders() const;
  // Throws `invalid` for a cursor that is none, and `not_found` for an account or
  // folder that is missing or out of scope.
  Page search(const Search& search) const;
  std::optional<Mail> read(std::string_view id) const;
  bool holds(std::string_view id) const;
  // Oldest first, across folders. Empty if the scope holds none of it.
  std::vector<Summary> thread(std::string_view thread_id) const;
  // Some messages that thread() has named. Any that has left the scope since is left out.
  std::vector<Mail> read_in_thread(std::string_view thread_id,
                                   std::span<const std::string> ids) const;
  // People whose name or address matches, the likeliest first.
  Contacts contacts(std::string_view query, std::size_t limit) const;

  // From the mirror or else the server. `not_found` outside the scope, `denied` without access to
  // attachments. The text and file name are masked as the mail is, but the bytes are as they came:
  // `masked` says that they hold a secret that this reader must not see.
  struct File {
    mime::AttachmentContent content;
    bool masked = false;
  };
  File attachment(std::string_view id, std::string_view attachment_id) const;

  // Its HTML, in which nothing is masked. It needs the same access, and is for no agent's eyes.
  std::string html(std::string_view id) const;

  // All its bytes, and so only for a scope that shows secrets in attachments. Throws `not_found`.
  std::string source(std::string_view id) const;

  // Mail that has come since the cursor, in order of arrival, each once and none missed. What a
  // first sync finds is not new, and nor is a move. A rebuild changes nothing. An empty cursor
  // means now. The page always has a next_cursor, and it is opaque: it shows nothing of mail
  // outside the scope.
  Page arrivals(std::string_view cursor, std::size_t limit) const;

  // Sentences that say why results may be partial or stale: a first sync, a failing account.
  Strings caveats() const;
  // Whether a first sync is unfinished.
  bool partial() const;
  // Whether the last sync of some mail in scope has failed.
  bool is_stale() const;

 private:
  // Works on one snapshot of the account.
  void look(const Account& account, const std::function<void(ScopedReader&)>& work) const;
  File part(std::string_view id, std::string_view part_id) const;
  std::vector<Account*> searched(const Search& search) const;

  std::vector<std::shared_ptr<Account>> accounts_;
  policy::ReadScope scope_;
  Strings lost_;
};

}  // namespace postern::mirror

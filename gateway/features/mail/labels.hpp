// The rules for labels. The agent chooses their names, and at Gmail each is a folder.
#pragma once

#include "gateway/features/mail/journal.hpp"
#include "gateway/features/mail/mailboxes.hpp"

namespace postern {

// Throws `invalid` unless it could name a new folder or a label.
void require_name(std::string_view name, std::string_view noun);

// A denial if any of them is a name that a server or a mail program acts on.
std::optional<policy::Decision> refuse_labels(mirror::Account& mailbox, const Strings& labels);

// What each of a user's tokens and automations may read.
class Readership {
 public:
  Readership(Core& core, std::int64_t user_id);

  // Whether, for any of them, that change of labels alters what they may read of the mail, which
  // then lies in these folders. For an account whose folders are labels.
  bool is_altered(mirror::Account& mailbox, const mirror::Mail& mail, std::vector<Folder> folders,
                  const Strings& add, const Strings& remove) const;

 private:
  std::vector<policy::ReadScope> scopes_;
};

// Carries out a change that relabels, on the mail wherever it now lies. False if that is nowhere,
// or where it can have no labels.
bool relabel(mirror::Account& mailbox, const MailChange& change);

}  // namespace postern

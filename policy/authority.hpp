// A token's whole authority, and the pure functions that judge requests by it.
#pragma once

#include <memory>
#include <span>

#include "policy/grant.hpp"
#include "policy/values/folder.hpp"

namespace postern::policy {

// One token's own rights: its grant, then whatever the owner added on request. A request needs
// one of these grants to allow all of it.
struct Link {
  std::vector<std::shared_ptr<const Grant>> grants;
};

// All that one run of an automation can reach of the mail, fixed when it starts. It only takes
// away: the links must allow a request too.
struct Confinement {
  std::string account;
  std::string address;  // The owner's, that the run writes from.
  std::string mail_id;  // The mail that started it.
  Strings readable;     // That id, and those of its thread that the whole audience has seen.
  Strings audience;     // In lower case.
  bool trial = false;   // Nothing that it proposes is to happen.
  // If set, it also reads the mail of any thread that the whole audience had seen by then.
  std::optional<Time> seen_by;
  Strings own;              // All the owner's addresses, which are not for the run's eyes.
  bool personal = false;    // It is given the memories for its audience, beside those for everyone.
  bool releasable = false;  // A standing approval may release its reply.
};

// The root token's link first, then each narrowed token's. A request needs every link, so a child
// can never exceed its parent. No links, no rights.
struct Authority {
  std::vector<Link> links;
  std::shared_ptr<const Confinement> confinement;  // Of a run, and of all narrowed from its token.
  bool wide = false;  // Of a run that has no audience but the owner, and reads by its grant.
};

// False for anyone outside a confined run's audience. `address` is in lower case.
bool may_address(const Authority& authority, std::string_view address);
// Whether a run under this grant can learn if the owner has written to the people on its mail.
bool reveals_known(const Grant& grant);

// What a tool needs before it is listed or run.
enum class Ability {
  none,
  read,
  read_attachments,
  draft,
  send,
  organize,
  unsubscribe,
  ask,
  tell,
  memory_read,
  memory_propose,
  calendar_read,
  calendar_details,
  calendar_write,
  http,
  model,
  upstream
};
bool has(const Authority& authority, Ability ability);
// The key of a grant that gives it.
std::string_view grant_key(Ability ability);
// Whether every link has a grant that covers the account.
bool covers_account(const Authority& authority, std::string_view account);

// The authority in plain words.
Strings describe(const Authority& authority);

enum class Verdict { deny, hold, allow };

struct Decision {
  Verdict verdict = Verdict::deny;
  std::string rule;     // The grant key that decided, such as "mail.send.recipients".
  std::string message;  // Why; for a denial, also what the agent may do instead.
};

// A denial, which ends by saying how the agent could get more.
Decision deny(const Authority& authority, std::string rule, std::string message);
Decision deny_account(const Authority& authority, std::string_view account);

struct Recipient {
  Address address;
  bool on_thread = false;  // On the message being answered.
  bool known = false;      // The owner has written to them.
};

struct SendRequest {
  std::string account;
  bool draft = false;
  std::vector<Recipient> recipients;  // To, Cc and Bcc.
  bool has_attachments = false;
};

struct OrganizeRequest {
  std::string account;
  std::optional<Folder> move_to;
  Strings labels;  // To add or to remove.
};

struct UnsubscribeRequest {
  std::string account;
};

// A draft is allowed, a send is held, or either is denied.
Decision decide(const Authority& authority, const SendRequest& request);
Decision decide(const Authority& authority, const OrganizeRequest& request);
// Held, or denied.
Decision decide(const Authority& authority, const UnsubscribeRequest& request);

// For each link, how many drafts and sends a day its token and that token's children may make:
// the largest per_day among the link's grants that allow the request.
std::vector<int> daily_limits(const Authority& authority, const SendRequest& request);

// Who has seen a message. Addresses are in lower case.
struct Circulation {
  Strings open;         // From, To and Cc. A Reply-To got no copy.
  bool blind = false;   // It has a Bcc to someone but the owner, of which a search would tell.
  bool unsent = false;  // It may be a draft, which names people who have not seen it.
  Time received;
};
// False for an empty audience.
bool all_have_seen(const Strings& audience, const Circulation& mail);

// One message in one folder.
struct ReadRequest {
  std::string_view account;
  const Folder& folder;
  Time date;
  std::span<const std::string_view> addresses;  // All that it names, in lower case.
  std::string_view id;
  const Circulation* circulation = nullptr;  // Needed only for a run.
};

struct ReadAccess {
  bool visible = false;
  bool bodies = false;
  bool attachments = false;
  bool secrets = false;       // In the header and the text,
  bool file_secrets = false;  // and in the attachments.
  bool pictures = false;
};

// What an authority may read at one moment.
class ReadScope {
 public:
  ReadScope(Authority authority, Time now);
  // Everything in every folder, for the owner's own eyes.
  static ReadScope owner();

  ReadAccess access(const ReadRequest& request) const;
  // The same judgement with its rule, for `policy explain`.
  Decision explain(const ReadRequest& request) const;

  // Bounds that let a search skip ahead. They never hide what access() would show.
  bool may_see(std::string_view account, const Folder& folder) const;
  std::optional<Time> oldest(std::string_view account) const;
  // Whether any, and whether every, visible message of the account has a readable body.
  bool some_bodies(std::string_view account) const;
  bool all_bodies(std::string_view account) const;
  bool some_attachments(std::string_view account) const;

  // What the owner calls a mail is nothing that a run's audience has seen. So a run sees only the
  // labels that its automation's grant names.
  bool shows_label(std::string_view label) const;

  // Null unless the scope is that of a run.
  const Confinement* confinement() const { return authority_.confinement.get(); }

 private:
  bool is_outside_run(const ReadRequest& request) const;

  Authority authority_;
  Time now_;
  bool owner_ = false;
};

}  // namespace postern::policy

#include "gateway/features/automation/setup.hpp"

#include <thread>

#include "gateway/features/automation/run.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"
#include "policy/wording.hpp"

namespace postern::automation {
namespace {

constexpr Seconds kPatienceForSync{3};

// So that mail which came a moment ago is behind the cursor. Older mail is known by its time.
void catch_up(const Mailboxes::List& boxes) {
  const auto deadline = std::chrono::steady_clock::now() + kPatienceForSync;
  std::vector<std::uint64_t> wanted;
  for (const auto& box : boxes) wanted.push_back(box->mirror->request_pass());
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    while (boxes[i]->mirror->status().passes < wanted[i] &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
}

// Throws for an account or a folder that is missing or outside the grant.
void require_visible(const mirror::View& view, const MailFilter& filter) {
  for (const auto& folder : filter.folders) {
    try {
      view.search({.account = filter.account, .folder = folder, .limit = 1});
    } catch (const Error& missing) {
      throw invalid(cat(missing.what(), " --account and --folder must lie within the grant."));
    }
  }
}

}  // namespace

Automation add(Gateway& gateway, const User& user, Automation wanted, policy::Grant grant,
               const json::object& sandbox) {
  if (!grant.read) {
    throw invalid("The grant reads no mail, so none could start it. Add [mail.read].");
  }
  grant.may_ask = false;
  auto& filter = wanted.filter;
  filter.senders = policy::AddressSet::parse(filter.senders).value().patterns();
  if (filter.folders.empty()) filter.folders = {"INBOX"};
  const auto boxes = gateway.mailboxes.of(user.id);
  if (boxes.empty()) throw invalid("This user has no account yet. See: postern account add --help");
  wanted.since = gateway.now();
  catch_up(boxes);

  const policy::Link link{{std::make_shared<const policy::Grant>(grant)}};
  const auto view = gateway.mailboxes.view({.user = user, .authority = {{link}}});
  require_visible(view, filter);
  wanted.user_id = user.id;
  wanted.cursor = view.arrivals("", 1).next_cursor;
  gateway.db.write([&](Tx& tx) {
    // Its secret is dropped: only its runs get tokens.
    wanted.id = gateway.tokens.create(tx, user, wanted.name, grant).id;
    wanted.sealed_sandbox = seal_sandbox(gateway, wanted.id, sandbox);
    store::insert_automation(tx.db, wanted);
    gateway.audit.append(tx, {user.name, wanted.name, "automation.added", "allow"});
    gateway.notify_after(tx, user.id);
  });
  return wanted;
}

Strings what_it_opens(const policy::Grant& grant, const json::object& sandbox) {
  const policy::Grant besides{.organize = grant.organize,
                              .calendar = grant.calendar,
                              .http = grant.http,
                              .models = grant.models};
  auto opens = policy::describe(besides);
  if (!grant.organize && !grant.calendar) opens.erase(opens.begin());  // It speaks of mail.
  if (policy::reveals_known(grant)) {
    opens.emplace_back("Can learn whether you have written to the people on its mail.");
  }
  if (const auto paths = strings_at(sandbox, "read"); !paths.empty()) {
    opens.push_back(cat("May read ", policy::listed_names(paths), "."));
  }
  Strings variables;
  for (const auto& variable : object_at(sandbox, "variables")) {
    if (variable.key() != "POSTERN_MODEL") variables.emplace_back(variable.key());
  }
  if (!variables.empty()) opens.push_back(cat("Has the value of ", policy::listed(variables), "."));
  return opens;
}

}  // namespace postern::automation

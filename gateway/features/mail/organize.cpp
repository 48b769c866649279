#include "gateway/features/mail/organize.hpp"

#include "gateway/features/mail/labels.hpp"
#include "gateway/features/registry/lines.hpp"

namespace postern {
namespace {

constexpr std::string_view kAwaitsFolder = "It waits until its folder has been fetched anew.";

bool is_awaited(const mirror::Account& mailbox, const MailChange& change) {
  const auto places = mailbox.places(change.id);
  return !lies_in(places, change.from.name) && !lies_in(places, change.to.name) &&
         mailbox.is_filling(change.from.name);
}

// False if the mail has been moved since.
bool mark_and_move(mirror::Account& mailbox, const MailChange& change, bool undoing) {
  const auto places = mailbox.places(change.id);
  // Archived mail that has kept a label lies there.
  const auto unlabelled = mailbox.unlabelled_folder();
  const bool labelled = unlabelled && !places.empty() && !lies_in(places, *unlabelled) &&
                        !takes_all_labels(places[0].folder);
  const bool unarchives = undoing && labelled && change.moves() && change.from.name == unlabelled &&
                          !takes_all_labels(change.to);
  const auto& from = unarchives ? places[0].folder.name : change.from.name;
  if (lies_in(places, from)) {
    if (change.moves() && !undoing) mailbox.make_folder(change.to);
    if ((change.add | change.remove) != 0)
      mailbox.set_flags(change.id, from, change.add, change.remove);
    if (unarchives) {
      mailbox.label(change.id, from, change.to.name);
    } else if (change.moves()) {
      mailbox.move(change.id, from, change.to.name);
    }
  } else if (!lies_in(places, change.to.name)) {  // If it does, an earlier try got this far.
    return labelled && change.moves() && change.to.name == unlabelled;
  }
  for (const auto& label : change.displaced) {
    if (undoing && mailbox.find_folder(label)) mailbox.label(change.id, change.to.name, label);
  }
  return true;
}

// Whether a later action has moved the mail, snoozed it anew, or undone this one.
bool is_overtaken(sql::Connection& db, const Action& snooze, const std::string& mail_id) {
  return db
      .integer(
          "SELECT 1 FROM actions a CROSS JOIN action_versions v ON v.action = number, "
          "json_each(v.payload, '$.changes') c WHERE user_id = ? AND updated >= ? AND number > ? "
          "AND kind = ? AND state = 'done' AND c.value ->> 'id' = ? AND (c.value ->> 'wakes' OR "
          "c.value ->> 'ends_snooze' OR c.value ->> '$.from.name' <> c.value ->> '$.to.name')",
          snooze.user_id, snooze.created, snooze.number, snooze.kind, mail_id)
      .has_value();
}

// Mail that the owner has moved meanwhile is left where it is.
void bring_back(mirror::Account& mailbox, const MailChange& snooze) {
  const auto places = mailbox.places(snooze.id);
  const auto unlabelled = mailbox.unlabelled_folder();
  const bool keeps_labels = unlabelled && (!snooze.moves() || snooze.to.name == unlabelled);
  if (places.empty() || lies_in(places, "INBOX") ||
      (keeps_labels ? takes_all_labels(places[0].folder) : !lies_in(places, snooze.to.name)))
    return;
  const auto& from = keeps_labels ? places[0].folder.name : snooze.to.name;
  mailbox.set_flags(snooze.id, from, 0, connectors::kSeen);
  keeps_labels ? mailbox.label(snooze.id, from, "INBOX") : mailbox.move(snooze.id, from, "INBOX");
}

// One for each step.
std::vector<MailChange> changes_by_step(const Content& content) {
  const auto changes = changes_in(content.payload);
  auto all = changes;
  std::ranges::copy_if(changes, std::back_inserter(all),
                       [](const MailChange& change) { return change.wakes.has_value(); });
  return all;
}

}  // namespace

std::optional<Content> OrganizeKind::reversal(const Content& content) const {
  const auto changes = changes_in(content.payload);
  std::vector<MailChange> back;
  for (auto i = changes.size(); i-- > 0;) {
    if (content.steps.at(i).state == StepState::done) back.push_back(changes[i].reversed());
  }
  return journal_of(back, "Undo: " + content.title);
}

policy::Decision OrganizeKind::recheck(const Caller& caller, const Content& content) {
  policy::Decision decision{policy::Verdict::allow, "mail.organize"};
  for (const auto& change : changes_in(content.payload)) {
    policy::OrganizeRequest request{change.account,
                                    change.moves() ? std::optional(change.to) : std::nullopt,
                                    change.add_labels};
    request.labels.insert(request.labels.end(), change.remove_labels.begin(),
                          change.remove_labels.end());
    decision = policy::decide(caller.authority, request);
    if (decision.verdict == policy::Verdict::deny) break;
  }
  return decision;
}

// Mail that a folder lacks while it is being fetched anew is not known to be gone.
std::string OrganizeKind::waits_for(const Action& action) {
  for (const auto& box : mailboxes_.of(action.user_id)) {
    if (!box->mirror->is_filling()) continue;
    for (const auto& change : changes_in(store::payload_of(*core_.db.read(), action))) {
      const bool awaited = action.state == State::done ? box->mirror->places(change.id).empty()
                                                       : is_awaited(*box->mirror, change);
      if (change.account == box->account.name && awaited) return std::string(kAwaitsFolder);
    }
  }
  return {};
}

Outcome OrganizeKind::run(const ApprovedStep& step) {
  const auto change = changes_by_step(step.content()).at(step.position());
  const auto& action = step.action();
  const bool wakes = !step.content().steps.at(step.position()).essential;
  if (wakes && core_.now() < change.wakes) return {.status = Outcome::retry, .due = change.wakes};
  if (wakes && is_overtaken(*core_.db.read(), action, change.id)) return {};
  const auto box = mailboxes_.by_name(action.user_id, change.account);
  auto& mailbox = *box->mirror;
  if (is_awaited(mailbox, change)) return {Outcome::retry, std::string(kAwaitsFolder)};
  if (wakes) {
    bring_back(mailbox, change);
    return {};
  }
  if (change.relabels() ? relabel(mailbox, change)
                        : mark_and_move(mailbox, change, action.by_owner))
    return {};
  // A snooze goes on, or the mail that it has moved so far would never return.
  const bool goes_on = action.by_owner || !step.content().steps.back().essential;
  return {goes_on ? Outcome::done : Outcome::failed,
          cat("The mail from ", change.about, " has been moved since, and was left as it is.")};
}

void OrganizeKind::report(const Action& action, Call& /*call*/, json::object& result) {
  if (action.state != State::held) return;
  auto ids = mapped(changes_in(store::payload_of(*core_.db.read(), action)), &MailChange::id);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  result["ids"] = to_array(ids);
  result["why_held"] = action.why_held;
}

void OrganizeKind::update_row(const Action& action, web::ItemView& row) const {
  row.by_owner = action.by_owner;
}

void OrganizeKind::draw(const Action& action, const Content& content, web::CardView& card) {
  const auto zone = store::user_by_id(*core_.db.read(), action.user_id).value().time_zone;
  const auto changes = changes_in(content.payload);
  web::PlainCard plain{
      mapped(changes, [&](const MailChange& change) { return change.in_words(zone); })};
  const auto by_step = changes_by_step(content);
  for (std::size_t i = 0; i < card.steps.size(); ++i)
    card.steps[i].label =
        i < changes.size() ? plain.lines[i] : by_step.at(i).about + ": bring back";
  if (action.problem.empty() && action.state == State::done)
    card.next_try.reset();  // That is the end of its snooze.
  if (action.state == State::held) card.warnings.push_back({Severity::note, action.why_held});
  card.item.line = {
      .heading = action.by_owner ? "Undo" : content.title.substr(0, content.title.find(' ')),
      .excerpt = excerpt_of(join(plain.lines, "; "))};
  card.content = std::move(plain);
  card.consequence = "Change the mailbox";
}

}  // namespace postern

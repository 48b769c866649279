#include "gateway/features/mail/organize.hpp"

#include "gateway/features/mail/agent_mail.hpp"
#include "gateway/features/registry/lines.hpp"

namespace postern {
namespace {

using connectors::Flags;
using connectors::kFlagged;
using connectors::kSeen;
using policy::Verdict;

// What happens to one copy of a message. The flags are only those that differ.
struct Change {
  std::string id;
  std::string account;
  std::string label;  // For the owner: its sender and subject.
  Folder from;
  Folder to;
  Flags add = 0;
  Flags remove = 0;
  // Where folders are labels: those that the move or its undoing takes from the message besides.
  Strings labels;

  bool moves() const { return from.name != to.name; }
  Change reversed() const { return {id, account, label, to, from, remove, add, labels}; }

  std::string in_words() const {
    Strings verbs;
    if (((add | remove) & kSeen) != 0)
      verbs.emplace_back((add & kSeen) != 0 ? "mark as read" : "mark as unread");
    if (((add | remove) & kFlagged) != 0)
      verbs.emplace_back((add & kFlagged) != 0 ? "flag" : "unflag");
    if (moves()) verbs.push_back(cat("move from ", from.name, " to ", to.name));
    return cat(label, ": ", verbs.empty() ? "no change" : join(verbs, ", "));
  }
};

json::object folder_json(const Folder& folder) {
  return {{"name", folder.name}, {"role", role_name(folder.role)}};
}

Folder folder_from(const json::object& stored) {
  return {text_at(stored, "name"), role_named(text_at(stored, "role"))};
}

Content content_of(const std::vector<Change>& changes, std::string title) {
  Content content{.title = std::move(title)};
  json::array journal;
  for (const auto& change : changes) {
    journal.emplace_back(json::object{{"id", change.id},
                                      {"account", change.account},
                                      {"label", change.label},
                                      {"from", folder_json(change.from)},
                                      {"to", folder_json(change.to)},
                                      {"add", change.add},
                                      {"remove", change.remove},
                                      {"labels", to_array(change.labels)}});
    content.steps.push_back({cat("Change message ", change.id)});
  }
  content.payload = to_text(json::object{{"changes", journal}});
  return content;
}

std::vector<Change> changes_in(const Content& content) {
  std::vector<Change> changes;
  const auto payload = stored_object(content.payload);
  for (const auto& item : array_at(payload, "changes")) {
    const auto& stored = item.as_object();
    changes.push_back({text_at(stored, "id"), text_at(stored, "account"), text_at(stored, "label"),
                       folder_from(object_at(stored, "from")), folder_from(object_at(stored, "to")),
                       static_cast<Flags>(integer_at(stored, "add").value_or(0)),
                       static_cast<Flags>(integer_at(stored, "remove").value_or(0)),
                       strings_at(stored, "labels")});
  }
  return changes;
}

void want(Change& change, Flags present, Flags flag, std::optional<bool> wanted) {
  if (wanted && *wanted != ((present & flag) != 0)) (*wanted ? change.add : change.remove) |= flag;
}

bool takes_all_labels(const Folder& folder) {
  return folder.role == Role::junk || folder.role == Role::trash;
}

// As at Gmail, archiving takes mail out of the inbox and leaves it its other labels.
bool loses_label(const Folder& from, const Folder& to, bool is_there) {
  return from != to && (!is_there || from.role == Role::inbox || takes_all_labels(from));
}

Strings labels_at_stake(const std::vector<mirror::Place>& places, const Change& change) {
  Strings labels;
  for (const auto& place : places) {
    if (place.folder != change.from && (takes_all_labels(change.to) || place.folder == change.to)) {
      labels.push_back(place.folder.name);
    }
  }
  return labels;
}

bool lies_in(const std::vector<mirror::Place>& places, const std::string& folder) {
  return std::ranges::any_of(places,
                             [&](const auto& place) { return place.folder.name == folder; });
}

constexpr std::string_view kAwaitsFolder = "It waits until its folder has been fetched anew.";

bool is_awaited(const mirror::Account& mailbox, const Change& change) {
  const auto places = mailbox.places(change.id);
  return !lies_in(places, change.from.name) && !lies_in(places, change.to.name) &&
         mailbox.is_filling(change.from.name);
}

// Flags go on every copy in scope. One copy moves, unless one is there already.
void add_changes(std::vector<Change>& changes, const mirror::Summary& mail,
                 const mirror::Account& mailbox, const OrganizeWish& wish,
                 const std::optional<Folder>& target) {
  auto places = mailbox.places(mail.id);
  std::erase_if(places, [&](const auto& place) { return !contains(mail.folders, place.folder); });
  std::stable_partition(places.begin(), places.end(),
                        [](const auto& place) { return place.folder.role == Role::inbox; });
  bool to_move = target && !contains(mail.folders, *target);
  const auto unlabelled = mailbox.unlabelled_folder();
  if (unlabelled && !places.empty()) {
    places.resize(1);  // They are all one message.
    to_move =
        target && loses_label(places[0].folder, *target, !to_move || target->name == unlabelled);
  }
  for (const auto& place : places) {
    Change change{mail.id, mail.account, cat(mail.from.address, ", ", in_quotes(mail.subject)),
                  place.folder, std::exchange(to_move, false) ? *target : place.folder};
    want(change, place.flags, kSeen, wish.unread ? std::optional(!*wish.unread) : std::nullopt);
    want(change, place.flags, kFlagged, wish.flagged);
    if (unlabelled && change.moves())
      change.labels = labels_at_stake(mailbox.places(mail.id), change);
    changes.push_back(std::move(change));
  }
}

}  // namespace

OrganizeKind::Plan OrganizeKind::plan(const Caller& caller, const OrganizeWish& wish) {
  if (wish.ids.empty() || (!wish.unread && !wish.flagged && wish.move_to.empty())) {
    throw invalid("Give `ids` and at least one of `unread`, `flagged` and `move_to`.");
  }
  const auto view = mailboxes_.view(caller);
  Plan plan;
  std::vector<Change> changes;
  Strings seen;
  bool security_mail = false;
  bool text_unseen = false;
  for (const auto& id : wish.ids) {
    if (contains(seen, id)) continue;
    seen.push_back(id);
    const auto mail = require_mail(view, id);
    const auto box = mailboxes_.by_name(caller.user.id, mail.summary.account);
    const auto target =
        wish.move_to.empty() ? std::nullopt : box->mirror->find_folder(wish.move_to);
    // A folder outside the grant gets the same answer whether or not it exists.
    const Folder asked{wish.move_to, role_named(wish.move_to)};
    const auto judged = target && policy::decide(caller.authority,
                                                 policy::OrganizeRequest{box->account.name, target})
                                          .verdict != Verdict::deny
                            ? *target
                            : asked;
    plan.decision = policy::decide(
        caller.authority,
        policy::OrganizeRequest{box->account.name,
                                wish.move_to.empty() ? std::nullopt : std::optional(judged)});
    if (plan.decision.verdict == Verdict::deny) return plan;
    if (!target && asked.role == Role::archive && box->mirror->unlabelled_folder()) {
      throw Error(Code::not_found,
                  "Gmail hides All Mail from IMAP, so nothing can be archived. Ask the owner to "
                  "show it in Gmail's settings, under Labels.");
    }
    if (!wish.move_to.empty() && target != judged) {
      throw Error(Code::not_found, cat("The account has no folder ", in_quotes(wish.move_to),
                                       ". Ask the owner to make it."));
    }
    if (target && (target->counts_as() == Role::sent || target->counts_as() == Role::drafts)) {
      // A stranger's mail in Sent would make its recipients `known`; in Drafts it could be sent.
      plan.decision = {Verdict::deny, "mail.organize.folders",
                       "No token may move mail into Sent or Drafts. Choose another folder."};
      return plan;
    }
    security_mail = security_mail || mail.security;
    // To hold only those with a code would tell the token something of the text.
    text_unseen = text_unseen || !mail.access.bodies;
    plan.proposal.account_id = box->account.id;
    add_changes(changes, mail.summary, *box->mirror, wish, target);
  }
  if ((security_mail || text_unseen) && (!wish.move_to.empty() || wish.unread == false)) {
    plan.decision = {
        Verdict::hold, "mail.organize",
        security_mail
            ? "This would put a sign-in code, a sign-in link or a security alert out of sight."
            : "This token reads headers alone, so this might put a mail with a "
              "sign-in code or link out of sight."};
  }
  const auto count = static_cast<int>(seen.size());
  plan.proposal.kind = kName;
  plan.proposal.content = content_of(
      changes,
      cat(wish.move_to.empty() ? "Mark " : "Move ", counted(count, "message"),
          changes.empty() || wish.move_to.empty() ? "" : " to " + changes.front().to.name));
  plan.proposal.also = [this, &caller, count](Tx& tx, const Action& action) {
    const std::vector limits(caller.chain.size(),
                             static_cast<int>(core_.settings.organize_per_day));
    Quota{"limits.organize_per_day", "organised messages", limits}.spend(tx, caller, action.created,
                                                                         count);
  };
  return plan;
}

std::optional<Content> OrganizeKind::reversal(const Content& content) const {
  const auto changes = changes_in(content);
  std::vector<Change> back;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (content.steps.at(i).state == StepState::done) back.push_back(changes[i].reversed());
  }
  return content_of(back, "Undo: " + content.title);
}

policy::Decision OrganizeKind::recheck(const Caller& caller, const Content& content) {
  policy::Decision decision{Verdict::allow, "mail.organize"};
  for (const auto& change : changes_in(content)) {
    decision = policy::decide(
        caller.authority,
        policy::OrganizeRequest{change.account,
                                change.moves() ? std::optional(change.to) : std::nullopt});
    if (decision.verdict == Verdict::deny) break;
  }
  return decision;
}

// Mail that a folder lacks while it is being fetched anew is not known to be gone.
std::string OrganizeKind::waits_for(const Action& action) {
  for (const auto& box : mailboxes_.of(action.user_id)) {
    if (!box->mirror->is_filling()) continue;
    for (const auto& change : changes_in(store::content_of(*core_.db.read(), action))) {
      if (change.account == box->account.name && is_awaited(*box->mirror, change))
        return std::string(kAwaitsFolder);
    }
  }
  return {};
}

Outcome OrganizeKind::run(const ApprovedStep& step) {
  const auto change = changes_in(step.content()).at(step.position());
  const auto box = mailboxes_.by_name(step.action().user_id, change.account);
  auto& mailbox = *box->mirror;
  const bool undoing = step.action().by_owner;
  if (is_awaited(mailbox, change)) return {Outcome::retry, std::string(kAwaitsFolder)};
  const auto places = mailbox.places(change.id);
  // Archived mail that has kept a label lies there.
  const auto unlabelled = mailbox.unlabelled_folder();
  const bool labelled = unlabelled && !places.empty() && !lies_in(places, *unlabelled) &&
                        !takes_all_labels(places[0].folder);
  const bool unarchives = undoing && labelled && change.moves() && change.from.name == unlabelled &&
                          !takes_all_labels(change.to);
  const auto& from = unarchives ? places[0].folder.name : change.from.name;
  if (lies_in(places, from)) {
    if ((change.add | change.remove) != 0)
      mailbox.set_flags(change.id, from, change.add, change.remove);
    if (unarchives) {
      mailbox.label(change.id, from, change.to.name);
    } else if (change.moves()) {
      mailbox.move(change.id, from, change.to.name);
    }
  } else if (!lies_in(places, change.to.name)) {  // If it does, an earlier try got this far.
    if (labelled && change.moves() && change.to.name == unlabelled) return {};
    const auto detail =
        cat("The mail from ", change.label, " has been moved since, and was left as it is.");
    return {undoing ? Outcome::done : Outcome::failed, detail};
  }
  for (const auto& label : change.labels) {
    if (undoing && mailbox.find_folder(label)) mailbox.label(change.id, change.to.name, label);
  }
  return {};
}

void OrganizeKind::update_row(const Action& action, web::ItemView& row) const {
  row.by_owner = action.by_owner;
}

void OrganizeKind::draw(const Action& action, const Content& content, web::CardView& card) {
  web::PlainCard plain;
  for (const auto& change : changes_in(content)) plain.lines.push_back(change.in_words());
  for (std::size_t i = 0; i < card.steps.size(); ++i) card.steps[i].label = plain.lines.at(i);
  if (action.state == State::held) card.warnings.push_back({Severity::note, action.why_held});
  const bool moves = std::ranges::any_of(changes_in(content), &Change::moves);
  card.item.line = {.heading = action.by_owner ? "Undo"
                               : moves         ? "Move"
                                               : "Mark",
                    .excerpt = excerpt_of(join(plain.lines, "; "))};
  card.content = std::move(plain);
  card.consequence = "Change the mailbox";
}

}  // namespace postern

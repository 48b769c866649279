// From an agent's wish to the changes that it means, and the judgement of each.
#include "gateway/features/mail/agent_mail.hpp"
#include "gateway/features/mail/labels.hpp"
#include "gateway/features/mail/organize.hpp"

namespace postern {
namespace {

using connectors::kFlagged;
using connectors::kSeen;
using policy::Verdict;

void want(MailChange& change, connectors::Flags present, connectors::Flags flag,
          std::optional<bool> wanted) {
  if (wanted && *wanted != ((present & flag) != 0)) (*wanted ? change.add : change.remove) |= flag;
}

// As at Gmail, archiving takes mail out of the inbox and leaves it its other labels.
bool loses_label(const Folder& from, const Folder& to, bool is_there) {
  return from != to && (!is_there || from.role == Role::inbox || takes_all_labels(from));
}

Strings labels_at_stake(const std::vector<mirror::Place>& places, const MailChange& change) {
  Strings labels;
  for (const auto& place : places) {
    if (place.folder != change.from && (takes_all_labels(change.to) || place.folder == change.to))
      labels.push_back(place.folder.name);
  }
  return labels;
}

Error all_mail_hidden() {
  return {Code::not_found,
          "Gmail hides All Mail from IMAP, so nothing can be archived or lose a label. Ask the "
          "owner to "
          "show it in Gmail's settings, under Labels."};
}

void check_wish(const OrganizeWish& wish) {
  if (wish.ids.empty() || (!wish.unread && !wish.flagged && wish.move_to.empty() &&
                           wish.add_labels.empty() && wish.remove_labels.empty())) {
    throw invalid(
        "Give `ids` and at least one of `unread`, `flagged`, `move_to`, `add_labels`, "
        "`remove_labels` and `snooze_until`.");
  }
  for (const auto& label : wish.add_labels) {
    require_name(label, "label");
    if (contains(mapped(wish.remove_labels, lower), lower(label)))
      throw invalid(
          cat(in_quotes(label), " is in both `add_labels` and `remove_labels`. Leave one out."));
  }
}

// The wish, for one mail.
class MailPlanner {
 public:
  MailPlanner(const OrganizeWish& wish, const mirror::Mail& mail, mirror::Account& mailbox)
      : wish_(wish),
        mail_(mail),
        mailbox_(mailbox),
        unlabelled_(mailbox.unlabelled_folder()),
        labels_(wish.add_labels) {
    labels_.insert(labels_.end(), wish.remove_labels.begin(), wish.remove_labels.end());
    if (!wish.move_to.empty()) target_ = mailbox.folder_called(wish.move_to);
  }

  policy::Decision judge(const policy::Authority& authority) const {
    const auto& summary = mail_.summary;
    auto decision =
        policy::decide(authority, policy::OrganizeRequest{summary.account, target_, labels_});
    if (decision.verdict != Verdict::deny && wish_.snooze_until &&
        summary.folders.front().role != Role::inbox)
      decision = policy::decide(
          authority, policy::OrganizeRequest{summary.account, Folder{"INBOX", Role::inbox}});
    if (decision.verdict == Verdict::deny) return decision;
    if (target_ && (target_->counts_as() == Role::sent || target_->counts_as() == Role::drafts)) {
      // A stranger's mail in Sent would make its recipients `known`; in Drafts it could be sent.
      return {Verdict::deny, "mail.organize.folders",
              "No token may move mail into Sent or Drafts. Choose another folder."};
    }
    return refuse_labels(mailbox_, labels_).value_or(decision);
  }

  // Throws if the account cannot do it. It may ask the server.
  void check_account() const {
    if (target_ && !mailbox_.find_folder(wish_.move_to)) {
      if (target_->role == Role::archive && unlabelled_) throw all_mail_hidden();
      require_name(target_->name, "folder");
    }
    if (wish_.snooze_until && target_ &&
        (target_->role == Role::inbox || is_set_aside(target_->counts_as())))
      throw invalid(
          "Snoozed mail cannot wait in that folder. Leave `move_to` out, and it waits in Archive.");
    if (unlabelled_ == "" && !wish_.remove_labels.empty()) throw all_mail_hidden();
    if (!unlabelled_ && !labels_.empty())
      mailbox_.check_labels(mail_.summary.folders.front().name, labels_);
  }

  // Flags and labels go on every copy in scope. One copy moves, unless one is there already.
  std::vector<MailChange> changes() const {
    const auto& mail = mail_.summary;
    const auto everywhere = mailbox_.places(mail.id);
    auto places = everywhere;
    std::erase_if(places, [&](const auto& place) { return !contains(mail.folders, place.folder); });
    std::stable_partition(places.begin(), places.end(),
                          [](const auto& place) { return place.folder.role == Role::inbox; });
    bool to_move = target_ && !contains(mail.folders, *target_);
    if (unlabelled_ && !places.empty()) {
      places.resize(1);  // They are all one message.
      to_move = target_ &&
                loses_label(places[0].folder, *target_, !to_move || target_->name == unlabelled_);
    }
    std::vector<MailChange> all;
    for (const auto& place : places) {
      MailChange change{mail.id, mail.account,
                        cat(mail.from.address, ", ", in_quotes(mail.subject)), place.folder,
                        target_ && std::exchange(to_move, false) ? *target_ : place.folder};
      want(change, place.flags, kSeen, wish_.unread ? std::optional(!*wish_.unread) : std::nullopt);
      want(change, place.flags, kFlagged, wish_.flagged);
      if (unlabelled_ && change.moves()) change.displaced = labels_at_stake(everywhere, change);
      if (all.empty()) change.wakes = wish_.snooze_until;
      auto labelling = labelling_of(change, place, everywhere);
      const bool hides =
          (change.moves() && change.to.role != Role::inbox) || (change.add & kSeen) != 0;
      change.personal = hides && mail.unread && !mail_.message.automatic;
      if (!labelling.relabels() || change.moves() || change.wakes ||
          (change.add | change.remove) != 0)
        all.push_back(std::move(change));
      if (labelling.relabels()) all.push_back(std::move(labelling));
    }
    return all;
  }

  // Why the owner must decide, or nothing.
  std::string_view why_held(const std::vector<MailChange>& changes,
                            const std::function<const Readership&()>& readers) const {
    const bool hides =
        target_ || wish_.unread == false || (unlabelled_ && !wish_.remove_labels.empty());
    if (hides && mail_.security)
      return "This would put a sign-in code, a sign-in link or a security alert out of sight.";
    // To hold only those with a code would tell the token something of the text.
    if (hides && !mail_.access.bodies)
      return "This token reads headers alone, so this might put a mail with a sign-in code or link "
             "out of sight.";
    if (!unlabelled_ || labels_.empty() || changes.empty()) return {};
    // Judged by the folders in scope too, so that a label out of scope does not decide it alone.
    for (auto folders : {mail_.summary.folders,
                         mapped(mailbox_.places(mail_.summary.id), &mirror::Place::folder)}) {
      std::ranges::replace(folders, changes.front().from, changes.front().to);
      if (readers().is_altered(mailbox_, mail_, folders, wish_.add_labels, wish_.remove_labels))
        return "At Gmail a label is a folder, so this would change which mail one of your agents "
               "may read.";
    }
    return {};
  }

  const std::optional<Folder>& target() const { return target_; }

 private:
  // What becomes of the labels of a copy, after that change.
  MailChange labelling_of(const MailChange& before, const mirror::Place& place,
                          const std::vector<mirror::Place>& everywhere) const {
    MailChange change{before.id, before.account, before.about, before.to, before.to};
    if (unlabelled_ && !labels_.empty() && is_set_aside(before.to.role))
      throw invalid(
          "At Gmail, mail in Trash, Spam or Drafts takes no labels. Move it elsewhere first.");
    auto present = place.labels;
    for (const auto& other : unlabelled_ ? everywhere : std::vector<mirror::Place>())
      present.push_back((other.folder == before.from ? before.to : other.folder).name);
    const auto find = [&](std::string_view label) {
      return std::ranges::find_if(present,
                                  [&](const std::string& name) { return iequals(name, label); });
    };
    for (const auto& label : wish_.remove_labels) {
      const auto found = find(label);
      if (found == present.end() || (unlabelled_ && !contains(mail_.summary.labels, *found)))
        continue;
      change.remove_labels.push_back(*found);
      present.erase(found);
    }
    for (const auto& label : wish_.add_labels) {
      if (find(label) != present.end()) continue;
      change.add_labels.push_back(
          present.emplace_back(unlabelled_ ? mailbox_.folder_called(label).name : label));
    }
    return change;
  }

  const OrganizeWish& wish_;
  const mirror::Mail& mail_;
  mirror::Account& mailbox_;
  const std::optional<std::string> unlabelled_;
  Strings labels_;
  std::optional<Folder> target_;
};

std::string title_for(const OrganizeWish& wish, std::size_t count,
                      const std::optional<Folder>& target) {
  const auto mails = counted(static_cast<std::int64_t>(count), "message");
  if (wish.snooze_until) return "Snooze " + mails;
  if (target) return cat("Move ", mails, " to ", target->name);
  return cat(wish.add_labels.empty() && wish.remove_labels.empty() ? "Mark " : "Label ", mails);
}

}  // namespace

std::function<void(Tx&, const Action&)> spend_on_organizing(const Core& core, const Caller& caller,
                                                            std::size_t mails) {
  const std::vector limits(caller.chain.size(), static_cast<int>(core.settings.organize_per_day));
  return [&caller, limits, mails](Tx& tx, const Action& action) {
    Quota{"limits.organize_per_day", "organised messages", limits}.spend(tx, caller, action.created,
                                                                         static_cast<int>(mails));
  };
}

std::vector<OrganizeKind::Plan> OrganizeKind::plan(const Caller& caller, const OrganizeWish& wish) {
  check_wish(wish);
  const auto view = mailboxes_.view(caller);
  std::optional<Readership> readership;
  const auto readers = [&]() -> const Readership& {
    return readership ? *readership : readership.emplace(core_, caller.user.id);
  };
  std::vector<Plan> plans(2);  // The unheld, and the held.
  std::array<std::vector<MailChange>, 2> changes;
  std::optional<Folder> target;
  Strings checked_accounts;
  for (const auto& id : wish.ids) {
    if (contains(plans[0].ids, id) || contains(plans[1].ids, id)) continue;
    const auto mail = require_mail(view, id);
    const auto box = mailboxes_.by_name(caller.user.id, mail.summary.account);
    const MailPlanner planner(wish, mail, *box->mirror);
    const auto decision = planner.judge(caller.authority);
    if (decision.verdict == Verdict::deny) return {{decision}};
    if (!contains(checked_accounts, mail.summary.account)) {
      planner.check_account();
      checked_accounts.push_back(mail.summary.account);
    }
    target = planner.target();
    auto own = planner.changes();
    const std::string why(planner.why_held(own, readers));
    const std::size_t part = why.empty() ? 0 : 1;
    auto& plan = plans[part];
    if (plan.ids.empty())
      plan.decision =
          why.empty() ? decision : policy::Decision{Verdict::hold, "mail.organize", why};
    if (plan.decision.message.find(why) == npos) plan.decision.message += ' ' + why;
    plan.ids.push_back(id);
    plan.proposal.account_id = box->account.id;
    std::ranges::move(own, std::back_inserter(changes.at(part)));
  }
  for (std::size_t part = 0; part < plans.size(); ++part) {
    auto& [decision, proposal, ids] = plans[part];
    proposal.kind = kName;
    proposal.content = journal_of(changes.at(part), title_for(wish, ids.size(), target));
    proposal.also = spend_on_organizing(core_, caller, ids.size());
  }
  std::erase_if(plans, [](const Plan& plan) { return plan.ids.empty(); });
  return plans;
}

}  // namespace postern

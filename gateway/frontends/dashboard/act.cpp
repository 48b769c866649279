// What the forms of the queue and the cards do.
#include <set>
#include "gateway/frontends/dashboard/visit.hpp"
#include "web/pages/pages.hpp"

namespace postern {
namespace {

// Where to go on to, below the base, and the outcome that the page there reports.
struct Onward {
  std::string path, did;
};

// A decision that can be undone is reported by its Undo, and one that cannot by a notice.
std::string decided(const Visit& visit, std::string undoable, std::string final) {
  return visit.core.settings.undo > Seconds(0) ? std::move(undoable) : std::move(final);
}

// A group's selector is its token's id and the number of its last action when the page was drawn.
Onward reject_picked(const Visit& visit) {
  const Overview all(visit);
  std::set<std::string> picked;
  // A Form keeps only the first field of a name.
  for (const auto pair : split(visit.request.body, '&')) {
    if (pair.starts_with("pick=")) picked.insert(web::parse_form(pair)["pick"]);
    if (!pair.starts_with("group=")) continue;
    const auto parts = split(pair.substr(pair.find('=') + 1), '-');
    const auto token_id = parse_integer(parts.front());
    const auto last = parse_integer(parts.back());
    for (const auto& action : all.held) {
      if (action.token_id == token_id && action.number <= last) picked.insert(action.id);
    }
  }
  if (picked.empty()) throw invalid("Nothing was selected. Tick what you want to reject.");
  const auto count = visit.actions.rejections.add(visit.actor, {picked.begin(), picked.end()},
                                                  visit.field("note"));
  if (count == 0) {
    visit.outbox.find(visit.actor, *picked.begin());  // It may be none of theirs.
    throw Error(Code::conflict, "All of those had been decided already: see History.");
  }
  return {"/", count < picked.size() ? "partly" : decided(visit, "reject", "rejected")};
}

Onward restore(const Visit& visit) {
  const auto ids = visit.actions.rejections.undo(visit.actor, visit.field("batch"));
  return {ids.size() > 1 ? "/" : cat(ids[0].starts_with('d') ? "/drafts/" : "/actions/", ids[0]),
          "restore"};
}

void reject(const Visit& visit, const std::string& id) {
  if (visit.actions.rejections.add(visit.actor, {id}, visit.field("note")) > 0) return;
  throw Error(Code::conflict, "This no longer waits for your decision, so nothing was changed.");
}

// These leave the card for the next one. Nothing for a form that is none of them.
std::optional<std::string> decide(const Visit& visit, std::string_view form,
                                  const std::string& id) {
  const auto digest = visit.field("digest");
  const Actions::Page page{visit.field("seen"), !visit.field("despite").empty()};
  auto& drafts = visit.mail.drafts;
  if (form == "actions/approve") {
    visit.actions.approve(require_proof(visit, digest), id, visit.field("span"), page);
    return decided(visit, "approve", "approved");
  }
  if (form == "drafts/send" || form == "drafts/release") {
    const auto& proof = require_proof(visit, digest);
    if (form == "drafts/release") {
      drafts.release(proof, id, page.warnings);
      return "release";
    }
    require_deliberate(drafts.card(drafts.find(visit.actor, id)), page.despite_danger);
    drafts.send(proof, id, page.warnings);
    return decided(visit, "approve", "approved");
  }
  if (form == "actions/reject" && !visit.field("redo").empty()) {
    visit.automations.redo(visit.actor, id, visit.field("note"));
    return "redo";
  }
  if (form == "actions/reject" || form == "drafts/discard") {
    reject(visit, id);
    return form == "actions/reject" ? decided(visit, "reject", "rejected")
                                    : decided(visit, "discard", "discarded");
  }
  if (form == "actions/to-drafts") {
    visit.mail.editor.move_to_drafts(visit.actor, id, digest);
  } else if (form == "actions/dismiss") {
    visit.actions.dismiss(visit.actor, id);
  } else if (form == "actions/answer") {
    visit.questions.answer(visit.actor, id, visit.field("text"));
  } else {
    return std::nullopt;
  }
  return visit.path.back();
}

// These stay with the action. Gives its id.
std::string tend(const Visit& visit, std::string_view form, const std::string& id) {
  if (form == "actions/retry") return visit.actions.retry(visit.actor, id).id;
  if (form == "actions/undo") return visit.outbox.undo(visit.actor, id).id;
  if (form == "actions/whole")
    return visit.mail.editor.forward_whole(visit.actor, id, visit.field("digest")).id;
  if (form == "actions/try-now") {
    visit.outbox.try_again(visit.user.id, visit.outbox.find(visit.actor, id).account_id);
    return id;
  }
  if (form != "actions/settle") throw Error(Code::not_found, "There is no such form.");
  const auto outcome = visit.field("outcome");
  if (outcome != "sent" && outcome != "not-sent") throw invalid("Say whether it was sent or not.");
  return visit.outbox.settle(visit.actor, id, outcome == "sent").id;
}

Onward perform(const Visit& visit) {
  if (visit.path == Strings{"reject"}) return reject_picked(visit);
  if (visit.path == Strings{"restore"}) return restore(visit);
  const std::string id(visit.segment(1));
  const auto form = visit.path.size() == 3 ? cat(visit.segment(0), '/', visit.segment(2)) : "";
  if (form == "actions/take-back") {
    const auto action = visit.outbox.take_back(visit.actor, id);
    const auto draft =
        action.by_owner
            ? MailPayload::read(store::payload_of(*visit.core.db.read(), action)).draft_mail_id
            : "";
    return {action.state == State::held ? "/actions/" + id
            : draft.starts_with('d')    ? "/drafts/" + draft
                                        : "/drafts",
            "take-back"};
  }
  auto next = Overview(visit).after(id);
  if (auto did = decide(visit, form, id)) return {std::move(next), std::move(*did)};
  return {"/actions/" + tend(visit, form, id), visit.path.back()};
}

}  // namespace

web::Response act(const Visit& visit) {
  try {
    const auto [path, did] = perform(visit);
    return web::redirect(cat(visit.base, path, "?did=", did));
  } catch (const Error& error) {
    // A stale page leads to the card as it is now.
    if (error.code() != Code::conflict || visit.path.size() != 3) throw;
    return card_page(
        visit, [&](web::CardView& card) { card.error = error.what(); }, http_status(error.code()));
  }
}

}  // namespace postern

// What the dashboard's forms do.
#include "gateway/frontends/dashboard/visit.hpp"
#include "web/pages/pages.hpp"

namespace postern {
namespace {

// Those that were decided meanwhile do not stop the rest.
void reject_picked(const Visit& visit) {
  auto& outbox = visit.outbox;
  std::vector<Action> picked;
  // A Form keeps only the first field of a name.
  for (const auto pair : split(visit.request.body, '&')) {
    if (pair.starts_with("pick="))
      picked.push_back(outbox.find(visit.actor, web::parse_form(pair)["pick"]));
  }
  if (picked.empty()) throw invalid("Nothing was selected. Tick what you want to reject.");
  std::int64_t gone = 0;
  for (const auto& action : picked) {
    try {
      outbox.reject(visit.actor, action.id, visit.field("note"));
    } catch (const Error& error) {
      if (error.code() != Code::conflict) throw;
      ++gone;
    }
  }
  if (gone == 0) return;
  throw Error(Code::conflict,
              cat("Of those selected, ", gone,
                  " had been decided already: see History. The rest were rejected."));
}

// Gives the page to go on to, below the base.
std::string perform(const Visit& visit) {
  const auto id = visit.segment(1);
  const auto form = visit.path.size() == 3 ? cat(visit.segment(0), '/', visit.segment(2)) : "";
  const auto digest = visit.field("digest");
  if (form == "actions/approve") {
    visit.outbox.approve(require_proof(visit, digest), id, visit.field("span"),
                         visit.core.settings.undo);
    // To the action itself, not the next one: a second click must not land on another's button.
    return cat("/actions/", id);
  }
  if (form == "actions/reject") {
    visit.outbox.reject(visit.actor, id, visit.field("note"));
    return "/";
  }
  if (form == "actions/take-back") {
    return visit.outbox.take_back(visit.actor, id).by_owner ? "/drafts" : cat("/actions/", id);
  }
  if (form == "actions/to-drafts") {
    visit.mail.editor.move_to_drafts(visit.actor, id, digest);
    return "/";
  }
  if (visit.path == Strings{"reject"}) {
    reject_picked(visit);
    return "/";
  }
  if (form == "actions/settle") {
    const auto outcome = visit.field("outcome");
    if (outcome != "sent" && outcome != "not-sent")
      throw invalid("Say whether it was sent or not.");
    return "/actions/" + visit.outbox.settle(visit.actor, id, outcome == "sent").id;
  }
  if (form == "actions/undo") return "/actions/" + visit.outbox.undo(visit.actor, id).id;
  if (form == "drafts/send")
    return "/actions/" + visit.mail.drafts.send(require_proof(visit, digest), id).id;
  if (form == "drafts/discard") {
    visit.mail.drafts.discard(visit.actor, id);
    return "/drafts";
  }
  throw Error(Code::not_found, "There is no such form.");
}

}  // namespace

web::Response act(const Visit& visit) {
  const auto next = perform(visit);
  return web::redirect(cat(visit.base, next, "?did=", visit.path.back()));
}

}  // namespace postern

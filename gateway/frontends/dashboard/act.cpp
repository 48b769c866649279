// What the dashboard's forms do.
#include "gateway/features/mail/edit.hpp"
#include "gateway/frontends/dashboard/proof.hpp"
#include "web/pages/pages.hpp"

namespace postern {
namespace {

// Those that were decided meanwhile do not stop the rest.
void reject_picked(const Visit& visit) {
  auto& outbox = visit.gateway.outbox;
  std::vector<Action> picked;
  // A Form keeps only the first field of a name.
  for (const auto pair : split(visit.request.body, '&')) {
    if (pair.starts_with("pick="))
      picked.push_back(outbox.find(visit.user, web::parse_form(pair)["pick"]));
  }
  if (picked.empty()) throw invalid("Nothing was selected. Tick what you want to reject.");
  std::int64_t gone = 0;
  for (const auto& action : picked) {
    try {
      outbox.reject(visit.user, action.id, visit.field("note"));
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
  auto& gateway = visit.gateway;
  const auto& user = visit.user;
  const auto id = visit.segment(1);
  const auto deed = visit.path.size() == 3 ? cat(visit.segment(0), '/', visit.segment(2)) : "";
  if (deed == "actions/approve" || deed == "drafts/send")
    require_proof(visit, visit.field("digest"));
  if (deed == "actions/approve") {
    gateway.outbox.approve(user, id, visit.field("digest"), visit.field("span"),
                           gateway.settings.undo);
    // To the action itself, not the next one: a second click must not land on another's button.
    return cat("/actions/", id);
  }
  if (deed == "actions/reject") {
    gateway.outbox.reject(user, id, visit.field("note"));
    return "/";
  }
  if (deed == "actions/take-back") {
    return gateway.outbox.take_back(user, id).by_owner ? "/drafts" : cat("/actions/", id);
  }
  if (deed == "actions/to-drafts") {
    move_to_drafts(gateway, user, id, visit.field("digest"));
    return "/";
  }
  if (visit.path == Strings{"reject"}) {
    reject_picked(visit);
    return "/";
  }
  if (deed == "actions/settle") {
    const auto outcome = visit.field("outcome");
    if (outcome != "sent" && outcome != "not-sent")
      throw invalid("Say whether it was sent or not.");
    return "/actions/" + gateway.outbox.settle(user, id, outcome == "sent").id;
  }
  if (deed == "actions/undo") return "/actions/" + gateway.organize.undo(user, id).id;
  if (deed == "drafts/send")
    return "/actions/" + gateway.drafts.send(user, id, visit.field("digest")).id;
  if (deed == "drafts/discard") {
    gateway.drafts.discard(user, id);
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

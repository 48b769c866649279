// What the dashboard's forms do.
#include "gateway/owner/proof.hpp"
#include "web/pages.hpp"

namespace postern {
namespace {

// Gives the page to go on to, below the base.
std::string perform(const Visit& visit) {
  auto& gateway = visit.gateway;
  const auto& user = visit.user;
  const auto id = visit.segment(1);
  const auto deed = visit.path.size() == 3 ? cat(visit.segment(0), '/', visit.segment(2)) : "";
  if (deed == "actions/approve" || deed == "drafts/send")
    require_proof(visit, visit.field("digest"));
  if (deed == "actions/approve") {
    gateway.outbox.approve(user, id, visit.field("digest"), visit.field("span"));
    // To the action itself, not the next one: a second click must not land on another's button.
    return cat("/actions/", id);
  }
  if (deed == "actions/reject") {
    gateway.outbox.reject(user, id, visit.field("note"));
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
  try {
    if (auto answer = security_route(visit)) return std::move(*answer);
    if (auto answer = admin_route(visit)) return std::move(*answer);
    const auto next = perform(visit);
    return web::redirect(cat(visit.base, next, "?did=", visit.segment(2)));
  } catch (const Error& error) {
    return refuse(visit, error);
  }
}

}  // namespace postern

// One request of an owner whose session has been checked, and the operations that it can reach.
#pragma once

#include <span>

#include "gateway/features/accounts/accounts.hpp"
#include "gateway/features/actions/actions.hpp"
#include "gateway/features/actions/queue.hpp"
#include "gateway/features/automation/automations.hpp"
#include "gateway/features/memory/memories.hpp"
#include "gateway/features/models/models.hpp"
#include "gateway/features/notices/notices.hpp"
#include "gateway/features/oauth/authorization_server.hpp"
#include "gateway/features/tokens/agent_tokens.hpp"
#include "gateway/features/upstreams/upstreams.hpp"
#include "gateway/features/users/users.hpp"

namespace postern {

struct Handles {
  Core& core;
  Logins& logins;
  Approvals& approvals;
  Outbox& outbox;
  Mail& mail;
  Accounts& accounts;
  Services& services;
  Automations& automations;
  Notices& notices;
  Actions& actions;
  AgentTokens& tokens;
  Users& users;
  Memories& memories;
  Questions& questions;
  Models& models;
  AuthorizationServer& authorization;
  Upstreams& upstreams;
};

struct Visit : Handles {
  const Actor& actor;
  const User& user;
  std::string base;
  std::string csrf;
  Strings path;    // The segments after the base.
  web::Form form;  // A POST's body, else the query.
  const web::Request& request;
  const SessionSecrets& session;

  bool edits() const { return path.size() == 3 && path[2] == "edit"; }
  bool posted() const { return request.method == "POST"; }
  std::string field(std::string_view name) const {
    const auto found = form.find(name);
    return found == form.end() ? "" : found->second;
  }
  std::string_view segment(std::size_t index) const {
    return index < path.size() ? std::string_view(path[index]) : "";
  }
};

// The queue, the drafts and the history. These three throw Error.
// For GET, which changes nothing.
web::Response show(const Visit& visit);
// For POST, once the form's CSRF token is checked.
web::Response act(const Visit& visit);
// For both, on a card that is being edited.
web::Response edit(const Visit& visit);
// The page of the action or draft that the path names. `change` may alter its card.
web::Response card_page(const Visit& visit, const std::function<void(web::CardView&)>& change,
                        int status = 200);

// What a new user has yet to set up, in turn.
std::vector<web::AsideView> next_steps(const Visit& visit);
// Changes whenever the user's lists or cards may have.
std::string stamp_of(const Visit& visit);
web::Frame frame_of(const Visit& visit);
web::Response refuse(const Visit& visit, const Error& error);

// What a page says after an outcome. A query chooses among such words, and cannot supply its own.
struct DoneNotice {
  std::string_view outcome, words;
};
// Empty for an outcome that is not listed.
std::string notice_for(std::span<const DoneNotice> notices, std::string_view outcome);
// Goes on to a page below the base, with the outcome as `done` in its query.
web::Response done(const Visit& visit, std::string_view path, std::string_view outcome);

// The pages and forms that guard the login, and that set up notices. Each gives nothing for a path
// that is not its own.
std::optional<web::Response> security_route(const Visit& visit);
std::optional<web::Response> notices_route(const Visit& visit);

// What every page of a session needs: what waits, and the frame with its counts and alerts.
struct Overview {
  explicit Overview(const Visit& visit);

  // Below the base: the card after this one in its list, else the one before, else the list.
  std::string after(std::string_view id) const;

  // The queue, in this order:
  std::vector<store::UnreadMessage> messages;
  std::vector<Action> troubled;
  std::vector<Draft> held_drafts;  // Those that are not in the Drafts folder.
  std::vector<store::Queued> held;
  Strings queue;  // The ids of them all.

  std::vector<Draft> drafts;
  Strings memories;  // The ids of the actions that propose one.
  web::Frame frame;
};

// Throws `denied` unless the form carries the passkey's proof for this purpose, where its owner
// asks for one. Give the form the class `approve` and a hidden field `digest` that names the
// purpose. A button of the form that needs no proof has data-proof="none".
Proof require_proof(const Visit& visit, std::string_view purpose);

// What passkeys.js needs to ask a passkey, as JSON; or, with another status, why it cannot. No
// visit: for the login.
web::Response offer_challenge(const Handles& with, const web::Request& request, const Visit* visit);

}  // namespace postern

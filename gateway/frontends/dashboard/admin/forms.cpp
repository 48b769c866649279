#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "gateway/features/mail/mirror/index/terms.hpp"

namespace postern::admin {
namespace {

constexpr DoneNotice kNotices[] = {
    {"added", "Added."},
    {"connected", "The login works, and the account was added."},
    {"signed-in", "You are signed in, and the account works."},
    {"saved", "Saved."},
    {"pinned", "Its tools are pinned. To give them to an agent, change its token under Agents."},
    {"accepted", "Accepted. Agents whose grants name these tools have them now."},
    {"checked", "Postern has asked it for its tools."},
    {"server-signed-in", "You are signed in, and the server works."},
    {"rekeyed", "Saved. A run that failed can be run again from its page, under Automations."},
    {"started", "It is switched on."},
    {"made",
     "This token has been made already. Its secret is shown only once: if you missed it, revoke it "
     "and make another."},
    {"stopped", "Stopped. What it has proposed stays in the queue."},
    {"removed", "Removed."},
    {"syncing", "A sync has begun."},
    {"studying", "The assistant is reading your sent mail. Its proposal will be listed here."},
    {"revoked", "Revoked. What it had waiting was withdrawn."},
    {"paused", "Paused."},
    {"resumed", "Resumed."}};

}  // namespace

Strings upstream_names(const Visit& visit, std::string_view kind) {
  return mapped(visit.services.list(visit.actor, kind), &Upstream::name);
}

void offer_next_step(const Visit& visit, web::Frame& frame) {
  if (const auto steps = next_steps(visit); !steps.empty()) frame.next_step = steps.front();
}

Strings folder_names(const Visit& visit) {
  Strings names;
  for (const auto& one : visit.mail.mailboxes.owner_view(visit.user.id).folders()) {
    if (!contains(names, one.folder.name)) names.push_back(one.folder.name);
  }
  return names;
}

Strings account_names(const Visit& visit) {
  return mapped(visit.mail.mailboxes.of(visit.user.id),
                [](const auto& box) { return box->account.name; });
}

void require_new_mailbox(const Visit& visit, const std::string& address) {
  for (const auto& box : visit.mail.mailboxes.of(visit.user.id)) {
    if (iequals(box->account.address, address))
      throw invalid(cat("You have added this mailbox already, as ", box->account.name,
                        ". Change that account instead."))
          .at("address");
  }
}

web::Frame frame_for(const Visit& visit) {
  auto frame = frame_of(visit);
  if (auto words = notice_for(kNotices, asked(visit, "done")); !words.empty()) {
    frame.notice = std::move(words);
  }
  if (contains(Strings{"connected", "signed-in", "started"}, asked(visit, "done")))
    offer_next_step(visit, frame);
  return frame;
}

std::string asked(const Visit& visit, std::string_view name) {
  return web::parse_form(visit.request.query)[std::string(name)];
}

std::string typed(const Visit& visit, std::string_view name) {
  return std::string(trim(visit.field(name)));
}

Strings typed_list(const Visit& visit, std::string_view name) {
  auto text = visit.field(name);
  std::ranges::replace(text, '\n', ',');
  Strings list;
  for (const auto item : split(text, ',')) {
    if (!trim(item).empty()) list.emplace_back(trim(item));
  }
  return list;
}

Strings ticked_below(const web::Form& form, std::string_view prefix) {
  Strings names;
  for (const auto& [name, value] : form) {
    if (name.starts_with(prefix) && !value.empty()) names.push_back(name.substr(prefix.size()));
  }
  return names;
}

std::string typed_name(const Visit& visit) {
  auto name = required(visit, "name", "a name");
  if (!std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; }))
    name = mirror::fold(name);
  std::erase(name, '\'');
  std::ranges::replace(name, ' ', '-');
  return name;
}

std::string who_loses_it(const Strings& names) {
  return names.empty() ? ""
                       : cat(" These tokens and automations lose it: ", join(names, ", "), ".");
}

std::string required(const Visit& visit, std::string_view name, std::string_view what) {
  auto text = typed(visit, name);
  if (text.empty()) throw invalid(cat("Enter ", what, ".")).at(name);
  return text;
}

web::Response attempt(const Visit& visit,
                      const std::function<web::Response(const web::FormState&)>& draw,
                      const std::function<web::Response()>& work) {
  try {
    return work();
  } catch (const Error& error) {
    return draw(web::FormState::refused(visit.form, error));
  }
}

web::Response confirm(const Visit& visit, std::string_view place, std::string question,
                      std::string consequence, std::string_view button, std::string_view also) {
  const auto frame = frame_for(visit);
  auto target = web::below(frame, join(visit.path, "/"));
  for (const auto* key : {"name", "id"}) {
    if (const auto value = asked(visit, key); !value.empty())
      target = target.with_query(key, value);
  }
  return web::confirm_page(frame, {place, std::move(question), std::move(consequence), button,
                                   target, web::below(frame, place), also});
}

}  // namespace postern::admin

#include "gateway/frontends/dashboard/admin/forms.hpp"

namespace postern::admin {
namespace {

constexpr DoneNotice kNotices[] = {
    {"added", "Added."},
    {"connected", "The login works, and the account was added."},
    {"signed-in", "You are signed in, and the account works."},
    {"saved", "Saved."},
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

web::Frame frame_for(const Visit& visit) {
  auto frame = frame_of(visit);
  if (auto words = notice_for(kNotices, asked(visit, "done")); !words.empty()) {
    frame.notice = std::move(words);
  }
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

// The pages of the queue, the drafts, the history and the hidden codes.
#include "gateway/frontends/dashboard/visit.hpp"
#include "web/pages/pages.hpp"

namespace postern {
namespace {

using web::Section;

constexpr std::size_t kPage = 50;

web::ItemView row_of(const Visit& visit, const Action& action) {
  return visit.actions.item_of(action);
}
web::ItemView row_of(const Visit& /*visit*/, const Draft& draft) { return item_of(draft); }
web::CardView card_of(const Visit& visit, const Action& action) {
  return visit.actions.card_of(action);
}
web::CardView card_of(const Visit& visit, const Draft& draft) {
  return visit.mail.drafts.card(draft);
}

template <class Item>
web::ListView list_of(const Visit& visit, Section section, const std::vector<Item>& items,
                      const Item* chosen) {
  web::ListView view{.section = section};
  for (const auto& item : items) view.items.push_back(row_of(visit, item));
  view.card_requested = chosen != nullptr;
  if (chosen == nullptr && !items.empty()) chosen = &items.front();
  if (chosen != nullptr) view.card = card_of(visit, *chosen);
  return view;
}

// A long queue is listed around its open card, unless all of it is asked for.
web::ListView queue_view(const Visit& visit, std::vector<Action> queue, const Action* chosen) {
  const auto total = queue.size();
  if (total > kPage && visit.field("all").empty()) {
    const auto open = std::ranges::find(queue, chosen != nullptr ? chosen->id : "", &Action::id);
    const auto first = open == queue.end() ? 0
                                           : std::clamp<std::ptrdiff_t>(
                                                 open - queue.begin() - std::ptrdiff_t{kPage / 2},
                                                 0, static_cast<std::ptrdiff_t>(total - kPage));
    queue.erase(queue.begin(), queue.begin() + first);
    queue.resize(kPage);
  }
  auto view = list_of(visit, Section::queue, queue, chosen);
  view.left_out = total - queue.size();
  return view;
}

web::ListView history(const Visit& visit, const Action* chosen) {
  // A page starts before a time and a number, written with a dash between them.
  const auto before = visit.field("before");
  const auto parts = split(before, '-');
  auto updated = from_unix(parse_integer(parts.front()).value_or(INT64_MAX));
  auto number = parse_integer(parts.back()).value_or(INT64_MAX);
  const auto page = [&] {
    return store::history(*visit.core.db.read(), visit.user.id, updated, number, kPage + 1);
  };
  auto actions = page();
  if (chosen != nullptr && std::ranges::none_of(actions, [&](const Action& action) {
        return action.id == chosen->id;
      })) {
    updated = chosen->updated;
    number = chosen->number + 1;
    actions = page();
  }
  const bool more = actions.size() > kPage;
  if (more) actions.pop_back();
  auto view = list_of(visit, Section::history, actions, chosen);
  if (more) view.older = cat(to_unix(actions.back().updated), '-', actions.back().number);
  return view;
}

web::HiddenView hidden(const Visit& visit) {
  const auto mirror = visit.mail.mailboxes.owner_view(visit.user.id);
  const auto page =
      mirror.search({.only_with_secrets = true, .limit = kPage, .cursor = visit.field("before")});
  web::HiddenView view{.older = page.next_cursor};
  for (const auto& summary : page.messages) {
    const auto mail = mirror.read(summary.id);
    if (mail)
      view.rows.push_back(
          {person_view(summary.from), summary.subject, to_unix(summary.date), mail->hidden});
  }
  return view;
}

web::Response original_of(const Visit& visit, const Content& content) {
  try {
    const auto id = MailPayload::read(content.payload).original_id;
    return web::foreign_html(visit.mail.mailboxes.owner_view(visit.user.id).html(id),
                             "This mail has no HTML. Its text is all there is.");
  } catch (const Error& error) {
    return web::foreign_html("", error.what());
  }
}

web::Response file_of(const Visit& visit, const Content& content) {
  if (visit.segment(2) == "original") return original_of(visit, content);
  auto file =
      visit.mail.mailboxes.parser().attachment(content.body, visit.segment(3), false).value();
  return web::download(file.about.filename, std::move(file.bytes));
}

}  // namespace

web::Response show(const Visit& visit) {
  const auto first = visit.segment(0);
  const auto depth = visit.path.size();
  const bool wants_file =
      (depth == 4 && visit.segment(2) == "files") || (depth == 3 && visit.segment(2) == "original");
  if (first == "actions" && (depth == 2 || wants_file)) {
    const auto action = visit.outbox.find(visit.actor, visit.segment(1));
    if (wants_file) return file_of(visit, store::content_of(*visit.core.db.read(), action));
    const Overview all(visit);
    const bool queued = action.state == State::held || action.state == State::unknown ||
                        action.is_delayed() || visit.field("did") == "approve";
    return web::list_page(all.frame,
                          queued ? queue_view(visit, all.queue, &action) : history(visit, &action));
  }
  if (first == "drafts" && (depth == 2 || wants_file)) {
    const auto draft = visit.mail.drafts.find(visit.actor, visit.segment(1));
    if (wants_file) return file_of(visit, visit.mail.drafts.content(draft));
    const Overview all(visit);
    return web::list_page(all.frame, list_of(visit, Section::drafts, all.drafts, &draft));
  }
  if (depth <= 1) {
    const Overview all(visit);
    if (first.empty()) return web::list_page(all.frame, queue_view(visit, all.queue, nullptr));
    if (first == "drafts")
      return web::list_page(all.frame, list_of<Draft>(visit, Section::drafts, all.drafts, nullptr));
    if (first == "history") return web::list_page(all.frame, history(visit, nullptr));
    if (first == "hidden") return web::hidden_page(all.frame, hidden(visit));
    if (first == "stamp") return web::plain_text(all.frame.stamp);
  }
  throw Error(Code::not_found, "There is no such page.");
}

}  // namespace postern

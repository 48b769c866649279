// The pages of the queue, the drafts, the history and the hidden codes.
#include "gateway/features/mail/tidied.hpp"
#include "gateway/frontends/dashboard/visit.hpp"
#include "web/pages/pages.hpp"

namespace postern {
namespace {

using web::Section;

constexpr std::size_t kPage = 50;

constexpr std::size_t kMostUndoable = 3;

std::vector<web::UndoView> undoable(const Visit& visit) {
  const auto db = visit.core.db.read();
  std::vector<web::UndoView> all;
  for (const auto& batch : visit.actions.rejections.batches(visit.actor)) {
    web::UndoView undo{cat("Rejected ", counted(batch.count, "action")), "", "", batch.id,
                       to_unix(batch.due)};
    if (batch.count == 1) {
      const auto draft = store::draft_by_id(*db, batch.first);
      undo.words = draft ? "Discarded" : "Rejected";
      undo.subject =
          draft ? draft->title : store::action_by_id(*db, batch.first).value_or(Action()).title;
    }
    all.push_back(std::move(undo));
  }
  auto approved = store::actions_in(*db, visit.user.id, State::approved);
  std::ranges::sort(approved, std::greater(), &Action::change);
  for (const auto& action : approved) {
    // A scheduled mail is cancelled on its card.
    const auto until = action.scheduled ? action.updated + visit.core.settings.undo
                                        : action.not_before.value_or(Time());
    if (!action.is_delayed() || until <= visit.core.now()) continue;
    all.push_back({action.standing_id.empty() ? "Approved" : "Released", action.title, action.id,
                   "", to_unix(until)});
  }
  // A standing approval's delay is longer, and must not push the owner's last decision out of view.
  const bool rejected_last = !visit.field("did").starts_with("approve");
  std::ranges::stable_sort(all, std::greater(), [&](const web::UndoView& undo) {
    return std::tuple(undo.words != "Released", undo.until, undo.batch.empty() != rejected_last);
  });
  all.resize(std::min(all.size(), kMostUndoable));
  return all;
}

std::vector<web::AsideView> asides(const Visit& visit, const Overview& overview) {
  const auto db = visit.core.db.read();
  const web::LocalUrl base(visit.base);
  std::vector<web::AsideView> all;
  const auto scheduled = std::ranges::count_if(
      store::actions_in(*db, visit.user.id, State::approved),
      [](const Action& action) { return action.scheduled && action.is_delayed(); });
  if (scheduled > 0)
    all.push_back({cat(counted(scheduled, "mail"), " scheduled"),
                   (base / "history").with_query("state", "approved")});
  const auto put_off = store::count_put_off(*db, visit.user.id);
  if (put_off > 0)
    all.push_back(
        {cat(counted(put_off, "run"), " of automations put off"), base / "agents" / "automations"});
  if (const auto count = overview.memories.size(); count > 0)
    all.push_back({cat(count, count == 1 ? " memory" : " memories", " proposed"),
                   base / "agents" / "memory"});
  const WallClock clock(visit.user.time_zone);
  for (const int back : {0, 1}) {
    const auto day = clock.midnight(visit.core.now(), -back);
    const auto words = tidied_in_words(*db, visit.user, day);
    if (!words.empty())
      all.push_back({cat(back == 0 ? "Today, " : "Yesterday, ", words),
                     (base / "tidied").with_query("day", clock.date(day))});
  }
  if (overview.queue.empty()) std::ranges::move(next_steps(visit), std::back_inserter(all));
  return all;
}

// A page of the queue: the one that is asked for, or else the one with the open card.
web::ListView queue_view(const Visit& visit, const Overview& all, std::string_view open) {
  const auto db = visit.core.db.read();
  const auto& ids = all.queue;
  const auto asked = static_cast<std::size_t>(
      std::max<std::int64_t>(parse_integer(visit.field("from")).value_or(0), 0));
  const auto found = std::ranges::find(ids, open);
  const auto position = found != ids.end()   ? static_cast<std::size_t>(found - ids.begin())
                        : asked < ids.size() ? asked
                                             : 0;
  web::ListView view{.section = Section::queue, .skipped = position / kPage * kPage};
  const auto end = std::min(ids.size(), view.skipped + kPage);
  view.left_out = ids.size() - end;
  view.asides = asides(visit, all);
  for (const auto& id : std::span(ids).subspan(view.skipped, end - view.skipped)) {
    if (const auto draft = std::ranges::find(all.held_drafts, id, &Draft::id);
        draft != all.held_drafts.end()) {
      view.items.push_back(visit.mail.drafts.row(*draft));
    } else if (const auto action = store::action_by_id(*db, id)) {
      view.items.push_back(visit.actions.item_of(*action));
      if (action->state != State::held || view.groups.contains(action->agent)) continue;
      const auto its = std::ranges::count(all.held, action->token_id, &store::Queued::token_id);
      const auto last = std::ranges::find(all.held.rbegin(), all.held.rend(), action->token_id,
                                          &store::Queued::token_id);
      if (its > 0)
        view.groups[action->agent] = {static_cast<std::size_t>(its),
                                      cat(action->token_id, '-', last->number)};
    }
  }
  // What a standing approval has released needs no decision, but can still be stopped.
  if (view.left_out > 0) return view;
  for (const auto& action : store::actions_in(*db, visit.user.id, State::approved)) {
    if (!action.standing_id.empty() && action.is_delayed() && !contains(ids, action.id))
      view.items.push_back(visit.actions.item_of(action));
  }
  return view;
}

web::ListView drafts_view(const Visit& visit, const Overview& all) {
  return {.section = Section::drafts, .items = mapped(all.drafts, [&](const Draft& draft) {
                                        return visit.mail.drafts.row(draft);
                                      })};
}

web::ListView history(const Visit& visit, const Action* chosen) {
  // A page starts before a time and a number, written with a dash between them.
  const auto before = visit.field("before");
  const auto parts = split(before, '-');
  store::HistoryQuery query{visit.field("q"),
                            visit.field("state"),
                            visit.field("kind"),
                            from_unix(parse_integer(parts.front()).value_or(INT64_MAX)),
                            parse_integer(parts.back()).value_or(INT64_MAX),
                            kPage + 1};
  auto actions = store::history(*visit.core.db.read(), visit.user.id, query);
  if (chosen != nullptr && !contains(mapped(actions, &Action::id), chosen->id)) {
    query.updated = chosen->updated;
    query.number = chosen->number + 1;
    actions = store::history(*visit.core.db.read(), visit.user.id, query);
  }
  web::ListView view{.section = Section::history,
                     .query = query.words,
                     .state = query.state,
                     .kind = query.kind,
                     .kinds = visit.actions.kinds()};
  if (actions.size() > kPage) {
    actions.pop_back();
    view.older = cat(to_unix(actions.back().updated), '-', actions.back().number);
  }
  view.items = mapped(actions, [&](const Action& action) { return visit.actions.item_of(action); });
  return view;
}

web::CardView card_of(const Visit& visit, bool draft, std::string_view id) {
  if (!draft) return visit.actions.card_of(visit.outbox.find(visit.actor, id));
  auto card = visit.mail.drafts.card(visit.mail.drafts.find(visit.actor, id));
  if (card.item.state == "draft") card.rejection = visit.actions.rejections.batch_of(id);
  return card;
}

// With its first card open.
web::Response list_page(const Visit& visit, const Overview& all, web::ListView view) {
  if (!view.items.empty())
    view.card = card_of(visit, view.items.front().draft, view.items.front().id);
  view.undoable = undoable(visit);
  return web::list_page(all.frame, view);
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
    auto& mailboxes = visit.mail.mailboxes;
    auto found = mailboxes.parser().attachment(mailboxes.owner_view(visit.user.id).source(id),
                                               mime::kHtmlBody, false);
    const bool has_none = !found && found.error().code() == Code::not_found;
    return web::foreign_html(has_none ? "" : std::move(found).value().bytes,
                             "This mail has no HTML. Its text is all there is.");
  } catch (const Error& error) {
    return web::foreign_html("", error.what());
  }
}

web::Response file_of(const Visit& visit, const Content& content) {
  if (visit.segment(2) == "original") return original_of(visit, content);
  if (visit.segment(2) == "formatted") {
    const auto html =
        visit.mail.mailboxes.parser().attachment(content.body, mime::kHtmlBody, false);
    return web::foreign_html(html ? html->bytes : "", "This mail has no HTML.");
  }
  auto file =
      visit.mail.mailboxes.parser().attachment(content.body, visit.segment(3), false).value();
  return web::download(file.about.filename, std::move(file.bytes));
}

}  // namespace

web::Response card_page(const Visit& visit, const std::function<void(web::CardView&)>& change,
                        int status) {
  const bool draft = visit.segment(0) == "drafts";
  if (!draft && visit.segment(0) != "actions")
    throw Error(Code::not_found, "There is no such page.");
  const auto id = visit.segment(1);
  auto card = card_of(visit, draft, id);
  const Overview all(visit);
  const bool in_history = visit.form.contains("q");
  web::ListView view;
  if (!in_history &&
      (contains(all.queue, id) || (!draft && (card.item.state == "held" || card.leaves)))) {
    view = queue_view(visit, all, id);
  } else if (draft) {
    view = drafts_view(visit, all);
  } else {
    const auto action = visit.outbox.find(visit.actor, id);
    view = history(visit, &action);
  }
  change(card);
  view.card = std::move(card);
  view.card_requested = true;
  view.undoable = undoable(visit);
  return web::list_page(all.frame, view, status);
}

web::Response show(const Visit& visit) {
  const auto first = visit.segment(0);
  const auto depth = visit.path.size();
  if (depth == 2 && !visit.segment(1).empty()) return card_page(visit, [](web::CardView&) {});
  if ((depth == 4 && visit.segment(2) == "files") ||
      (depth == 3 && (visit.segment(2) == "original" || visit.segment(2) == "formatted"))) {
    const auto id = visit.segment(1);
    if (first == "actions")
      return file_of(visit,
                     store::content_of(*visit.core.db.read(), visit.outbox.find(visit.actor, id)));
    if (first == "drafts")
      return file_of(visit, visit.mail.drafts.content(visit.mail.drafts.find(visit.actor, id)));
  }
  if (depth <= 1) {
    if (first == "stamp") return web::plain_text(stamp_of(visit));
    const Overview all(visit);
    if (first.empty()) return list_page(visit, all, queue_view(visit, all, ""));
    if (first == "drafts") return list_page(visit, all, drafts_view(visit, all));
    if (first == "history") return list_page(visit, all, history(visit, nullptr));
    if (first == "hidden") return web::hidden_page(all.frame, hidden(visit));
  }
  throw Error(Code::not_found, "There is no such page.");
}

}  // namespace postern

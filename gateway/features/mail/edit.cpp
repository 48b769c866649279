#include "gateway/features/mail/edit.hpp"

#include <iterator>

#include "connectors/mime/reply.hpp"
#include "gateway/base/word_diff.hpp"
#include "gateway/base/zones.hpp"
#include "gateway/core/identity/usage.hpp"
#include "gateway/features/mail/agent_mail.hpp"
#include "gateway/features/mail/body.hpp"
#include "gateway/features/mail/mirror/sync/masking.hpp"
#include "gateway/features/registry/history.hpp"
#include "policy/secrets/secrets.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

struct Version {
  Version(Core& core, mime::Parser& parser, const Action& action, std::int64_t number)
      : Version(parser, store::content_at(*core.db.read(), action, number)) {}
  Version(mime::Parser& parser, Content given)
      : content(std::move(given)),
        payload(MailPayload::read(content.payload)),
        message(parser.parse({content.body, mime::Reading::verbatim})) {}

  // Each recipient with their field, such as "ana@example.org (Cc)".
  Strings recipients() const {
    Strings all;
    for (const auto& contact : message.to) all.push_back(contact.address + " (To)");
    for (const auto& contact : message.cc) all.push_back(contact.address + " (Cc)");
    for (const auto& person : payload.bcc) all.push_back(person.address.str() + " (Bcc)");
    return all;
  }

  Strings files() const {
    Strings all;
    for (const auto& file : message.attachments) {
      all.push_back(
          cat(file.filename, " (", counted(static_cast<std::int64_t>(file.size), "byte"), ')'));
    }
    return all;
  }

  // Where the mail that it forwards begins in its text.
  std::size_t forward_start() const {
    return message.text.find(mime::kForwardHeading, trim(payload.words).size());
  }

  Content content;
  MailPayload payload;
  mime::Message message;
};

Strings only_in(Strings these, const Strings& others) {
  for (const auto& other : others) {
    const auto twin = std::ranges::find(these, other);
    if (twin != these.end()) these.erase(twin);
  }
  return these;
}

Action held_mail(Outbox& outbox, const Actor& actor, std::string_view id, std::string_view digest) {
  auto action = outbox.find(actor, id);
  if (action.kind != MailPayload::kKind || action.state != State::held || action.digest != digest) {
    throw Error(Code::conflict,
                "This mail was changed or decided after you opened this page, so nothing was done. "
                "Open it again from the queue.");
  }
  return action;
}

mime::File file_in(mime::Parser& parser, std::string_view mail, const mime::Attachment& file) {
  return {file.filename, file.content_type, parser.attachment(mail, file.id, false).value().bytes,
          file.content_id};
}

std::vector<Person> people_of(const std::vector<Contact>& contacts) {
  return mapped(contacts, [](const Contact& contact) {
    return Person{contact.name, Address::parse(contact.address).value()};
  });
}

Content composed_content(Core& core, std::int64_t user_id, MailPayload payload,
                         const mime::Outgoing& mail, mime::Composed composed) {
  payload.message_id = composed.message_id;
  payload.has_files = !mail.files.empty() || payload.keeps_html;
  // An agent chose most of it, so it makes nobody `known`.
  core.db.write([&](Tx& tx) { store::add_agent_mail(tx.db, user_id, payload.message_id); });
  return payload.content(mail.subject, std::move(composed.bytes));
}

Account account_of(Core& core, std::int64_t user_id, const MailPayload& payload) {
  const auto accounts = store::accounts(*core.db.read(), user_id);
  const auto found = std::ranges::find(accounts, payload.account_id, &Account::id);
  return found != accounts.end() ? *found : Account();
}

void set_recipients(MailPayload& payload, MailEdit& edit, std::int64_t most) {
  payload.recipients.clear();
  Strings keys;
  for (auto* list : {&edit.to, &edit.cc, &edit.bcc}) {
    std::erase_if(*list, [&](const Person& person) {
      if (contains(keys, person.address.key())) return true;
      keys.push_back(person.address.key());
      payload.recipients.push_back(person.address.str());
      return false;
    });
  }
  if (keys.empty()) throw invalid("The mail has no recipient. Give one, or reject it instead.");
  if (std::ssize(keys) > most) {
    throw invalid(
        cat("A mail can have ", most, " recipients (limits.recipients). Write to fewer."));
  }
  payload.bcc = edit.bcc;
}

// The text before the signature and the quotation, where the edit has left those as they were.
std::string own_words(const Version& before, std::string_view text) {
  const auto old = trim(before.message.text);
  const auto words = trim(before.payload.words);
  const auto rest = old.starts_with(words) ? old.substr(words.size()) : "";
  text = trim(text);
  return std::string(text.ends_with(rest) ? text.substr(0, text.size() - rest.size()) : text);
}

std::vector<web::EditView::Piece> pieces(std::string_view before, std::string_view after) {
  using Piece = web::EditView::Piece;
  constexpr std::size_t kContext = 40;
  std::vector<Piece> out;
  if (trim(before) == trim(after)) return out;
  for (const auto& [kept, removed, added] : word_diff(trim(before), trim(after))) {
    // The whole mail stands above, so a long unchanged passage shows only by its ends.
    std::string same(kept);
    if (kept.size() > 3 * kContext) {
      const bool last = removed.empty() && added.empty();
      const auto tail = kept.substr(utf8_prefix(kept, kept.size() - kContext).size());
      same = cat(out.empty() ? "" : utf8_prefix(kept, kContext), " … ", last ? "" : tail);
    }
    if (!same.empty()) out.push_back({Piece::same, std::move(same)});
    if (!removed.empty()) out.push_back({Piece::removed, std::string(removed)});
    if (!added.empty()) out.push_back({Piece::added, std::string(added)});
  }
  return out;
}

}  // namespace

std::string typed_time(const std::string& zone, Time time) {
  return WallClock(zone).format("%Y-%m-%dT%H:%M", time);
}

Content edited_mail(Core& core, mime::Parser& parser, std::int64_t user_id, const Content& content,
                    MailEdit edit) {
  const Version before(parser, content);
  if (!before.message.unreadable.empty())
    throw invalid("This mail cannot be read back, so it cannot be edited.");
  auto payload = before.payload;
  set_recipients(payload, edit, core.settings.recipients);
  mime::Outgoing mail{
      .from = {before.message.from.at(0).name, Address::parse(payload.from).value()},
      .to = edit.to,
      .cc = edit.cc,
      .subject = edit.subject,
      .references = before.message.references,
      .id_prefix = payload.whole ? mirror::kWholeForward : ""};
  Body body{edit.text, payload.markdown.has_value(), edit.rest};
  if (payload.keeps_html) {
    body.forwarded = {
        before.message.text.substr(std::min(before.forward_start(), before.message.text.size())),
        forwarded_html_in(parser.attachment(content.body, mime::kHtmlBody, false).value().bytes)};
  }
  set_body(body, account_of(core, user_id, payload), mail, payload);
  if (before.payload.keeps_html && !payload.keeps_html)
    payload.why_plain =
        "The original's layout and pictures are left out, since you changed its text.";
  const auto zone = store::user_by_id(*core.db.read(), user_id).value().time_zone;
  if (edit.send_at && payload.send_at && *edit.send_at != typed_time(zone, *payload.send_at))
    payload.send_at = time_ahead("send_at", *edit.send_at, zone, core.now());
  payload.file_sources.clear();
  const auto& files = before.message.attachments;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (contains(edit.dropped, files[i].id)) continue;
    mail.files.push_back(file_in(parser, before.content.body, files[i]));
    payload.file_sources.push_back(
        i < before.payload.file_sources.size() ? before.payload.file_sources[i] : "");
  }
  const bool same_files = mail.files.size() == files.size() && edit.added.empty();
  std::move(edit.added.begin(), edit.added.end(), std::back_inserter(mail.files));
  payload.file_sources.resize(mail.files.size(), MailPayload::kOwnersFile);
  if (trim(mail.text).empty() && mail.files.empty())
    throw invalid("The mail is empty. Give it a text, or reject it instead.");

  auto composed = mime::compose(mail).value();
  const auto after = parser.parse({composed.bytes, mime::Reading::verbatim});
  if (!after.unreadable.empty())
    throw invalid(cat("That mail could not be shown to you. ", after.unreadable));
  if (same_files && payload.send_at == before.payload.send_at &&
      trim(payload.markdown.value_or("")) == trim(before.payload.markdown.value_or("")) &&
      after.to == before.message.to && after.cc == before.message.cc &&
      payload.recipients == before.payload.recipients && after.subject == before.message.subject &&
      trim(after.text) == trim(before.message.text)) {
    return content;
  }
  if (edit.rest.empty() && !payload.markdown) payload.words = own_words(before, after.text);
  return composed_content(core, user_id, std::move(payload), mail, std::move(composed));
}

Action MailEditor::forward_whole(const Actor& actor, std::string_view id, std::string_view digest) {
  const auto action = held_mail(outbox_, actor, id, digest);
  const Version before(core_, mailboxes_.parser(), action, action.version);
  auto payload = before.payload;
  if (!payload.forwards || !before.message.unreadable.empty())
    throw invalid("Only a forward can be made whole.");
  const auto view = mailboxes_.owner_view(action.user_id);
  const auto original = require_mail(view, payload.original_id).message;
  const auto zone = store::user_by_id(*core_.db.read(), action.user_id).value().time_zone;
  const int offset = utc_offset(zone, original.date.value_or(Time()));
  const auto bytes = view.source(payload.original_id);
  // The words and the signature stay.
  const auto own = trim(std::string_view(before.message.text).substr(0, before.forward_start()));
  const auto words = own.starts_with(trim(payload.words)) ? trim(payload.words) : own;
  Body body{payload.markdown.value_or(std::string(words)),
            payload.markdown.has_value(),
            std::string(trim(own.substr(words.size()))),
            {mime::quoted_forward(original, offset)}};
  add_paragraph(body.rest, body.forwarded.text);
  if (const auto html = mailboxes_.parser().attachment(bytes, mime::kHtmlBody, false))
    body.forwarded.html = forwarded_html(original, offset, html->bytes);
  const bool was_masked = before.message.subject.find(policy::kHiddenCode) != npos;
  mime::Outgoing mail{
      .from = {before.message.from.at(0).name, Address::parse(payload.from).value()},
      .to = people_of(before.message.to),
      .cc = people_of(before.message.cc),
      .subject = was_masked ? mime::forward_subject(original.subject) : before.message.subject,
      .id_prefix = mirror::kWholeForward};
  set_body(body, account_of(core_, action.user_id, payload), mail, payload);
  payload.why_plain.clear();
  payload.file_sources.clear();
  const auto attach = [&](mime::File file, const std::string& source) {
    mail.files.push_back(std::move(file));
    payload.file_sources.push_back(source);
  };
  if (trim(original.text).empty() && (original.attachments.empty() || !original.notes.empty())) {
    attach({"original.eml", "message/rfc822", bytes}, payload.original_id);
  } else {
    for (const auto& file : original.attachments)
      attach(file_in(mailboxes_.parser(), bytes, file), payload.original_id);
  }
  for (std::size_t i = 0; i < before.message.attachments.size(); ++i) {
    const auto& source = before.payload.file_sources.at(i);
    if (source != payload.original_id)
      attach(file_in(mailboxes_.parser(), before.content.body, before.message.attachments[i]),
             source);
  }
  payload.whole = true;
  return outbox_.revise(actor, id, digest,
                        composed_content(core_, action.user_id, std::move(payload), mail,
                                         mime::compose(mail).value()));
}

Action MailEditor::move_to_drafts(const Actor& actor, std::string_view id,
                                  std::string_view digest) {
  const auto action = held_mail(outbox_, actor, id, digest);
  const auto content = store::content_of(*core_.db.read(), action);
  const auto payload = MailPayload::read(content.payload);
  const auto box = mailboxes_.by_id(actor.user().id, payload.account_id);
  const auto copy = box->mirror->append(
      Role::drafts, mime::own_copy(content.body, core_.now(), payload.bcc, action.agent),
      connectors::kDraft | connectors::kSeen);
  Action moved;
  try {
    const auto is_it = [&](const Action& other) {
      return other.id == id && other.state == State::held && other.digest == digest;
    };
    core_.db.write([&](Tx& tx) {
      outbox_.stop_waiting(tx, action.user_id, is_it, std::string(kMovedToDrafts));
    });
    moved = outbox_.find(actor, id);
    if (moved.problem != kMovedToDrafts) held_mail(outbox_, actor, id, digest);
  } catch (...) {
    // It has left meanwhile, or still can, and a draft of it could be sent a second time.
    box->mirror->remove_draft(copy);
    throw;
  }
  drafts_.discard_source(actor, moved);
  return moved;
}

web::EditView describe_edit(Core& core, mime::Parser& parser, const Action& action) {
  const Version first(core, parser, action, 1);
  const Version last(core, parser, action, action.version);
  web::EditView view{.subject = pieces(first.message.subject, last.message.subject),
                     .text = pieces(first.message.text, last.message.text)};
  const auto list = [&](std::string_view words, const Strings& these, const Strings& others) {
    for (const auto& one : only_in(these, others)) view.lines.push_back(cat(words, one));
  };
  if (last.payload.send_at != first.payload.send_at)
    view.lines.emplace_back(last.payload.send_at ? "Changed its time" : "Removed its time");
  list("Added ", last.recipients(), first.recipients());
  list("Removed ", first.recipients(), last.recipients());
  list("Attached ", last.files(), first.files());
  list("Removed the file ", first.files(), last.files());
  return view;
}

void report_edit(Core& core, mime::Parser& parser, const Action& action, json::object& result) {
  const Version first(core, parser, action, 1);
  const Version last(core, parser, action, action.version);
  const auto added = only_in(last.payload.recipients, first.payload.recipients);
  result["recipients"] = to_array(only_in(last.payload.recipients, added));
  result["edited"] = true;
  // A forward that was made whole holds what is hidden from the agent.
  const auto& told = last.payload.whole ? first : last;
  result["subject"] = told.message.subject;
  result["text"] =
      utf8_prefix(told.message.text, static_cast<std::size_t>(core.settings.text_bytes));
  if (last.payload.whole)
    result["notes"] =
        json::array{"The owner has put the whole original into it, which is not shown here."};
  result["added_recipients"] = added.size();
  result["added_files"] = only_in(last.files(), first.files()).size();
  result["removed_files"] = only_in(first.files(), last.files()).size();
  // A server's refusal may name someone whom the owner added.
  if (!added.empty() && result.contains("problem"))
    result["problem"] = "The owner can see the cause.";
}

}  // namespace postern

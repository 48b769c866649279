#include "gateway/features/mail/edit.hpp"

#include "gateway/base/word_diff.hpp"
#include "gateway/core/identity/usage.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

struct Version {
  Version(Gateway& gateway, const Action& action, std::int64_t number)
      : content(store::content_at(*gateway.db.read(), action, number)),
        letter(Letter::read(content.payload)),
        message(gateway.mailboxes.parser().parse({content.body, mime::Reading::verbatim})) {}

  // Each recipient with their field, such as "ana@example.org (Cc)".
  Strings recipients() const {
    Strings all;
    for (const auto& contact : message.to) all.push_back(contact.address + " (To)");
    for (const auto& contact : message.cc) all.push_back(contact.address + " (Cc)");
    for (const auto& person : letter.bcc) all.push_back(person.address.str() + " (Bcc)");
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

  Content content;
  Letter letter;
  mime::Message message;
};

Strings only_in(Strings these, const Strings& others) {
  for (const auto& other : others) {
    const auto twin = std::find(these.begin(), these.end(), other);
    if (twin != these.end()) these.erase(twin);
  }
  return these;
}

Action held_mail(Gateway& gateway, const User& user, std::string_view id, std::string_view digest) {
  auto action = gateway.outbox.find(user, id);
  if (action.kind != Letter::kKind || action.state != State::held || action.digest != digest) {
    throw Error(Code::conflict,
                "This mail was changed or decided after you opened this page, so nothing was done. "
                "Open it again from the queue.");
  }
  return action;
}

void set_recipients(Letter& letter, MailEdit& edit, std::int64_t most) {
  letter.recipients.clear();
  Strings keys;
  for (auto* list : {&edit.to, &edit.cc, &edit.bcc}) {
    std::erase_if(*list, [&](const Person& person) {
      if (contains(keys, person.address.key())) return true;
      keys.push_back(person.address.key());
      letter.recipients.push_back(person.address.str());
      return false;
    });
  }
  if (keys.empty()) throw invalid("The mail has no recipient. Give one, or reject it instead.");
  if (std::ssize(keys) > most) {
    throw invalid(
        cat("A mail can have ", most, " recipients (limits.recipients). Write to fewer."));
  }
  letter.bcc = edit.bcc;
}

// The text before the signature and the quotation, where the edit has left those as they were.
std::string own_words(const Version& before, std::string_view text) {
  const auto old = trim(before.message.text);
  const auto words = trim(before.letter.words);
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

Action edit_mail(Gateway& gateway, const User& user, std::string_view id, std::string_view digest,
                 MailEdit edit) {
  auto action = held_mail(gateway, user, id, digest);
  const Version before(gateway, action, action.version);
  if (!before.message.unreadable.empty())
    throw invalid("This mail cannot be read back, so it cannot be edited.");
  auto letter = before.letter;
  set_recipients(letter, edit, gateway.settings.recipients);
  mime::Outgoing mail{.from = {before.message.from.at(0).name, Address::parse(letter.from).value()},
                      .to = edit.to,
                      .cc = edit.cc,
                      .subject = edit.subject,
                      .text = edit.text,
                      .references = before.message.references};
  letter.file_sources.clear();
  const auto& files = before.message.attachments;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (contains(edit.dropped, files[i].id)) continue;
    auto file =
        gateway.mailboxes.parser().attachment(before.content.body, files[i].id, false).value();
    mail.files.push_back({files[i].filename, files[i].content_type, std::move(file.bytes)});
    letter.file_sources.push_back(
        i < before.letter.file_sources.size() ? before.letter.file_sources[i] : "");
  }
  const bool same_files = mail.files.size() == files.size() && edit.added.empty();
  std::move(edit.added.begin(), edit.added.end(), std::back_inserter(mail.files));
  letter.file_sources.resize(mail.files.size());
  if (trim(mail.text).empty() && mail.files.empty())
    throw invalid("The mail is empty. Give it a text, or reject it instead.");

  auto composed = mime::compose(mail).value();
  const auto after = gateway.mailboxes.parser().parse({composed.bytes, mime::Reading::verbatim});
  if (!after.unreadable.empty())
    throw invalid(cat("That mail could not be shown to you. ", after.unreadable));
  if (same_files && after.to == before.message.to && after.cc == before.message.cc &&
      letter.recipients == before.letter.recipients && after.subject == before.message.subject &&
      trim(after.text) == trim(before.message.text)) {
    return action;
  }
  letter.message_id = composed.message_id;
  letter.has_files = !mail.files.empty();
  letter.words = own_words(before, after.text);
  // An agent chose most of it, so it makes nobody `known`.
  gateway.db.write([&](Tx& tx) { store::add_agent_mail(tx.db, user.id, letter.message_id); });
  return gateway.outbox.revise(user, id, digest,
                               letter.content(mail.subject, std::move(composed.bytes)));
}

Action move_to_drafts(Gateway& gateway, const User& user, std::string_view id,
                      std::string_view digest) {
  const auto action = held_mail(gateway, user, id, digest);
  const auto content = store::content_of(*gateway.db.read(), action);
  const auto letter = Letter::read(content.payload);
  const auto box = gateway.mailboxes.by_id(user.id, letter.account_id);
  const auto copy = box->mirror->append(
      Role::drafts, mime::own_copy(content.body, gateway.now(), letter.bcc, action.agent),
      connectors::kDraft | connectors::kSeen);
  Action rejected;
  try {
    rejected = gateway.outbox.reject(
        user, id, "Moved to Drafts, to be finished by hand. Do not propose it again.");
  } catch (...) {
    // It has left meanwhile, or still can, and a draft of it could be sent a second time.
    box->mirror->remove_draft(copy);
    throw;
  }
  gateway.drafts.discard_source(user, rejected);
  return rejected;
}

web::EditView describe_edit(Gateway& gateway, const Action& action) {
  const Version first(gateway, action, 1);
  const Version last(gateway, action, action.version);
  web::EditView view{.subject = pieces(first.message.subject, last.message.subject),
                     .text = pieces(first.message.text, last.message.text)};
  const auto list = [&](std::string_view words, const Strings& these, const Strings& others) {
    for (const auto& one : only_in(these, others)) view.lines.push_back(cat(words, one));
  };
  list("Added ", last.recipients(), first.recipients());
  list("Removed ", first.recipients(), last.recipients());
  list("Attached ", last.files(), first.files());
  list("Removed the file ", first.files(), last.files());
  return view;
}

void report_edit(Gateway& gateway, const Action& action, json::object& result) {
  const Version first(gateway, action, 1);
  const Version last(gateway, action, action.version);
  const auto added = only_in(last.letter.recipients, first.letter.recipients);
  result["recipients"] = to_array(only_in(last.letter.recipients, added));
  result["edited"] = true;
  result["text"] =
      utf8_prefix(last.message.text, static_cast<std::size_t>(gateway.settings.text_bytes));
  result["added_recipients"] = added.size();
  result["added_files"] = only_in(last.files(), first.files()).size();
  result["removed_files"] = only_in(first.files(), last.files()).size();
  // A server's refusal may name someone whom the owner added.
  if (!added.empty() && result.contains("problem"))
    result["problem"] = "The owner can see the cause.";
}

}  // namespace postern

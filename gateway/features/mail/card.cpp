#include "gateway/core/egress/sender.hpp"
#include "gateway/features/mail/edit_form.hpp"
#include "gateway/features/mail/send_kind.hpp"
#include "gateway/features/registry/history.hpp"
#include "gateway/features/registry/lines.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

constexpr std::size_t kLongestOriginal = std::size_t{64} << 10;

std::vector<web::PersonView> people_view(const std::vector<Contact>& contacts) {
  return mapped(contacts, person_view);
}

void add_thread(const mirror::View& view, const mirror::Mail& original, web::MailCard& card) {
  constexpr std::size_t kShown = 6;
  constexpr std::size_t kBytes = 2000;
  const auto members = view.thread(original.summary.thread_id);
  for (auto member = members.rbegin(); member != members.rend(); ++member) {
    const auto drafted = [](const Folder& folder) { return folder.counts_as() == Role::drafts; };
    if (member->id == original.summary.id || std::ranges::all_of(member->folders, drafted))
      continue;
    if (card.thread.size() == kShown) {
      ++card.thread_left_out;
    } else if (const auto mail = view.read(member->id)) {
      card.thread.push_back(received_view(*mail, kBytes));
    }
  }
}

std::string look_in_sent(Mailboxes& mailboxes, std::int64_t user_id, const MailPayload& payload) {
  try {
    const auto box = mailboxes.by_id(user_id, payload.account_id);
    if (!box->mirror->find_copies(Role::sent, payload.message_id).empty()) {
      return "A copy of this mail is in Sent, so it was most likely sent.";
    }
    return std::string(Sender::of(box->account).no_copy_words(payload.file));
  } catch (const Error& error) {
    return cat("Postern could not look in Sent. ", error.what());
  }
}

// What the account's sender would refuse or change.
void add_caveats(const Account& account, const MailPayload& payload, std::size_t bytes,
                 web::CardView& card) {
  const auto add = [&card](Severity level, std::string text) {
    card.warnings.push_back({level, std::move(text)});
  };
  const auto& sender = Sender::of(account);
  if (const auto error = sender.size_refusal(bytes))
    add(Severity::danger, cat("This mail cannot be sent. ", error->what()));
  for (const auto& caveat : sender.caveats(account, payload.from)) add(caveat.level, caveat.text);
}

// That the thread has moved on is kept, in case the newer mail is deleted.
void add_later_warnings(Core& core, Mailboxes& mailboxes, const Authorship& by,
                        const Content& content, web::CardView& card) {
  const std::string moved = "thread_moved";
  for (const auto& warning :
       later_warnings(core, mailboxes, by, MailPayload::read(content.payload), content.title)) {
    if (warning.code == moved &&
        std::erase_if(card.warnings, [&](const auto& old) { return old.code == moved; }) == 0) {
      core.db.write(
          [&](Tx& tx) {
            auto stored = store::evidence_of(tx.db, card.item.id);
            if (!stored) return;
            stored->evidence.warnings.push_back(
                {warning.level, moved,
                 "The thread has moved on, with a mail that is no longer in the mailbox."});
            store::add_evidence(tx.db, card.item.id, stored->digest, stored->evidence);
          },
          Survives::crash);
    }
    card.warnings.push_back(warning_view(warning));
  }
}

void add_notes(const MailPayload& payload, const web::MailCard& mail, Time now,
               web::CardView& card) {
  const auto note = [&card](std::string text, std::string code = "") {
    card.warnings.push_back({Severity::note, std::move(text), std::move(code)});
  };
  if (!payload.why_plain.empty()) {
    // A warning with that code offers the whole original.
    const bool is_offered = contains(mapped(card.warnings, &web::Warning::code), "incomplete");
    note(payload.why_plain, is_offered ? "" : "plain");
  }
  if (!mail.hidden_text.empty()) note("The forwarded HTML has hidden text, which leaves with it.");
  if (!mail.remote.empty())
    note("The forwarded HTML loads pictures or styles, so their servers can tell when it is read.");
  if (payload.send_at && *payload.send_at <= now)
    note("Its time has passed, so it leaves as soon as you approve it.");
  if (payload.unsubscribes)
    note(
        "The list chose this recipient and these words. Sending tells it that your address is in "
        "use.");
}

// Postern adds the signature and the quotation after the words. A quotation that goes back to those
// who have it may be folded.
void mark_additions(const MailPayload& payload, const web::CardView& card, web::MailCard& mail) {
  const auto words = trim(payload.words);
  const auto start = mail.text.find_first_not_of(" \t\n");
  if (start == npos || mail.text.compare(start, words.size(), words) != 0) return;
  mail.own_bytes = words.empty() ? 0 : start + words.size();
  const auto quoted = mail.text.find("\n>", mail.own_bytes);
  if (quoted == npos || payload.forwards ||
      contains(mapped(card.warnings, &web::Warning::code), "quoted"))
    return;
  mail.quotation_at = std::max(mail.own_bytes, mail.text.rfind('\n', quoted - 1) + 1);
}

json::object card_person_json(const web::PersonView& person) {
  return {{"name", person.name}, {"address", person.address}, {"remark", person.remark}};
}

}  // namespace

json::array people_json(const std::vector<web::PersonView>& people) {
  return to_array(people, card_person_json);
}

web::PersonView person_view(const Contact& contact) {
  web::PersonView view{contact.name, contact.address};
  const auto address = Address::parse(contact.address);
  if (address && address->unicode_domain() != address->domain()) {
    view.unicode_domain = address->unicode_domain();
  }
  return view;
}

web::ReceivedView received_view(const mirror::Mail& mail, std::size_t most_bytes) {
  const auto& message = mail.message;
  web::ReceivedView view{people_view(message.from),
                         people_view(message.to),
                         people_view(message.cc),
                         message.subject,
                         to_unix(mail.summary.date),
                         std::string(utf8_prefix(message.text, most_bytes)),
                         message.notes,
                         message.hidden_text};
  if (message.text.size() > most_bytes)
    view.notes.emplace_back("Only the start of this long mail is shown.");
  if (!message.unreadable.empty()) view.notes.push_back(message.unreadable);
  return view;
}

void show_remarks(const web::CardView& card,
                  std::initializer_list<std::vector<web::PersonView>*> recipients) {
  auto next = card.remarks.begin();
  for (auto* list : recipients) {
    for (auto& person : *list) person.remark = next != card.remarks.end() ? *next++ : "";
  }
}

void add_news(Core& core, Mailboxes& mailboxes, std::int64_t user_id, web::ItemView& row) {
  const auto& line = row.line;
  if (line.thread.empty() || row.state == "done" || row.state == "sending" || row.state == "sent")
    return;
  const auto db = core.db.read();
  const auto members = mailboxes.owner_view(user_id).thread(line.thread);
  const auto original = std::ranges::find(members, line.original, &mirror::Summary::id);
  for (const auto& member : members) {
    const bool later =
        original != members.end() &&
        std::tie(member.received, member.depth) > std::tie(original->received, original->depth);
    if (later && contains(mapped(member.folders, &Folder::role), Role::sent) &&
        !store::is_agent_mail(*db, user_id, member.message_id)) {
      row.news = "You have answered this yourself.";
    }
  }
  auto newer = db->query(
      "SELECT a.id FROM assessments s CROSS JOIN actions a ON a.id = s.id WHERE thread = ?1 AND "
      "thread <> '' "
      "AND user_id = ?2 AND a.id <> ?3 AND state IN ('held', 'approved', 'sending', 'done') "
      "AND (created, number) > (?4, coalesce((SELECT number FROM actions WHERE id = ?3), 0)) ORDER "
      "BY s.rowid DESC LIMIT 1",
      line.thread, user_id, row.id, row.draft ? row.updated : row.created);
  if (!newer.next()) return;
  row.newer_id = newer.text(0);
  if (row.news.empty()) row.news = "A newer proposal answers this thread.";
}

web::KindLabels mail_labels(bool only_filed) {
  return {"Mail", "Sending", only_filed ? "Filed, not sent" : "Sent", "Bounced"};
}

void draw_mail(Core& core, Mailboxes& mailboxes, const Authorship& by, const Content& content,
               web::CardView& card) {
  const auto payload = MailPayload::read(content.payload);
  const auto message = mailboxes.parser().parse({content.body, mime::Reading::verbatim});
  web::MailCard mail{
      .account = payload.account,
      .from = person_view(message.from.empty() ? Contact{"", payload.from} : message.from.front()),
      .to = people_view(message.to),
      .cc = people_view(message.cc),
      .bcc = people_view(unseen_recipients(payload, message)),
      .subject = message.subject,
      .text = message.text,
      .forwards = payload.forwards,
      .only_filed = !payload.submit,
      .formatted = message.has_html};
  if (payload.send_at) mail.send_at = to_unix(*payload.send_at);
  if (payload.keeps_html) {
    mail.remote = message.remote;
    mail.hidden_text = message.hidden_text;
  }
  for (const auto& file : message.attachments) {
    const auto position = mail.files.size();
    mail.files.push_back({file.id, file.filename, file.content_type, file.size,
                          position < card.file_texts.size() ? card.file_texts[position] : ""});
  }
  const auto view = mailboxes.owner_view(by.user_id);
  const auto original = payload.original_id.empty() ? std::nullopt : view.read(payload.original_id);
  if (original) {
    mail.original = received_view(*original, kLongestOriginal);
    if (payload.answers()) add_thread(view, *original, mail);
  }
  if (card.item.state == "unknown") card.finding = look_in_sent(mailboxes, by.user_id, payload);
  mail.original_missing = !original && !payload.original_id.empty();
  if (!message.unreadable.empty()) {
    // What cannot be shown cannot be approved: without its digest, no approval is accepted.
    card.digest.clear();
  }
  if (card.item.state == "held" || card.item.state == "draft") {
    show_remarks(card, {&mail.to, &mail.cc, &mail.bcc});
    add_later_warnings(core, mailboxes, by, content, card);
    add_notes(payload, mail, core.now(), card);
    for (const auto& box : mailboxes.of(by.user_id)) {
      if (box->account.id == payload.account_id)
        add_caveats(box->account, payload, content.body.size(), card);
    }
  }
  mark_additions(payload, card, mail);
  auto& line = card.item.line;
  line.heading = payload.unsubscribes          ? "Unsubscribe"
                 : payload.original_id.empty() ? "Mail"
                 : payload.forwards            ? "Forward"
                                               : "Reply";
  line.excerpt = excerpt_of(payload.words);
  if (!mail.to.empty()) line.name = mail.to.front().name;
  if (original && payload.answers()) {
    line.thread = original->summary.thread_id;
    line.original = payload.original_id;
  }
  if (!card.digest.empty())
    card.editor =
        editor_of(mail, payload, store::user_by_id(*core.db.read(), by.user_id).value().time_zone);
  card.content = std::move(mail);
}

}  // namespace postern

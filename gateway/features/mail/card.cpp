#include "gateway/core/egress/sender.hpp"
#include "gateway/features/mail/send_kind.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

constexpr std::size_t kLongestOriginal = std::size_t{64} << 10;

std::vector<web::PersonView> people_view(const std::vector<Contact>& contacts) {
  return mapped(contacts, person_view);
}

web::ReceivedView received_view(const mirror::Mail& mail, std::size_t most_bytes) {
  const auto& message = mail.message;
  web::ReceivedView view{people_view(message.from),
                         people_view(message.to),
                         people_view(message.cc),
                         message.subject,
                         to_unix(mail.summary.date),
                         std::string(utf8_prefix(message.text, most_bytes)),
                         message.notes};
  if (message.text.size() > most_bytes)
    view.notes.emplace_back("Only the start of this long mail is shown.");
  if (!message.unreadable.empty()) view.notes.push_back(message.unreadable);
  return view;
}

void add_thread(const mirror::View& view, const mirror::Mail& original, web::MailCard& card) {
  constexpr std::size_t kShown = 6;
  constexpr std::size_t kBytes = 2000;
  const auto members = view.thread(original.summary.thread_id);
  for (auto member = members.rbegin(); member != members.rend(); ++member) {
    const auto drafted = [](const Folder& folder) { return folder.role == Role::drafts; };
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

// Puts what the account's sender would refuse or change among the warnings, by its severity.
void add_caveats(const Account& account, const MailPayload& payload, std::size_t bytes,
                 web::CardView& card) {
  const auto add = [&card](Severity level, std::string text) {
    const auto milder = [level](const web::Warning& other) { return other.level < level; };
    card.warnings.insert(std::ranges::find_if(card.warnings, milder), {level, std::move(text)});
  };
  const auto& sender = Sender::of(account);
  if (const auto error = sender.size_refusal(bytes))
    add(Severity::danger, cat("This mail cannot be sent. ", error->what()));
  for (const auto& caveat : sender.caveats(account, payload.from)) add(caveat.level, caveat.text);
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

void show_assessment(const policy::Assessment& found,
                     std::initializer_list<std::vector<web::PersonView>*> recipients,
                     web::CardView& card) {
  for (const auto& warning : found.warnings) card.warnings.push_back({warning.level, warning.text});
  std::size_t next = 0;
  for (auto* list : recipients) {
    for (auto& person : *list) person.remark = found.remarks.at(next++);
  }
}

web::KindLabels mail_labels(bool only_filed) {
  return {"Mail", "Sending", only_filed ? "Filed, not sent" : "Sent"};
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
      .only_filed = !payload.submit};
  for (const auto& file : message.attachments) {
    mail.files.push_back({file.id, file.filename, file.content_type, file.size});
  }
  const auto view = mailboxes.owner_view(by.user_id);
  const auto original = payload.original_id.empty() ? std::nullopt : view.read(payload.original_id);
  if (original) {
    mail.original = received_view(*original, kLongestOriginal);
    if (!payload.forwards) add_thread(view, *original, mail);
  }
  if (card.item.state == "unknown") card.finding = look_in_sent(mailboxes, by.user_id, payload);
  mail.original_missing = !original && !payload.original_id.empty();
  if (!message.unreadable.empty()) {
    // What cannot be shown cannot be approved: without its digest, no approval is accepted.
    card.digest.clear();
    card.warnings.push_back(
        {Severity::danger,
         cat("This mail cannot be shown, so it cannot be approved. ", message.unreadable)});
  }
  if (card.item.state == "held" || card.item.state == "draft") {
    show_assessment(assess_mail(core, mailboxes, by, payload, outgoing_text(payload, message)),
                    {&mail.to, &mail.cc, &mail.bcc}, card);
    for (const auto& box : mailboxes.of(by.user_id)) {
      if (box->account.id == payload.account_id)
        add_caveats(box->account, payload, content.body.size(), card);
    }
  }
  card.content = std::move(mail);
}

}  // namespace postern

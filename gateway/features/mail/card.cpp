#include "gateway/features/mail/card.hpp"

#include "connectors/graph/mail.hpp"
#include "gateway/features/mail/warnings.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

constexpr std::size_t kLongestOriginal = std::size_t{64} << 10;

std::vector<web::PersonView> people_view(const std::vector<Contact>& contacts) {
  std::vector<web::PersonView> people;
  people.reserve(contacts.size());
  for (const auto& contact : contacts) people.push_back(person_view(contact));
  return people;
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

// Whoever is on the envelope and not in the header, whatever the payload's own list says.
std::vector<Contact> unseen_recipients(const Letter& letter, const mime::Message& message) {
  std::vector<Contact> unseen;
  for (const auto& address : letter.recipients) {
    const auto same = [&](const Contact& contact) { return iequals(contact.address, address); };
    if (std::any_of(message.to.begin(), message.to.end(), same) ||
        std::any_of(message.cc.begin(), message.cc.end(), same)) {
      continue;
    }
    auto& contact = unseen.emplace_back(Contact{"", address});
    for (const auto& person : letter.bcc) {
      if (person.address.str() == address) contact.name = person.name;
    }
  }
  return unseen;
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

std::string look_in_sent(Mailboxes& mailboxes, std::int64_t user_id, const Letter& letter) {
  try {
    const auto box = mailboxes.by_id(user_id, letter.account_id);
    if (!box->mirror->find_copies(Role::sent, letter.message_id).empty()) {
      return "A copy of this mail is in Sent, so it was most likely sent.";
    }
    if (!box->account.graph.empty()) {
      return "No copy is in Sent yet. Microsoft files what it sends, but may take some minutes. If "
             "none comes, it most likely did not leave.";
    }
    return letter.file ? "No copy is in Sent. That proves nothing, since this server is not known "
                         "to file one."
                       : "No copy is in Sent, though this server files what it sends. It most "
                         "likely did not leave.";
  } catch (const Error& error) {
    return cat("Postern could not look in Sent. ", error.what());
  }
}

// Exchange does not pass a mail on untouched, and the card must not suggest that it does.
void add_graph_notes(const Account& account, const Letter& letter, std::size_t bytes,
                     web::CardView& card) {
  using Level = web::Warning::Level;
  const auto add = [&card](Level level, std::string text) {
    const auto milder = [level](const web::Warning& other) { return other.level < level; };
    card.warnings.insert(std::ranges::find_if(card.warnings, milder), {level, std::move(text)});
  };
  if (const auto error = connectors::graph_size_refusal(bytes)) {
    add(Level::danger, cat("This mail cannot be sent. ", error->what()));
  }
  if (!iequals(letter.from, account.address)) {
    add(Level::caution, cat("Microsoft may show ", account.address, " as the sender, in place of ",
                            "the alias ", letter.from, '.'));
  }
  add(Level::note,
      "Microsoft may encode this mail anew, and show the sender's name as your account there has "
      "it.");
}

}  // namespace

web::PersonView person_view(const Contact& contact) {
  web::PersonView view{contact.name, contact.address};
  const auto address = Address::parse(contact.address);
  if (address && address->unicode_domain() != address->domain()) {
    view.unicode_domain = address->unicode_domain();
  }
  return view;
}

void draw_mail(Core& core, Mailboxes& mailboxes, const Authorship& by, const Content& content,
               web::CardView& card) {
  const auto letter = Letter::read(content.payload);
  const auto message = mailboxes.parser().parse({content.body, mime::Reading::verbatim});
  web::MailCard mail{
      .account = letter.account,
      .from = person_view(message.from.empty() ? Contact{"", letter.from} : message.from.front()),
      .to = people_view(message.to),
      .cc = people_view(message.cc),
      .bcc = people_view(unseen_recipients(letter, message)),
      .subject = message.subject,
      .text = message.text,
      .forwards = letter.forwards,
      .only_filed = !letter.submit};
  for (const auto& file : message.attachments) {
    mail.files.push_back({file.id, file.filename, file.content_type, file.size});
  }
  const auto view = mailboxes.owner_view(by.user_id);
  const auto original = letter.original_id.empty() ? std::nullopt : view.read(letter.original_id);
  if (original) {
    mail.original = received_view(*original, kLongestOriginal);
    if (!letter.forwards) add_thread(view, *original, mail);
  }
  if (card.item.state == "unknown") card.finding = look_in_sent(mailboxes, by.user_id, letter);
  mail.original_missing = !original && !letter.original_id.empty();
  if (!message.unreadable.empty()) {
    // What cannot be shown cannot be approved: without its digest, no approval is accepted.
    card.digest.clear();
    card.warnings.push_back(
        {web::Warning::Level::danger,
         cat("This mail cannot be shown, so it cannot be approved. ", message.unreadable)});
  }
  if (card.item.state == "held" || card.item.state == "draft") {
    add_warnings(core, mailboxes, by, letter, mail, card);
    for (const auto& box : mailboxes.of(by.user_id)) {
      if (box->account.id != letter.account_id || box->account.graph.empty()) continue;
      add_graph_notes(box->account, letter, content.body.size(), card);
    }
  }
  card.content = std::move(mail);
}

}  // namespace postern

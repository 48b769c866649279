#include "gateway/features/mail/warnings.hpp"

#include <deque>
#include <unordered_map>

#include "gateway/core/identity/usage.hpp"

namespace postern {
namespace {

// How far back a card looks, so that it opens at once however much the token has read.
constexpr std::size_t kMostRead = 1000;
constexpr std::size_t kMostListed = 500;
constexpr std::size_t kMostFiles = 20;
constexpr std::size_t kMostRecentSends = 100;
constexpr Seconds kRecent = std::chrono::days(7);

// Policy's facts only borrow. This owns what they point to.
class FactCollector {
 public:
  FactCollector(Core& core, Mailboxes& mailboxes, const Authorship& by)
      : core_(core), by_(by), view_(mailboxes.owner_view(by.user_id)) {}

  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  policy::Views keep(const Strings& texts) {
    auto& views = lists_.emplace_back();
    for (const auto& text : texts) views.push_back(keep(text));
    return views;
  }

  policy::Views keys(Strings addresses) {
    for (auto& address : addresses) address = lower(address);
    return keep(addresses);
  }

  policy::Views keys(std::initializer_list<const std::vector<Contact>*> lists) {
    Strings addresses;
    for (const auto* list : lists) {
      for (const auto& contact : *list) addresses.push_back(contact.address);
    }
    return keys(std::move(addresses));
  }

  const mirror::Mail* mail(const std::string& id) {
    const auto [entry, fresh] = mails_.try_emplace(id);
    if (fresh && !id.empty()) entry->second = view_.read(id);
    return entry->second ? &*entry->second : nullptr;
  }

  policy::SeenMail seen(const mirror::Mail& mail, std::string_view text) {
    const auto& message = mail.message;
    return {mail.summary.id,
            keep(lower(mail.summary.from.address)),
            keys({&message.from, &message.to, &message.cc, &message.bcc}),
            message.subject,
            mail.summary.date,
            text};
  }

  // Oldest first. Sets `cut` if texts that the token read are left out.
  std::vector<policy::SeenMail> shown(bool& cut) {
    std::vector<policy::SeenMail> all;
    std::size_t read = 0, listed = 0, files = 0;
    const auto history = store::shown_to(*core_.db.read(), family(), by_.written);
    for (const auto& entry : history) {
      const bool line = entry.part == Shown::kLine;
      const bool file = entry.part.starts_with(Shown::kFile);
      if (line ? ++listed > kMostListed : file ? ++files > kMostFiles : ++read > kMostRead) {
        cut = cut || !line;
      } else if (const auto* found = mail(entry.mail_id)) {
        all.push_back(seen(*found, line   ? std::string_view(found->summary.snippet)
                                   : file ? file_text(entry, cut)
                                          : std::string_view(found->message.text)));
      }
    }
    std::ranges::reverse(all);
    return all;
  }

  std::vector<policy::SeenMail> newer_than(const mirror::Mail& original) {
    std::vector<policy::SeenMail> newer;
    for (const auto& member : view_.thread(original.summary.thread_id)) {
      const bool sent_or_received = std::ranges::any_of(
          member.folders, [](const Folder& folder) { return folder.role != Role::drafts; });
      if (member.date <= original.summary.date || !sent_or_received) continue;
      if (const auto* found = mail(member.id)) newer.push_back(seen(*found, ""));
    }
    return newer;
  }

  std::vector<policy::RecentSend> recent_sends() {
    std::vector<policy::RecentSend> sends;
    const auto db = core_.db.read();
    for (const auto& action : store::recent_of_kind(*db, by_.user_id, MailPayload::kKind,
                                                    core_.now() - kRecent, kMostRecentSends)) {
      const bool waiting = action.state == State::held || action.state == State::approved;
      const bool left = action.state == State::sending || action.state == State::done ||
                        action.state == State::unknown;
      if (action.id == by_.action_id || (!waiting && !left)) continue;
      sends.push_back({keys(action.recipients), keep(action.title),
                       keep(MailPayload::read(store::payload_of(*db, action)).words),
                       action.updated, waiting});
    }
    return sends;
  }

 private:
  // An automation's run has a read history of its own.
  std::int64_t family() const {
    const auto db = core_.db.read();
    const auto action = store::action_by_id(*db, by_.action_id);
    const auto token = action ? store::token_by_id(*db, action->token_id) : std::nullopt;
    return token && token->run_id ? *token->run_id : by_.root_id;
  }

  std::string_view file_text(const Shown& entry, bool& cut) {
    try {
      const auto file = view_.attachment(entry.mail_id, entry.part.substr(Shown::kFile.size()));
      return keep(file.content.text.value_or(""));
    } catch (const Error&) {
      cut = true;
      return "";
    }
  }

  Core& core_;
  const Authorship& by_;
  mirror::View view_;
  std::deque<std::string> texts_;
  std::deque<std::vector<std::string_view>> lists_;
  std::unordered_map<std::string, std::optional<mirror::Mail>> mails_;
};

}  // namespace

std::vector<Contact> unseen_recipients(const MailPayload& payload, const mime::Message& message) {
  std::vector<Contact> unseen;
  for (const auto& address : payload.recipients) {
    const auto same = [&](const Contact& contact) { return iequals(contact.address, address); };
    if (std::ranges::any_of(message.to, same) || std::ranges::any_of(message.cc, same)) continue;
    auto& contact = unseen.emplace_back(Contact{"", address});
    for (const auto& person : payload.bcc) {
      if (person.address.str() == address) contact.name = person.name;
    }
  }
  return unseen;
}

OutgoingText outgoing_text(const MailPayload& payload, const mime::Message& message) {
  OutgoingText out{message.to, message.subject, message.text};
  for (const auto& more : {message.cc, unseen_recipients(payload, message)})
    out.recipients.insert(out.recipients.end(), more.begin(), more.end());
  for (const auto& file : message.attachments) out.filenames.push_back(file.filename);
  return out;
}

policy::Assessment assess_mail(Core& core, Mailboxes& mailboxes, const Authorship& by,
                               const MailPayload& payload, const OutgoingText& mail) {
  FactCollector gather(core, mailboxes, by);
  const auto boxes = mailboxes.of(by.user_id);
  Strings own;
  std::vector<std::shared_ptr<const Strings>> books;
  std::vector<std::string_view> known;
  for (const auto& box : boxes) {
    for (const auto& address : box->account.own_addresses()) own.push_back(address.key());
    const auto& book = *books.emplace_back(box->mirror->correspondents());
    known.insert(known.end(), book.begin(), book.end());
  }

  std::vector<policy::OutgoingRecipient> recipients;
  for (const auto& person : mail.recipients) {
    const auto address = Address::parse(person.address);

    recipients.push_back({gather.keep(lower(person.address)), person.name,
                          address && mailboxes.has_written_to(boxes, *address),
                          contains(mail.on_event, lower(person.address))});
  }
  std::vector<policy::OutgoingAttachment> files;
  for (std::size_t i = 0; i < mail.filenames.size(); ++i) {
    auto& file = files.emplace_back(policy::OutgoingAttachment{mail.filenames[i]});
    const auto* source =
        i < payload.file_sources.size() ? gather.mail(payload.file_sources[i]) : nullptr;
    if (source != nullptr) file.source = gather.seen(*source, "");
  }

  bool cut = false;
  const auto shown = gather.shown(cut);
  const auto recent = gather.recent_sends();
  std::vector<policy::SeenMail> newer;
  policy::SendFacts facts{.now = core.now(),
                          .mail = {recipients, mail.subject, payload.words, mail.text, files},
                          .own_addresses = gather.keep(own),
                          .known_addresses = known,
                          .shown = shown,
                          .recent_sends = recent};
  if (const auto* original = gather.mail(payload.original_id)) {
    const auto& message = original->message;
    facts.original = {gather.seen(*original, message.text), payload.forwards,
                      gather.keys({&message.reply_to}),
                      gather.keep(message.authentication_results)};
    newer = gather.newer_than(*original);
    facts.newer_in_thread = newer;
  }

  auto found = policy::assess(facts);

  if (cut) {
    found.warnings.push_back({Severity::note, "history_cut",
                              "This mail was compared with the latest of what the agent has read, "
                              "not with all of it."});
  }
  return found;
}

}  // namespace postern

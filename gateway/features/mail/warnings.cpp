#include "gateway/features/mail/warnings.hpp"

#include <deque>
#include "connectors/mime/reply.hpp"
#include "gateway/base/zones.hpp"
#include "gateway/core/identity/caller.hpp"
#include "gateway/features/mail/audience.hpp"
#include "gateway/features/registry/action_lists.hpp"
#include "gateway/features/registry/history.hpp"
#include "policy/prose.hpp"
#include "policy/secrets/secrets.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

constexpr std::size_t kMostRecentSends = 100;
constexpr Seconds kRecent = std::chrono::days(7);
constexpr std::size_t kTracedLinks = 5;
constexpr std::size_t kFileTextShown = 16 << 10;
// In a file's text, what follows this is compared but not shown.
constexpr std::string_view kUnshown{"\n\0", 2};

// Policy's facts only borrow. This owns what they point to.
class Keeper {
 public:
  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  template <class Texts>
  policy::Views keep_all(const Texts& texts) {
    auto& views = lists_.emplace_back();
    for (const auto& text : texts) views.push_back(keep(std::string(text)));
    return views;
  }

  policy::Views keys(std::initializer_list<const std::vector<Contact>*> lists) {
    Strings addresses;
    for (const auto* list : lists) {
      for (const auto& contact : *list) addresses.push_back(lower(contact.address));
    }
    return keep_all(addresses);
  }

  // Its text still lies in the message.
  policy::SeenMail seen(const std::string& id, const mime::Message& message, Time received) {
    return {keep(id),
            keep(message.from.empty() ? "" : lower(message.from.front().address)),
            keys({&message.from, &message.to, &message.cc, &message.bcc}),
            keep(message.subject),
            message.date.value_or(received),
            message.text,
            received};
  }

  policy::SeenMail copy(policy::SeenMail mail, std::string text) {
    for (auto* field : {&mail.id, &mail.from, &mail.subject}) *field = keep(std::string(*field));
    mail.addresses = keep_all(mail.addresses);
    mail.text = keep(std::move(text));
    return mail;
  }

 private:
  std::deque<std::string> texts_;
  std::deque<std::vector<std::string_view>> lists_;
};

// What a forward lacks of its original, which the owner sees whole.
Strings omissions_of(const mime::Message& original, const OutgoingText& mail) {
  Strings lacks;
  const auto has_mark = [&](std::string_view mark) {
    return mail.text.find(mark) != npos || mail.subject.find(mark) != npos;
  };
  if (has_mark(policy::kHiddenCode)) lacks.emplace_back("a code that was hidden from the agent");
  if (has_mark(policy::kHiddenLink)) lacks.emplace_back("a link that was hidden from the agent");
  if (trim(original.text).empty() && (original.attachments.empty() || !original.notes.empty())) {
    lacks.emplace_back("the original's content, of which Postern could read no text");
  }
  auto names = mapped(mail.files, &OutgoingText::File::name);
  for (const auto& file : original.attachments) {
    const auto sent = std::ranges::find(names, file.filename);
    sent != names.end() ? void(names.erase(sent))
                        : lacks.push_back(cat("the file ", in_quotes(file.filename)));
  }
  return lacks;
}

class Assessor {
 public:
  Assessor(Core& core, Mailboxes& mailboxes, const Authorship& by)
      : core_(core),
        mailboxes_(mailboxes),
        by_(by),
        boxes_(mailboxes.of(by.user_id)),
        zone_(store::user_by_id(*core.db.read(), by.user_id).value().time_zone) {}

  Evidence assess(const MailPayload& payload, const OutgoingText& mail) {
    add_correspondents();
    const auto recipients = mapped(mail.recipients, [&](const Contact& person) {
      const auto key = kept_.keep(lower(person.address));
      return policy::OutgoingRecipient{key, person.name, contains(written_, key),
                                       contains(mail.on_event, key), contains(answered_, key)};
    });
    const auto files = attachments(payload, mail);
    policy::SendFacts facts{.now = core_.now(),
                            .mail = {recipients, mail.subject, payload.words, mail.text, files},
                            .own_addresses = kept_.keep_all(own_addresses(boxes_)),
                            .known_addresses = written_,
                            .answered_addresses = answered_};
    const auto original =
        payload.original_id.empty() ? std::nullopt : find(payload.original_id, true);
    if (original) {
      const auto& message = original->message;
      facts.original = {
          kept_.seen(payload.original_id, message, original->received),
          payload.forwards,
          kept_.keys({&message.reply_to}),
          kept_.keep_all(message.authentication_results),
          kept_.keep(mailboxes_.auth_server(by_.user_id, original->account)),
          message.hidden_text,
          kept_.keep_all(payload.forwards && !payload.whole ? omissions_of(message, mail)
                                                            : Strings())};
      facts.original->mail = cited(facts.original->mail, message.text);
    }
    policy::Sieve sieve(facts.mail);
    const auto shown = read_history(sieve);
    const auto link_sources = mail_with_links(payload.words, sieve);
    facts.shown = shown;
    facts.link_sources = link_sources;

    Evidence found{policy::assess(facts), {}, missing_};
    for (const auto& file : mail.files)
      found.file_texts.emplace_back(
          utf8_prefix(file.text, std::min(kFileTextShown, file.text.find(kUnshown))));
    const auto is_filling = [](const auto& box) { return box->mirror->is_filling(); };
    found.provisional = missing_ > 0 && std::ranges::any_of(boxes_, is_filling);
    if (found.provisional) {
      found.warnings.push_back({Severity::caution, "provisional",
                                "Your mailbox is being fetched anew, so this could not yet be "
                                "compared with all the mail that the agent has read."});
    } else if (!original && !payload.original_id.empty()) {
      found.warnings.push_back(
          {Severity::caution, "original_missing",
           "The original is no longer in the mailbox, so its sender could not be checked."});
    }
    return found;
  }

 private:
  policy::SeenMail cited(policy::SeenMail mail, std::string text) {
    mail.date += Seconds(utc_offset(zone_, mail.date));
    return kept_.copy(mail, std::move(text));
  }

  struct Found : mirror::Account::Stored {
    std::string account;
  };

  std::optional<Found> find(const std::string& id, bool with_text) {
    for (const auto& box : boxes_) {
      if (auto stored = box->mirror->stored(id, with_text))
        return Found{std::move(*stored), box->account.name};
    }
    ++missing_;
    return std::nullopt;
  }

  void add_correspondents() {
    for (const auto& box : boxes_) {
      const auto& book = *books_.emplace_back(box->mirror->correspondents());
      written_.insert(written_.end(), book.written.begin(), book.written.end());
      answered_.insert(answered_.end(), book.answered.begin(), book.answered.end());
    }
  }

  std::vector<policy::OutgoingAttachment> attachments(const MailPayload& payload,
                                                      const OutgoingText& mail) {
    std::vector<policy::OutgoingAttachment> files;
    for (std::size_t i = 0; i < mail.files.size(); ++i) {
      const auto source = i < payload.file_sources.size() ? payload.file_sources[i] : "";
      auto& file = files.emplace_back(
          policy::OutgoingAttachment{.filename = mail.files[i].name,
                                     .text = mail.files[i].text,
                                     .by_owner = source == MailPayload::kOwnersFile});
      if (source.empty() || file.by_owner) continue;
      if (const auto from = find(source, false))
        file.source = cited(kept_.seen(source, from->message, from->received), "");
    }
    return files;
  }

  // What bears on the mail, of all that the token's family was ever shown. Oldest first.
  std::vector<policy::SeenMail> read_history(policy::Sieve& sieve) {
    std::vector<policy::SeenMail> shown;
    const auto sift = [&](const policy::SeenMail& source) {
      if (auto text = sieve.sift(source)) shown.push_back(cited(source, std::move(*text)));
    };
    const auto db = core_.db.read();
    const auto author = load_caller(*db, by_.token_id, core_.now());
    if (!author) return shown;
    store::each_shown(*db, author->family_id(), [&](const Shown& entry) {
      if (!entry.copy.empty()) return read_copy(entry, sift);
      const auto mail =
          entry.mail_id.empty() ? std::nullopt : find(entry.mail_id, entry.part == Shown::kText);
      if (mail) sift(Keeper().seen(entry.mail_id, mail->message, mail->received));
    });
    return shown;
  }

  // The agent may have read a link in a quotation, and never the mail that brought it.
  std::vector<policy::SeenMail> mail_with_links(std::string_view words, policy::Sieve& sieve) {
    std::vector<policy::SeenMail> sources;
    const auto view = mailboxes_.owner_view(by_.user_id);
    policy::LinkFinder finder(words);
    for (std::size_t traced = 0; traced < kTracedLinks; ++traced) {
      const auto link = utf8_prefix(policy::without_scheme(finder.next()), 100);
      if (link.empty()) break;
      // Its last word may have been cut, or be a token that is not indexed.
      const auto query = cat('"', link.substr(0, std::min(link.find('?'), link.rfind('/'))), '"');
      for (const auto& hit : view.search({.query = query, .limit = 100}).messages) {
        const auto mail = view.read(hit.id);
        if (!mail) continue;
        const auto source = kept_.seen(hit.id, mail->message, hit.received);
        if (auto text = sieve.sift(source)) sources.push_back(cited(source, std::move(*text)));
      }
    }
    return sources;
  }

  Core& core_;
  Mailboxes& mailboxes_;
  const Authorship& by_;
  const Mailboxes::List boxes_;
  const std::string zone_;
  Keeper kept_;
  std::vector<std::shared_ptr<const mirror::Account::Correspondents>> books_;
  std::vector<std::string_view> written_, answered_;
  std::int64_t missing_ = 0;
};

// The stretches that could be text, in any script.
std::string words_among(std::string_view bytes) {
  constexpr std::size_t kShortest = 16;
  std::string words;
  words.reserve(bytes.size() + 1);
  std::size_t start = 0;
  for (std::size_t at = 0; at <= bytes.size(); ++at) {
    const auto c = policy::byte_at(bytes, at);
    if (c >= ' ' || c == '\n' || c == '\r' || c == '\t') continue;
    if (at - start >= kShortest) words.append(bytes, start, at - start) += '\n';
    start = at + 1;
  }
  return words;
}

// Its bytes where they are text, since a reader would leave out what HTML hides. A file that the
// agent made may hold words among bytes that are none.
std::string text_of_file(mime::Parser& parser, std::string_view mail, const std::string& id,
                         bool uploaded) {
  auto file = parser.attachment(mail, id, true);
  if (!file) file = parser.attachment(mail, id, false);
  auto content = std::move(file).value();
  auto read = std::move(content.text).value_or("");
  if (is_utf8(content.bytes) && !contains(content.bytes, '\0')) {
    if (read == content.bytes) read.clear();
    return std::move(content.bytes.append(kUnshown).append(read));
  }
  if (!uploaded) return read;
  const auto words = words_among(content.bytes);
  std::string().swap(content.bytes);
  // A byte that is no character becomes three.
  read.append(kUnshown).reserve(read.size() + 3 * words.size());
  for (std::string_view rest = words; !rest.empty();) append_character(read, take_character(rest));
  return read;
}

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

Evidence assess_text(Core& core, Mailboxes& mailboxes, const Authorship& by,
                     const MailPayload& payload, const OutgoingText& mail) {
  return Assessor(core, mailboxes, by).assess(payload, mail);
}

Evidence assess_mail(Core& core, Mailboxes& mailboxes, const Authorship& by,
                     const Content& content) {
  const auto payload = MailPayload::read(content.payload);
  const auto message = mailboxes.parser().parse({content.body, mime::Reading::verbatim});
  OutgoingText mail{message.to, message.subject, message.text};
  for (const auto& more : {message.cc, unseen_recipients(payload, message)})
    mail.recipients.insert(mail.recipients.end(), more.begin(), more.end());
  for (std::size_t i = 0; i < message.attachments.size(); ++i) {
    const auto& file = message.attachments[i];
    const bool uploaded = i >= payload.file_sources.size() || payload.file_sources[i].empty();
    mail.files.push_back(
        {file.filename, text_of_file(mailboxes.parser(), content.body, file.id, uploaded)});
  }
  auto found = assess_text(core, mailboxes, by, payload, mail);
  // The list chose this address, not the agent, and the card says so.
  if (payload.unsubscribes)
    std::erase_if(found.warnings, [](const auto& each) { return each.code == "new_recipient"; });
  if (!message.unreadable.empty()) {
    found.warnings.push_back(
        {Severity::danger, "unreadable",
         cat("This mail cannot be shown, so it cannot be approved. ", message.unreadable)});
  }
  return found;
}

// By arrival, since a sender chooses the Date. Whatever answers a mail is newer than that mail.
std::vector<mirror::Summary> newer_than(const mirror::View& view, const mirror::Mail& original) {
  const auto& it = original.summary;
  auto members = view.thread(it.thread_id);
  if (!it.from.address.empty() && !it.subject.empty()) {
    for (auto& other : view.search({.account = it.account, .from = it.from.address}).messages) {
      if (other.thread_id != it.thread_id &&
          mime::reply_subject(other.subject) == mime::reply_subject(it.subject))
        members.push_back(std::move(other));
    }
  }
  std::erase_if(members, [&](const mirror::Summary& member) {
    const auto is_drafts = [](const Folder& folder) { return folder.counts_as() == Role::drafts; };
    if (member.id == it.id || std::ranges::all_of(member.folders, is_drafts) ||
        contains(original.message.references, member.message_id))
      return true;
    if (std::tie(member.received, member.date) > std::tie(it.received, it.date)) return false;
    const auto mail = member.depth > it.depth ? view.read(member.id) : std::nullopt;
    return !mail || !contains(mail->message.references, it.message_id);
  });
  return members;
}

std::vector<policy::Warning> later_warnings(Core& core, Mailboxes& mailboxes, const Authorship& by,
                                            const MailPayload& payload, std::string_view subject) {
  Keeper kept;
  std::vector<policy::RecentSend> recent;
  const auto db = core.db.read();
  for (const auto& action : store::recent_of_kind(*db, by.user_id, MailPayload::kKind,
                                                  core.now() - kRecent, kMostRecentSends)) {
    const bool waiting = action.state == State::held || action.state == State::approved;
    const bool left = action.state == State::sending || action.state == State::done ||
                      action.state == State::unknown;
    if (action.id == by.action_id || (!waiting && !left)) continue;
    recent.push_back({kept.keep_all(mapped(action.recipients, lower)), kept.keep(action.title),
                      kept.keep(MailPayload::read(store::payload_of(*db, action)).words),
                      action.updated, waiting});
  }
  const auto view = mailboxes.owner_view(by.user_id);
  std::vector<policy::SeenMail> newer;
  if (const auto original = payload.original_id.empty() || payload.unsubscribes
                                ? std::nullopt
                                : view.read(payload.original_id)) {
    for (const auto& member : newer_than(view, *original)) {
      newer.push_back({.id = kept.keep(member.id),
                       .from = kept.keep(lower(member.from.address)),
                       .arrived = member.received});
    }
  }
  const auto recipients = mapped(payload.recipients, [&](const std::string& address) {
    return policy::OutgoingRecipient{kept.keep(lower(address))};
  });
  return policy::later_warnings(
      {.now = core.now(),
       .mail = {recipients, subject, payload.words},
       .own_addresses = kept.keep_all(own_addresses(mailboxes.of(by.user_id))),
       .original = policy::OriginalMail{.forwarded = payload.forwards},
       .recent_sends = recent,
       .newer_in_thread = newer});
}

}  // namespace postern

// The original is a stranger's mail.
#include "connectors/mime/reply.hpp"

#include <array>
#include <unordered_set>

#include "connectors/mime/encode.hpp"
#include "connectors/mime/people.hpp"

namespace postern::mime {
namespace {

constexpr std::size_t kMostReferences = 20;
// As mail programs write them in English, German, the Nordic languages, Dutch, Polish, Turkish,
// Chinese, French, Spanish and Portuguese.
constexpr std::array<std::string_view, 9> kReplyMarks = {"re",  "aw",   "sv",   "antw", "odp",
                                                         "ynt", "回复", "回覆", "答复"};
constexpr std::array<std::string_view, 8> kForwardMarks = {"fwd", "fw",  "wg",   "tr",
                                                           "rv",  "enc", "转发", "轉寄"};

// Takes "MARK:" or "MARK[2]:" off the front of the subject.
bool take_mark(std::string_view& subject, std::string_view mark) {
  if (!istarts_with(subject, mark)) return false;
  auto rest = trim(subject.substr(mark.size()));
  if (rest.starts_with('[') || rest.starts_with('(')) {
    const auto close = rest.find_first_not_of("0123456789", 1);
    if (close == std::string_view::npos || (rest[close] != ']' && rest[close] != ')')) return false;
    rest.remove_prefix(close + 1);
  }
  for (const std::string_view colon : {":", "："}) {
    if (!rest.starts_with(colon)) continue;
    subject = trim(rest.substr(colon.size()));
    return true;
  }
  return false;
}

std::string with_one_mark(std::string_view subject, std::span<const std::string_view> marks,
                          std::string_view ours) {
  subject = trim(subject);
  while (std::ranges::any_of(marks, [&](auto m) { return take_mark(subject, m); })) {
  }
  return cat(ours, subject.empty() ? "" : " ", subject);
}

// Which of the owner's addresses this is, with or without a +tag.
std::optional<Address> owner_of(std::string_view address, std::span<const Address> own) {
  const auto found = std::ranges::find_if(
      own, [&](const Address& one) { return is_subaddress(address, one.key()); });
  return found != own.end() ? std::optional(*found) : std::nullopt;
}

// Collects recipients, each once.
class Recipients {
 public:
  explicit Recipients(std::span<const Address> left_out) : left_out_(left_out) {}

  std::vector<Person> take(const std::vector<Contact>& contacts) {
    std::vector<Person> people;
    for (const auto& contact : contacts) {
      const auto address = Address::parse(contact.address);
      if (!address) {
        throw invalid(cat("The original names ",
                          in_quotes(contact.address.empty() ? contact.name : contact.address),
                          ", which is not an address that can be written to. "
                          "Name the recipients yourself, in 'to' and 'cc'."));
      }
      if (!owner_of(address->key(), left_out_) && seen_.insert(address->key()).second)
        people.push_back({contact.name, *address});
    }
    return people;
  }

 private:
  std::span<const Address> left_out_;
  std::unordered_set<std::string> seen_;
};

bool is_from(const Message& message, std::span<const Address> own) {
  return !message.from.empty() && std::ranges::all_of(message.from, [&](const Contact& contact) {
    return owner_of(contact.address, own).has_value();
  });
}

// "Tue, 10 Mar 2026 at 09:23 +0100"
std::string describe(Time time, int utc_offset) {
  const auto text = rfc5322(time + Seconds(utc_offset));
  const auto clock = text.find(':') - 2;
  const int minutes = std::abs(utc_offset) / 60;
  const auto zone = minutes == 0 ? "UTC"
                                 : cat(utc_offset < 0 ? '-' : '+',
                                       cat(10000 + minutes / 60 * 100 + minutes % 60).substr(1));
  return cat(text.substr(0, clock), "at ", text.substr(clock, 5), ' ', zone);
}

std::string_view without_last_line_ends(std::string_view text) {
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

}  // namespace

Result<ReplyRecipients> reply_recipients(const Message& original, std::span<const Address> own,
                                         bool all) {
  try {
    Recipients recipients(own);
    const bool own_mail = is_from(original, own);
    const auto& author = original.reply_to.empty() ? original.from : original.reply_to;
    ReplyRecipients reply;
    if (all) reply.to = recipients.take(original.followup_to);
    if (!reply.to.empty()) return reply;
    reply.to = recipients.take(own_mail ? original.to : author);
    // A web form writes from the owner to the owner, with the visitor in Reply-To.
    if (reply.to.empty()) reply.to = recipients.take(own_mail ? author : original.from);
    if (all) {
      reply.cc = recipients.take(original.to);
      for (auto& person : recipients.take(original.cc)) reply.cc.push_back(std::move(person));
    }
    if (reply.to.empty()) reply.to.swap(reply.cc);
    // A note to oneself is answered to oneself.
    if (reply.to.empty() && own_mail) reply.to = Recipients({}).take(original.to);
    if (reply.to.empty()) {
      return invalid("The original names nobody to answer. Name the recipients yourself, in 'to'.");
    }
    return reply;
  } catch (const Error& error) {
    return error;
  }
}

Address reply_sender(const Message& original, std::span<const Address> own) {
  for (const auto* contacts : {&original.to, &original.from, &original.cc, &original.bcc}) {
    for (const auto& address : own) {
      const auto same = [&](const Contact& contact) {
        const auto named = Address::parse(contact.address);
        return named && *named == address;
      };
      if (std::ranges::any_of(*contacts, same)) return address;
    }
  }
  for (const auto* contacts : {&original.to, &original.from, &original.cc}) {
    for (const auto& contact : *contacts) {
      if (const auto address = owner_of(contact.address, own)) return *address;
    }
  }
  // Mail to an alias ends up at the main address, so its headers may name both.
  for (const auto& delivered : original.delivered_to) {
    if (const auto alias = owner_of(delivered, own.subspan(1))) return *alias;
  }
  return own.front();
}

std::string_view before_quotation(std::string_view text) {
  auto end = std::min({text.find("\n>"), text.find("\n-- \n"), text.find("\n-----"),
                       text.find("\n_____"), text.find("\nFrom: ")});
  if (text.starts_with('>')) end = 0;
  auto words = trim(text.substr(0, end));
  if (end != npos && words.ends_with(':')) words = trim(words.substr(0, words.rfind('\n') + 1));
  return words;
}

std::string reply_subject(std::string_view subject) {
  return with_one_mark(subject, kReplyMarks, "Re:");
}

std::string forward_subject(std::string_view subject) {
  return with_one_mark(subject, kForwardMarks, "Fwd:");
}

Strings reply_references(const Message& original) {
  Strings ids;
  std::unordered_set<std::string_view> seen{original.message_id};
  for (const auto& id : original.references) {
    if (is_message_id(id) && seen.insert(id).second) ids.push_back(id);
  }
  if (is_message_id(original.message_id)) ids.push_back(original.message_id);
  // RFC 5537 section 3.4.4: the first and the latest hold a thread together.
  if (ids.size() > kMostReferences) ids.erase(ids.begin() + 1, ids.end() - (kMostReferences - 1));
  return ids;
}

std::string quoted_reply(const Message& original, int utc_offset) {
  const auto author = original.from.empty() ? "the sender" : describe_people(original.from);
  auto out = original.date
                 ? cat("On ", describe(*original.date, utc_offset), ", ", author, " wrote:\n")
                 : cat("Earlier, ", author, " wrote:\n");
  for (const auto line : split(without_last_line_ends(original.text), '\n')) {
    out += cat(line.empty() || line.starts_with('>') ? ">" : "> ", line, '\n');
  }
  return out;
}

std::string quoted_forward(const Message& original, int utc_offset) {
  auto out = cat(kForwardHeading, '\n');
  const auto add = [&out](std::string_view name, std::string_view value) {
    if (!value.empty()) out += cat(name, ": ", value, '\n');
  };
  add("From", describe_people(original.from));
  add("Date", original.date ? describe(*original.date, utc_offset) : "");
  add("Subject", original.subject);
  add("To", describe_people(original.to));
  add("Cc", describe_people(original.cc));
  return cat(out, '\n', without_last_line_ends(original.text), '\n');
}

}  // namespace postern::mime

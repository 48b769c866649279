// The fields come from an agent, and the mail that it answers from a stranger.
#include "gateway/features/mail/proposal.hpp"

#include "connectors/mime/reply.hpp"
#include "gateway/base/sorted_text.hpp"
#include "gateway/base/zones.hpp"
#include "gateway/core/egress/sender.hpp"
#include "gateway/features/mail/agent_mail.hpp"
#include "gateway/features/mail/body.hpp"
#include "policy/secrets/secrets.hpp"

namespace postern {
namespace {

std::vector<Person> people_in(const json::object& fields, std::string_view name) {
  std::vector<Person> people;
  for (const auto& text : strings_at(fields, name)) {
    auto person = Person::parse(text);
    if (!person) throw invalid(cat('`', name, "`: ", person.error().what()));
    people.push_back(std::move(person).value());
  }
  return people;
}

Strings everyone_on(const mime::Message& message) {
  Strings keys;
  for (const auto* list : {&message.from, &message.reply_to, &message.to, &message.cc}) {
    for (const auto& contact : *list) keys.push_back(lower(contact.address));
  }
  return keys;
}

mime::File file_of(mirror::View::File file) {
  auto& content = file.content;
  return {content.about.filename.empty() ? "attachment" : content.about.filename,
          content.about.content_type, std::move(content.bytes), content.about.content_id};
}

std::string_view type_of_text(std::string_view filename) {
  constexpr std::pair<std::string_view, std::string_view> kTypes[] = {
      {".csv", "text/csv"}, {".md", "text/markdown"}, {".json", "application/json"}};
  for (const auto& [ending, type] : kTypes) {
    if (lower(filename).ends_with(ending)) return type;
  }
  return "text/plain";
}

mime::File uploaded_file(const json::object& given) {
  const auto name = text_at(given, "filename");
  if (given.contains("base64") == given.contains("text") || name.empty() ||
      given.contains("attachment_id")) {
    throw invalid(
        "An attachment is either {id, attachment_id}, {filename, text} or {filename, content_type, "
        "base64}.");
  }
  if (given.contains("text"))
    return {name, optional_text(given, "content_type").value_or(std::string(type_of_text(name))),
            text_at(given, "text")};
  auto bytes = from_base64(given.at("base64").as_string());
  if (!bytes) throw invalid(cat("The `base64` of ", in_quotes(name), " is not valid base64."));
  return {name, optional_text(given, "content_type").value_or("application/octet-stream"),
          std::move(*bytes)};
}

}  // namespace

std::vector<policy::Recipient> recipient_facts(Mailboxes& mailboxes, const Caller& caller,
                                               const Strings& addresses, const Strings& thread) {
  const auto boxes = mailboxes.of(caller);
  std::vector<policy::Recipient> recipients;
  for (const auto& text : addresses) {
    const auto address = Address::parse(text).value();
    recipients.push_back(
        {address, contains(thread, address.key()), mailboxes.has_written_to(boxes, address)});
  }
  return recipients;
}

MailProposal::MailProposal(Core& core, Mailboxes& mailboxes, const Caller& caller,
                           json::object fields, bool draft)
    : caller_(caller),
      fields_(std::move(fields)),
      most_bytes_(core.settings.attachment_request_bytes / 4 * 3),
      view_(mailboxes.view(caller)) {
  const auto reply_to = text_at(fields_, "reply_to_id");
  const auto forward = text_at(fields_, "forward_id");
  if (!reply_to.empty() && !forward.empty()) {
    throw invalid("Give `reply_to_id` or `forward_id`, not both.");
  }
  if (reply_to.empty() && flag_at(fields_, "reply_all")) {
    throw invalid("`reply_all` needs `reply_to_id`, the id of the message to answer.");
  }
  payload_.forwards = !forward.empty();
  payload_.original_id = payload_.forwards ? forward : reply_to;
  if (!payload_.original_id.empty()) original_ = require_mail(view_, payload_.original_id);
  if (!reply_to.empty()) payload_.thread = everyone_on(original_->message);

  payload_.send_at =
      time_ahead("send_at", text_at(fields_, "send_at"), caller.user.time_zone, core.now());
  choose_account(mailboxes);
  choose_recipients(core.settings.recipients);
  request_ = {box_->account.name, draft,
              recipient_facts(mailboxes, caller, payload_.recipients, payload_.thread),
              !array_at(fields_, "attachments").empty()};
  if (payload_.forwards &&
      (!original_->message.attachments.empty() || original_->message.has_html) && may_attach()) {
    request_.has_attachments = true;
  }
  decision_ = policy::decide(caller.authority, request_);
}

// Whether a forward can take the original's files along.
bool MailProposal::may_attach() const {
  auto with_files = request_;
  with_files.has_attachments = true;
  return original_->access.attachments &&
         policy::decide(caller_.authority, with_files).verdict != policy::Verdict::deny;
}

void MailProposal::choose_account(Mailboxes& mailboxes) {
  auto wanted = text_at(fields_, "account");
  if (wanted.empty() && original_) wanted = original_->summary.account;
  auto boxes = mailboxes.of(caller_);
  if (const auto& run = caller_.authority.confinement) {
    std::erase_if(boxes, [&](const auto& box) { return box->account.name != run->account; });
  }
  Strings names;
  for (const auto& box : boxes) {
    names.push_back(box->account.name);
    if (wanted.empty() ? boxes.size() == 1 : iequals(wanted, box->account.name)) box_ = box;
  }
  if (boxes.empty()) throw Error(Code::denied, "This token covers no account. Tell its owner.");
  if (!box_ && wanted.empty()) {
    throw invalid(cat("Say in `account` which account to write from: ", join(names, ", "), "."));
  }
  if (!box_) {
    throw Error(Code::not_found,
                cat("There is no account ", in_quotes(wanted), ". ", suggestion(wanted, names)));
  }
  const auto& account = box_->account;
  payload_.account_id = account.id;
  payload_.account = account.name;
  payload_.submit = Sender::of(account).delivers();
  payload_.file = !payload_.submit || !account.server_files_sent;
}

void MailProposal::choose_recipients(std::int64_t most) {
  const auto require_few = [most](std::size_t count) {
    if (count <= static_cast<std::size_t>(most)) return;
    throw Error(Code::too_large, cat("A mail can have ", most, " recipients (limits.recipients), ",
                                     "and this has ", count, ". Write to fewer."));
  };
  require_few(array_at(fields_, "to").size() + array_at(fields_, "cc").size() +
              array_at(fields_, "bcc").size());
  to_ = people_in(fields_, "to");
  cc_ = people_in(fields_, "cc");
  payload_.bcc = people_in(fields_, "bcc");
  const bool all = flag_at(fields_, "reply_all");
  if (original_ && !payload_.forwards && (to_.empty() || all)) {
    const auto usual =
        mime::reply_recipients(original_->message, box_->account.own_addresses(), all).value();
    to_.insert(to_.begin(), usual.to.begin(), usual.to.end());
    cc_.insert(cc_.end(), usual.cc.begin(), usual.cc.end());
  }
  require_few(to_.size() + cc_.size() + payload_.bcc.size());
  Strings keys;
  for (auto* list : {&to_, &cc_, &payload_.bcc}) {
    std::vector<Person> once;
    for (auto& person : *list) {
      if (contains(keys, person.address.key())) continue;
      keys.push_back(person.address.key());
      payload_.recipients.push_back(person.address.str());
      once.push_back(std::move(person));
    }
    *list = std::move(once);
  }
  if (keys.empty()) throw invalid("The mail has no recipient. Give `to`, or `reply_to_id`.");
}

// A reply goes out from the address that was written to.
Person MailProposal::sender() const {
  const auto own = box_->account.own_addresses();
  const auto& run = caller_.authority.confinement;
  if (!run && original_ && !payload_.forwards) {
    return {box_->account.display_name, mime::reply_sender(original_->message, own)};
  }
  const auto used = std::ranges::find_if(
      own, [&](const Address& address) { return run && address.key() == run->address; });
  return {box_->account.display_name, used != own.end() ? *used : own.front()};
}

void MailProposal::attach(std::vector<mime::File>& files, Rendered& out) {
  auto room = most_bytes_;
  const auto add = [&](mime::File file, const std::string& source) {
    room -= static_cast<std::int64_t>(file.bytes.size());
    if (room < 0 || files.size() >= 100) {
      throw Error(Code::too_large, cat("A mail can carry 100 files and ", most_bytes_, " bytes ",
                                       "(limits.attachment_request_bytes). Attach less."));
    }
    files.push_back(std::move(file));
    out.payload.file_sources.push_back(source);
  };
  if (payload_.forwards) {
    const bool allowed = may_attach();
    for (const auto& part : original_->message.attachments) {
      auto file =
          allowed ? std::optional(view_.attachment(payload_.original_id, part.id)) : std::nullopt;
      if (file && !file->masked) {
        add(file_of(std::move(*file)), payload_.original_id);
        continue;
      }
      out.notes.push_back(cat("The attachment ", in_quotes(part.filename), " was left out: ",
                              file ? "it holds a hidden code or link."
                                   : "this token may not read or send attachments."));
    }
  }
  if (array_at(fields_, "attachments").empty()) return;
  for (auto& item : fields_.at("attachments").as_array()) {
    auto& given = item.as_object();
    const auto id = text_at(given, "id");
    if (id.empty()) {
      add(uploaded_file(given), "");
      given.erase("base64");
      given.erase("text");
      given["content_type"] = files.back().content_type;
      given[kFileNumber] = files.size() - 1;
      continue;
    }
    if (given.contains("base64") || given.contains("text"))
      throw invalid("An attachment has `id` or `base64` or `text`, not two of them.");
    auto file = view_.attachment(id, text_at(given, "attachment_id"));
    if (file.masked) {
      throw Error(Code::denied,
                  cat(in_quotes(file.content.about.filename), " holds a one-time code ",
                      "or sign-in link that is hidden from this token. Leave it out."));
    }
    file.content.about.content_id.clear();
    add(file_of(std::move(file)), id);
  }
}

// HTML can hold what the agent was not shown, and load what the owner does not see. So it counts
// as an attachment, and stays out of a draft, which no card guards.
std::string MailProposal::html_to_forward(Rendered& out) const {
  const auto& message = original_->message;
  if (!message.has_html) return {};
  auto& why = out.payload.why_plain;
  if (request_.draft) {
    why = "a draft is not held for approval.";
  } else if (original_->masked ||
             (!original_->access.secrets &&
              !policy::hide_secrets(message.subject, message.hidden_text).hidden.empty())) {
    why = "it holds a code or link that is hidden from the agent.";
  } else if (!may_attach()) {
    why = "the agent may not read or send attachments.";
  } else {
    try {
      return view_.html(payload_.original_id);
    } catch (const Error&) {
      why = "it could not be fetched from the mail server.";
    }
  }
  why.insert(0, "The original's layout and pictures are left out, since ");
  out.notes.push_back(why);
  return {};
}

MailProposal::Rendered MailProposal::render() {
  if (decision_.verdict == policy::Verdict::deny) throw Error(Code::denied, decision_.message);
  Rendered out{payload_};

  mime::Outgoing mail{
      .from = sender(), .to = to_, .cc = cc_, .subject = text_at(fields_, "subject")};
  Body body{text_at(fields_, "text"), text_at(fields_, "format") == "markdown",
            signature_text(box_->account)};
  attach(mail.files, out);
  if (request_.draft) out.arguments = sorted_text(fields_);
  const int offset = original_ ? utc_offset(caller_.user.time_zone, original_->summary.date) : 0;
  if (payload_.forwards) {
    if (!original_->access.bodies) {
      throw Error(Code::denied, "This token reads headers alone, so it cannot forward a message.");
    }
    if (mail.subject.empty()) mail.subject = mime::forward_subject(original_->message.subject);
    body.forwarded.text = mime::quoted_forward(original_->message, offset);
    if (const auto html = html_to_forward(out); !html.empty())
      body.forwarded.html = forwarded_html(original_->message, offset, html);
    add_paragraph(body.rest, body.forwarded.text);
  } else if (original_) {
    const auto& message = original_->message;
    if (mail.subject.empty()) mail.subject = mime::reply_subject(message.subject);
    mail.references = mime::reply_references(message);
    if (!message.text.empty()) add_paragraph(body.rest, mime::quoted_reply(message, offset));
  }
  set_body(body, box_->account, mail, out.payload);
  if (trim(out.payload.words).empty() && mail.files.empty() && !payload_.forwards) {
    throw invalid("The mail is empty. Give its words in `text`.");
  }
  auto composed = mime::compose(mail).value();
  out.payload.from = mail.from.address.str();
  out.payload.message_id = composed.message_id;
  out.payload.has_files = !mail.files.empty() || out.payload.keeps_html;
  out.subject = std::move(mail.subject);
  out.bytes = std::move(composed.bytes);
  return out;
}

Quota MailProposal::quota() const {
  return {"mail.send.per_day", "drafts and requests to send",
          policy::daily_limits(caller_.authority, request_)};
}

}  // namespace postern

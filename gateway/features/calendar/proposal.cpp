// The fields come from an agent, the event may come from a stranger, and so may the answers of the
// worker that edited it. Who could hear of the change is therefore read back by another worker.
#include "gateway/features/calendar/proposal.hpp"

#include "connectors/graph/calendar/request.hpp"
#include "gateway/base/crypto.hpp"
#include "gateway/core/egress/sender.hpp"
#include "gateway/features/calendar/wording.hpp"
#include "policy/secrets/secrets.hpp"
#include "policy/values/unicode.hpp"

namespace postern::calendar {
namespace {

using ical::Scope;
using ical::Verb;

constexpr std::size_t kUidBytes = 16;

std::optional<std::string> text_field(const json::object& fields, std::string_view name,
                                      std::string_view allowed_controls) {
  auto text = optional_text(fields, name);
  for (const char c : text.value_or("")) {
    if (static_cast<unsigned char>(c) >= ' ' || contains(allowed_controls, c)) continue;
    throw invalid(cat('`', name, "` must not hold ",
                      allowed_controls.empty() ? "a line break or " : "", "a control character."));
  }
  for (const auto mark : {policy::kHiddenCode, policy::kHiddenLink}) {
    if (!text || text->find(mark) == std::string::npos) continue;
    throw invalid(cat('`', name, "` holds ", mark,
                      ", which would replace what is hidden from you. ", "Leave that field out."));
  }
  return text;
}

std::vector<Contact> people_in(const json::object& fields, std::string_view name) {
  std::vector<Contact> people;
  for (const auto& text : strings_at(fields, name)) {
    const auto person = Person::parse(text);
    if (!person) throw invalid(cat('`', name, "`: ", person.error().what()));
    // In a mailto: URL these would mean something else.
    if (person->address.str().find_first_of("\"?#&,;/\\ ") != std::string::npos) {
      throw invalid(cat('`', name, "`: ", in_quotes(text), " cannot be written in an invitation."));
    }
    people.push_back({person->name, person->address.str()});
  }
  return people;
}

bool changes_fields(const ical::Edit& edit) {
  return edit.title || edit.location || edit.description || edit.rule || edit.start || edit.end ||
         edit.reminder || !edit.add.empty() || !edit.remove.empty();
}

Error not_from(std::string_view who) {
  return {Code::conflict, cat("This mail is not from ", who,
                              ", so it may be forged, and changes "
                              "nothing in the calendar. Tell the owner.")};
}

std::int64_t latest_sequence(const Entry& entry, std::string_view uid) {
  std::int64_t latest = 0;
  for (const auto& event : entry.events) {
    if (event.uid == uid) latest = std::max(latest, event.sequence);
  }
  return latest;
}

std::string organizer_of(const ical::Event& event) {
  return event.organizer ? lower(event.organizer->person.address) : "";
}

bool has_address(const Strings& addresses, std::string_view address) {
  return std::ranges::any_of(addresses, [&](const auto& other) { return iequals(other, address); });
}

std::string subject_word(const ical::Notice& notice, const ical::Edit& edit) {
  if (notice.method == "CANCEL") return "Cancelled";
  if (notice.method == "REQUEST")
    return edit.verb == Verb::create ? "Invitation" : "Updated invitation";
  return edit.answer == "accepted"   ? "Accepted"
         : edit.answer == "declined" ? "Declined"
                                     : "Tentative";
}

}  // namespace

ChangeProposal::ChangeProposal(const Sources& sources, const Caller& caller, Verb verb,
                               const json::object& fields, bool by_owner)
    : sources_(sources),
      caller_(caller),
      fields_(fields),
      view_(sources, caller),
      edit_{verb, caller.user.time_zone, to_unix(sources.core.now())} {
  read_fields();
  const auto id = text_at(fields, "id");
  if (verb == Verb::create) {
    aim_at_new();
  } else if (const auto instance = view_.find(id)) {
    if (instance->event().recurring && verb != Verb::respond && !fields.contains("scope")) {
      throw invalid("This event repeats. Say in `scope` whether you mean this, following or all.");
    }
    if (verb == Verb::update && !changes_fields(edit_))
      throw invalid("Give at least one field to change.");
    aim_at_stored(*instance);
  } else if (const auto invitation = view_.invitation(id)) {
    verb == Verb::respond ? aim_at_invitation(*invitation) : aim_at_news(*invitation);
  } else {
    throw Error(Code::not_found,
                "There is no event with that id. Take an `id` from calendar_events.");
  }
  edit();
  find_people();
  plan_.fields = fields;
  plan_.fields.erase("reason");
  plan_.fields.erase("idempotency_key");
  decision_ = by_owner ? policy::Decision{policy::Verdict::hold}
                       : policy::decide(caller.authority, plan_.request);
  if (decision_.verdict == policy::Verdict::deny) return;
  if (std::ssize(plan_.request.people) > sources.core.settings.recipients) {
    throw Error(Code::too_large,
                cat("A change can reach ", sources.core.settings.recipients, " people ",
                    "(limits.recipients), and this would reach more."));
  }
  compose_mails();
  if (is_at_graph()) word_for_graph();
}

bool ChangeProposal::is_at_graph() const { return origin_->box->account.graph_calendars; }

void ChangeProposal::word_for_graph() {
  ical::Parser parser(sources_.core.settings.parse_time);
  auto made = edit_;
  made.scope = edited_.scope;
  for (auto& write : plan_.writes) {
    write.request = connectors::graph::calendar_request(parser, made, write.before, write.after);
  }
}

std::optional<ical::When> ChangeProposal::when_at(std::string_view name) const {
  const auto text = text_at(fields_, name);
  if (text.empty()) return std::nullopt;
  const auto time = view_.clock().parse(text).value();
  if (time < parse_time("1900-01-01").value() || time > parse_time("2500-01-01").value()) {
    throw invalid(cat('`', name, "` must lie between the years 1900 and 2500."));
  }
  return ical::When{to_unix(time), trim(text).size() == std::string_view("2026-03-10").size()};
}

void ChangeProposal::read_fields() {
  edit_.title = text_field(fields_, "title", "");
  edit_.location = text_field(fields_, "location", "");
  edit_.description = text_field(fields_, "description", "\n\r\t");
  edit_.rule = text_field(fields_, "recurrence", "");
  edit_.comment = text_field(fields_, "comment", "\n\r\t").value_or("");
  edit_.reminder = integer_at(fields_, "reminder_minutes");
  edit_.start = when_at("start");
  edit_.end = when_at("end");
  edit_.add = people_in(fields_, "attendees");
  for (const auto& person : people_in(fields_, "remove_attendees")) {
    edit_.remove.push_back(lower(person.address));
  }
  const auto scope = text_at(fields_, "scope");
  edit_.scope = scope == "this" ? Scope::one : scope == "following" ? Scope::following : Scope::all;
  const auto response = text_at(fields_, "response");
  edit_.answer = response == "accept" ? "accepted" : response == "decline" ? "declined" : response;
  edit_.new_uid = crypto::random_id("", kUidBytes);
  plan_.words = cat(edit_.title.value_or(""), '\n', edit_.location.value_or(""), '\n',
                    edit_.description.value_or(""), edit_.comment);
}

void ChangeProposal::aim_at_new() {
  if (!edit_.start || (!edit_.end && !edit_.start->is_date))
    throw invalid("Give `start` and `end`.");
  if (trim(edit_.title.value_or("")).empty()) throw invalid("Give the event a `title`.");
  if (edit_.rule == "") edit_.rule.reset();
  if (const auto name = text_at(fields_, "calendar"); !name.empty()) view_.narrow_to(name);
  origin_ = &view_.default_calendar();
  plan_.writes = {{edit_.new_uid + ".ics"}};
}

void ChangeProposal::aim_at_stored(const Instance& instance) {
  origin_ = instance.origin;
  const auto& object = instance.entry->object;
  if (!origin_->calendar->about.writable) throw Error(Code::denied, "That calendar is read-only.");
  if (object.etag.empty()) {
    throw invalid("The server gives no ETag for this event, so it cannot be changed safely.");
  }
  plan_.writes = {{object.name, object.etag, object.bytes}};
  source_ = object.bytes;
  edit_.key = instance.at.key;
  take_part(*instance.entry, instance.entry->events[instance.at.event]);
}

void ChangeProposal::aim_at_invitation(const Invitation& invitation) {
  if (invitation.method != "REQUEST" || invitation.instances.empty() ||
      invitation.instances.front().event().cancelled) {
    throw invalid("That mail holds no invitation that can be answered.");
  }
  const auto& instance = invitation.instances.front();
  const auto& entry = *instance.entry;
  const auto& event = entry.events[instance.at.event];
  if (!Address::parse(organizer_of(event))) throw invalid("It names no organizer to answer.");
  const bool part_of_series =
      event.recurring && event.rule.empty() && entry.known(0, 0)->occurrences.size() == 1;
  if (event.recurring && !part_of_series && edit_.scope != Scope::all) {
    throw invalid("An invitation in a mail is answered as a whole. Use the scope \"all\".");
  }
  plan_.mail_id = instance.id();
  edit_.scope = Scope::all;
  origin_ = &view_.default_calendar(invitation.box->account.id);
  // Some servers name an object after its UID whatever they are told.
  const bool plain = event.uid.size() <= 200 && !event.uid.starts_with('.') &&
                     std::ranges::all_of(event.uid, [](unsigned char c) {
                       return std::isalnum(c) != 0 || contains(std::string_view("-_.@"), c);
                     });
  plan_.writes = {{(plain ? event.uid : edit_.new_uid) + ".ics"}};
  if (auto stored = view_.find_uid(event.uid)) {
    if (organizer_of(stored->event()) != organizer_of(event)) {
      throw Error(Code::conflict,
                  "The calendar has this event from another organizer, so the "
                  "invitation may be forged. Tell the owner.");
    }
    stored->at.key = instance.at.key;
    if (part_of_series) edit_.scope = Scope::one;
    aim_at_stored(*stored);
    // Outlook applies each update itself, and keeps no SEQUENCE.
    if (is_at_graph()) return;
    if (invitation.sender == organizer_of(event)) {
      edit_.message = entry.object.bytes;
      take_part(entry, event);
    } else if (latest_sequence(entry, event.uid) > latest_sequence(*stored->entry, event.uid)) {
      throw not_from("the event's organizer");
    }
    return;
  }
  if (is_at_graph()) {
    throw Error(Code::conflict,
                "Outlook puts invitations into the calendar itself, and this one is not there. Try "
                "again after the next sync, or ask the owner to answer it.");
  }
  source_ = entry.object.bytes;
  edit_.key = instance.at.key;
  edit_.from_mail = true;
  take_part(entry, event);
}

// An organizer's cancellation, or a guest's answer.
void ChangeProposal::aim_at_news(const Invitation& news) {
  const bool cancels = edit_.verb == Verb::cancel;
  if (news.method != (cancels ? "CANCEL" : "REPLY") || news.instances.empty() ||
      changes_fields(edit_)) {
    throw invalid(
        "With a mail's id and no other field, calendar_cancel takes over a cancellation, and "
        "calendar_update a guest's answer. Accept an updated invitation with calendar_respond.");
  }
  const auto& first = news.instances.front();
  const auto& event = first.entry->events[first.at.event];
  auto stored = view_.find_uid(event.uid);
  if (!stored)
    throw Error(Code::not_found, "The calendar does not have the event that this mail is about.");
  const auto organizer = organizer_of(stored->event());
  for (const auto& one : first.entry->events) {
    if (cancels && (news.sender != organizer || organizer.empty()))
      throw not_from("the event's organizer");
    if (!cancels && (one.guests.size() != 1 || !iequals(one.guests[0].person.address, news.sender)))
      throw not_from("the guest for whom it answers");
  }
  if (view_.is_owner(*stored->origin, organizer) == cancels) {
    throw invalid(cancels ? "The owner organizes this event. Cancel it by its own id."
                          : "Someone else organizes this event, and keeps its guests' answers.");
  }
  plan_.mail_id = first.id();
  edit_.message = first.entry->object.bytes;
  edit_.scope = !event.form.replaces ? Scope::all
                : event.form.onwards ? Scope::following
                                     : Scope::one;
  stored->at.key = first.at.key;
  aim_at_stored(*stored);
  if (is_at_graph())
    throw Error(Code::conflict,
                "Outlook takes such a mail over by itself. Look again after the next sync.");
}

// Only its organizer changes a meeting, and only a guest answers.
void ChangeProposal::take_part(const Entry& entry, const ical::Event& event) {
  edit_.uid = event.uid;
  const ical::Guest* organizer = nullptr;
  for (const auto& other : entry.events) {
    if (other.uid != event.uid || !other.organizer) continue;
    if (organizer != nullptr && !iequals(organizer->person.address, organizer_of(other))) {
      throw invalid("Its occurrences name different organizers, so it cannot be changed safely.");
    }
    organizer = &*other.organizer;
  }
  const bool own = organizer == nullptr || view_.is_owner(*origin_, organizer->person.address);
  if (edit_.verb != Verb::respond) {
    if (!own && !takes_over()) {
      throw invalid(
          "Someone else organizes this event. Answer it with calendar_respond, or write to its "
          "organizer. If they have cancelled it, give the id of that mail.");
    }
    if (own && organizer != nullptr) edit_.owner = organizer->person;
    for (const auto& address : edit_.remove) {
      const auto is_it = [&](const auto& guest) { return iequals(guest.person.address, address); };
      if (std::ranges::any_of(event.guests, is_it)) continue;
      throw invalid(cat("`remove_attendees`: ", in_quotes(address), " is no guest of this event."));
    }
    return;
  }
  const auto* guest = view_.owner_among(*origin_, event);
  if (own) throw invalid("The owner organizes this event, so there is no invitation to answer.");
  if (edit_.scope == Scope::following) throw invalid("An answer is for the scope this or all.");
  // RFC 5546 section 3.2.3: an invitation may reach someone whom it does not name.
  plan_.joins = edit_.joins = guest == nullptr;
  if (guest != nullptr) {
    edit_.owner = guest->person;
  } else if (plan_.mail_id.empty()) {
    throw invalid(
        "The owner is not among this event's guests. If a mail invited them, give its id.");
  }
}

void ChangeProposal::edit() {
  const auto& account = origin_->box->account;
  const auto& at_server = origin_->snapshot->addresses;
  const auto& about = origin_->calendar->about;
  if (edit_.owner.address.empty()) {
    // A server schedules only for an organizer whom it knows as the owner.
    const bool known =
        !about.schedules || at_server.empty() || has_address(at_server, account.address);
    edit_.owner = {account.display_name, known ? account.address : at_server.front()};
  }
  sender_ = origin_->box;
  for (const auto& box : sources_.mailboxes.of(caller_)) {
    const auto is_it = [&](const Account& one) {
      return iequals(one.address, edit_.owner.address) ||
             has_address(one.aliases, edit_.owner.address);
    };
    if (!is_it(sender_->account) && is_it(box->account)) sender_ = box;
  }

  edited_ = ical::Parser(sources_.core.settings.parse_time).edit(source_, edit_);
  plan_.writes.front().after = edited_.bytes;
  if (!edited_.second.empty())
    plan_.writes.push_back({edit_.new_uid + ".ics", "", "", edited_.second});
  plan_.account_id = account.id;
  plan_.sender_id = sender_->account.id;
  plan_.request = {account.name, about.name, edit_.verb != Verb::create};
  plan_.calendar_url = about.url;
  plan_.schedules = about.schedules;
  plan_.verb = edit_.verb;
  plan_.scope = edited_.scope;
  plan_.uid = edit_.uid;
  plan_.new_uid = edit_.verb == Verb::create || !edited_.second.empty() ? edit_.new_uid : edit_.uid;
  plan_.key = edit_.key;
  plan_.new_key = edited_.key;
  plan_.owner = edit_.owner.address;
}

void ChangeProposal::find_people() {
  ical::Parser parser(sources_.core.settings.parse_time);
  const auto read = [&](std::string_view bytes, ical::Key key) {
    return bytes.empty() ? ical::Reading() : parser.read(bytes, window_around(edit_.zone, key));
  };
  readings_.push_back(read(source_, plan_.key));
  for (const auto& write : plan_.writes) readings_.push_back(read(write.after, plan_.new_key));
  const bool spoilt = std::ranges::any_of(readings_, [&](const auto& reading) {
    return reading.problems.size() > readings_.front().problems.size();
  });
  if (spoilt || (edit_.verb != Verb::cancel &&
                 occurrence_in(readings_.back(), plan_.new_uid, plan_.new_key) == nullptr)) {
    throw invalid("The changed event could not be read back, so it cannot be proposed.");
  }

  const auto add = [&](Strings& list, const std::string& address) {
    if (!view_.is_owner(*origin_, address) && !has_address(list, address)) list.push_back(address);
  };
  const bool as_guest = edit_.verb == Verb::respond || (takes_over() && edit_.verb == Verb::cancel);
  bool organized = false;
  Strings alarmed;
  for (const auto& reading : readings_) {
    for (const auto& event : reading.events) {
      if (event.uid != plan_.uid && event.uid != plan_.new_uid) continue;
      organized = organized || event.organizer;
      if (event.organizer) add(told_, event.organizer->person.address);
      for (const auto& guest : event.guests) {
        if (!as_guest) add(told_, guest.person.address);
      }
      if (&reading == &readings_.front()) continue;
      for (const auto& address : event.alarm_addresses) add(alarmed, address);
    }
  }
  plan_.request.people = told_;
  for (const auto& address : alarmed) add(plan_.request.people, address);

  const auto& at_server = origin_->snapshot->addresses;
  if (told_.empty()) return;
  const bool served = at_server.empty() || has_address(at_server, plan_.owner);
  // Graph tells them whoever the event names, and cannot be kept from it.
  if (is_at_graph() || (plan_.schedules && organized && served)) {
    plan_.notifier = Plan::Notifier::server;
    if (!edit_.comment.empty() && !is_at_graph()) {
      throw invalid(
          "The calendar server words the answer itself, and would drop the `comment`. Leave it "
          "out, and reply to the invitation by mail.");
    }
  } else if (takes_over()) {
    told_.clear();
  } else {
    plan_.notifier = !Sender::of(sender_->account).delivers() ? Plan::Notifier::only_filed
                                                              : Plan::Notifier::postern;
  }
}

void ChangeProposal::compose_mails() {
  if (plan_.notifier == Plan::Notifier::nobody || plan_.notifier == Plan::Notifier::server) return;
  const auto& clock = view_.clock();
  const auto from = Address::parse(plan_.owner);
  for (const auto& notice : edited_.notices) {
    mime::Outgoing mail{.from = {sender_->account.display_name,
                                 from ? *from : sender_->account.own_addresses().front()},
                        .calendar = notice.bytes,
                        .calendar_method = notice.method};
    Strings to;
    for (const auto& text : notice.to) {
      const auto address = Address::parse(text);
      if (!address || !has_address(told_, text)) continue;
      mail.to.push_back({"", *address});
      to.push_back(address->str());
    }
    if (to.empty()) continue;
    // The words come from the notice itself, so they tell nobody more than it does.
    const auto key = notice.method == "CANCEL" ? plan_.key : plan_.new_key;
    const auto reading = ical::Parser(sources_.core.settings.parse_time)
                             .read(notice.bytes, window_around(edit_.zone, key));
    const auto* at = occurrence_in(
        reading, notice.of_second || plan_.uid.empty() ? plan_.new_uid : plan_.uid, key);
    mail.subject = subject_word(notice, edit_);
    mail.text = mail.subject + '\n';
    if (at != nullptr) {
      const auto& event = reading.events[at->event];
      mail.subject += cat(": ", utf8_prefix(event.title, 200));
      mail.text = cat(mail.subject, "\n\nWhen: ", when_words(clock, *at, event.all_day),
                      event.all_day ? "" : cat(" (", edit_.zone, ')'), '\n');
      if (!event.rule.empty()) mail.text += cat("Repeats: ", rule_words(clock, event.rule), '\n');
      if (!event.location.empty()) mail.text += cat("Where: ", event.location, '\n');
      if (!event.link.empty()) mail.text += cat("Join: ", event.link, '\n');
      if (notice.method == "REPLY" && !edit_.comment.empty())
        mail.text += cat('\n', comment(), '\n');
      if (!event.description.empty()) mail.text += cat('\n', event.description, '\n');
    }
    auto composed = mime::compose(mail).value();
    plan_.mails.push_back(
        {std::move(to), std::move(composed.message_id), std::move(composed.bytes)});
  }
  std::erase_if(told_, [&](const std::string& address) {
    return std::ranges::none_of(
        plan_.mails, [&](const Plan::Mail& mail) { return has_address(mail.to, address); });
  });
}

// As it is stored, and so as the card shows it.
std::string ChangeProposal::comment() const {
  const auto* at = occurrence_in(readings_.back(), plan_.new_uid, plan_.new_key);
  return at != nullptr ? readings_.back().events[at->event].comment : "";
}

Content ChangeProposal::content() const {
  if (decision_.verdict == policy::Verdict::deny) throw Error(Code::denied, decision_.message);
  const bool cancels = edit_.verb == Verb::cancel;
  const auto& reading = cancels ? readings_.front() : readings_.back();
  const auto* at = occurrence_in(reading, cancels ? plan_.uid : plan_.new_uid, plan_.new_key);
  const auto& account = sender_->account;
  return plan_.content(at != nullptr ? reading.events[at->event].title : "", told_,
                       !Sender::of(account).delivers() || !account.server_files_sent);
}

}  // namespace postern::calendar

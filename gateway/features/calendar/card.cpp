// The card of a calendar change, read back from its final bytes by a worker of its own. Clashes
// are looked for when it is drawn, so they know what has come since the hold.
#include <tuple>

#include "gateway/base/log.hpp"
#include "gateway/features/calendar/change_kind.hpp"
#include "gateway/features/calendar/edit_form.hpp"
#include "gateway/features/calendar/rebase.hpp"
#include "gateway/features/calendar/wording.hpp"
#include "gateway/features/registry/lines.hpp"
#include "policy/values/unicode.hpp"
#include "policy/wording.hpp"
#include "web/views/calendar.hpp"

namespace postern::calendar {
namespace {

using ical::Scope;
using ical::Verb;
using Notifier = Plan::Notifier;

constexpr Moment kClashesAhead = 180 * ical::kDay;
constexpr std::int64_t kMostCompared = 1000;
constexpr std::size_t kMostClashesNamed = 3;
constexpr std::size_t kMostInADay = 60;
constexpr int kMinutesInADay = 24 * 60;

// The occurrence in question, before or after.
struct Version {
  ical::Reading reading;
  ical::Occurrence at;

  const ical::Event& event() const { return reading.events[at.event]; }
};

class CardBuilder {
 public:
  CardBuilder(const Sources& sources, const Action& action, const Content& content,
              web::CardView& card)
      : sources_(sources),
        action_(action),
        plan_(Plan::read(content.payload)),
        owner_(store::user_by_id(*sources.core.db.read(), action.user_id).value()),
        view_(sources, owner_),
        clock_(view_.clock()),
        parser_(sources.core.settings.parse_time),
        card_(card),
        is_stored_(content.steps.at(0).state == StepState::done) {}

  // What those who are told would get, as a mail to them.
  Evidence assess() {
    if (!read_versions()) return {};
    name_those_told();
    if (out_.told.empty() && plan_.mail_id.empty()) return {};
    const auto& event = shown().event();
    OutgoingText mail{.subject = event.title,
                      .text = plan_.verb == Verb::respond ? event.comment
                              : out_.told.empty()         ? ""
                                                  : cat(event.location, '\n', event.description),
                      .on_event = people_before()};
    for (const auto& person : out_.told) mail.recipients.push_back({person.name, person.address});
    return assess_text(sources_.core, sources_.mailboxes, Authorship::of(action_),
                       {.original_id = plan_.mail_id, .words = plan_.words}, mail);
  }

  void draw() {
    out_ = {.calendar = plan_.request.calendar,
            .account = plan_.request.account,
            .zone = owner_.time_zone};
    show_exactly();
    if (!read_versions()) {
      // What cannot be shown cannot be approved: without its digest, no approval is accepted.
      card_.digest.clear();
      warn(Severity::danger, "This change cannot be shown, so it cannot be approved.");
    } else {
      if (before_) out_.before = event_view(*before_);
      if (after_) out_.after = event_view(*after_);
      name_the_change();
      name_those_told();
      draw_day();
      if (action_.state == State::held) add_all_warnings();
      const auto& event = after_ ? *out_.after : *out_.before;
      card_.item.line = {out_.heading, out_.told.empty() ? "" : out_.told.front().name,
                         excerpt_of(event.when)};
      if (!plan_.fields.empty() && !is_stored_ && plan_.mail_id.empty() &&
          (plan_.verb == Verb::create || plan_.verb == Verb::update)) {
        card_.editor = editor_of(clock_, after_->event(), after_->at,
                                 plan_.verb == Verb::create ? &event.guests : nullptr);
      }
    }
    card_.content = std::move(out_);
  }

 private:
  // False if the one to be shown cannot be read.
  bool read_versions() {
    before_ = version(plan_.writes.front().before, plan_.uid, plan_.key);
    if (plan_.verb == Verb::cancel) return before_.has_value();
    after_ = version(plan_.writes.back().after, plan_.new_uid, plan_.new_key);
    return after_.has_value();
  }

  const Version& shown() const { return after_ ? *after_ : *before_; }
  void warn(Severity level, std::string text) {
    card_.warnings.push_back({level, std::move(text)});
  }

  std::optional<Version> version(std::string_view bytes, std::string_view uid, ical::Key key) {
    if (bytes.empty()) return std::nullopt;
    auto reading = parser_.read(bytes, window_around(owner_.time_zone, key));
    const auto* at = occurrence_in(reading, uid, key);
    return at != nullptr ? std::optional(Version{reading, *at}) : std::nullopt;
  }

  web::EventView event_view(const Version& one) const {
    const auto& event = one.event();
    web::EventView view{event.title,
                        when_words(clock_, one.at, event.all_day),
                        "",
                        event.location,
                        event.description,
                        event.link};
    if (event.reminder) view.reminder = reminder_words(*event.reminder);
    if (plan_.verb == Verb::respond && &one == &shown()) view.comment = event.comment;
    if (!event.rule.empty()) view.repeats = rule_words(clock_, event.rule);
    if (event.organizer && !iequals(event.organizer->person.address, plan_.owner)) {
      view.organizer = person_view(event.organizer->person);
    }
    for (const auto& guest : event.guests) {
      if (!iequals(guest.person.address, plan_.owner)) {
        view.guests.push_back(person_view(guest.person));
        if (plan_.verb == Verb::update && !plan_.mail_id.empty() && guest.answer != "needs-action")
          view.answer +=
              cat(view.answer.empty() ? "" : ", ", guest.person.address, ' ', guest.answer);
      } else if (view.organizer) {
        view.answer = guest.answer == "needs-action" ? "none yet" : guest.answer;
      }
    }
    return view;
  }

  void name_the_change() {
    // The heading, and the words on the button.
    static constexpr std::pair<Verb, std::pair<const char*, const char*>> kWords[] = {
        {Verb::create, {"New event", "Add the event"}},
        {Verb::update, {"Changed event", "Change the event"}},
        {Verb::cancel, {"Cancelled event", "Cancel the event"}},
        {Verb::respond, {"Answer to an invitation", "Answer"}}};
    std::tie(out_.heading, card_.consequence) = value_for(kWords, plan_.verb);
    if (plan_.verb == Verb::update && before_ && before_->at.start != after_->at.start) {
      out_.heading = "Moved event";
      card_.consequence = "Move the event";
    }
    if (plan_.verb == Verb::cancel && !plan_.mail_id.empty()) {
      out_.heading = "Cancelled by its organizer";
      card_.consequence = "Remove the event";
    } else if (plan_.verb == Verb::update && !plan_.mail_id.empty()) {
      out_.heading = "A guest's answer";
      card_.consequence = "Record the answer";
    }
    if (plan_.verb == Verb::respond) {
      const auto& answer = out_.after->answer;
      card_.consequence = answer == "accepted"   ? "Accept"
                          : answer == "declined" ? "Decline"
                                                 : "Accept tentatively";
    }
    if (plan_.verb == Verb::create || !(before_ ? *before_ : *after_).event().recurring) return;
    out_.scope = plan_.scope == Scope::one ? "Only this occurrence"
                 : plan_.scope == Scope::following
                     ? "This and all following occurrences"
                     : "Every occurrence of the series, past ones too";
    if (plan_.verb == Verb::cancel && plan_.scope != Scope::one && plan_.mail_id.empty()) {
      card_.consequence = plan_.scope == Scope::all ? "Cancel the whole series" : "End the series";
    }
  }

  void name_those_told() {
    std::map<std::string, const ical::Guest*> known;
    for (const auto* one : {&before_, &after_}) {
      if (!*one) continue;
      for (const auto& event : (*one)->reading.events) {
        for (const auto& guest : event.guests) known[lower(guest.person.address)] = &guest;
        if (event.organizer) known[lower(event.organizer->person.address)] = &*event.organizer;
      }
    }
    Strings addresses = plan_.notifier == Notifier::server ? plan_.request.people : Strings();
    for (const auto& mail : plan_.mails)
      addresses.insert(addresses.end(), mail.to.begin(), mail.to.end());
    Strings listed;
    for (const auto& address : addresses) {
      const auto found = known.find(lower(address));
      if (contains(listed, lower(address))) continue;
      listed.push_back(lower(address));
      out_.told.push_back(
          person_view({found != known.end() ? found->second->person.name : "", address}));
      if (plan_.notifier == Notifier::server && found != known.end() && found->second->unserved) {
        unserved_.push_back(address);
      }
    }
    for (const auto& address : plan_.request.people) {
      if (!Address::parse(address) && plan_.notifier != Notifier::server)
        unserved_.push_back(address);
    }
    const auto count = std::ssize(out_.told);
    if (count == 0) {
      out_.told_how = "Nobody is sent anything. Whoever shares this calendar can see the change.";
    } else if (plan_.notifier == Notifier::only_filed) {
      out_.told_how =
          "The account has no server to deliver mail, so their notice is only filed in Sent.";
    } else {
      out_.told_how =
          plan_.notifier == Notifier::server
              ? "Your calendar server tells them, in its own words. Postern sends no mail."
              : cat("Postern mails them from ", plan_.owner,
                    ", since this calendar does not offer to.");
      card_.consequence += cat(" and tell ", count, count == 1 ? " person" : " people");
    }
  }

  void show_exactly() {
    for (const auto& write : plan_.writes) {
      if (!write.request.empty()) {
        out_.exact.push_back({"Sent to Microsoft", write.request});
      } else if (!write.after.empty()) {
        out_.exact.push_back({"Stored in the calendar", write.after});
      }
      if (!write.before.empty()) out_.exact.push_back({"The earlier copy", write.before});
    }
    auto& parser = sources_.mailboxes.parser();
    for (const auto& mail : plan_.mails) {
      const auto message = parser.parse({mail.bytes, mime::Reading::verbatim});
      auto text = cat("Subject: ", message.subject, "\n\n", message.text);
      for (const auto& part : message.attachments) {
        text += '\n' + parser.attachment(mail.bytes, part.id, false).value().bytes;
      }
      out_.exact.push_back({cat("Mail to ", join(mail.to, ", ")), std::move(text)});
    }
    for (auto& exact : out_.exact) {
      exact.text = repair_utf8(exact.text);
      std::erase(exact.text, '\r');
    }
  }

  // Whether it is what this change replaces or makes.
  bool is_concerned(const Instance& instance) const {
    const auto& uid = instance.event().uid;
    if (uid.empty() || (uid != plan_.uid && uid != plan_.new_uid)) return false;
    return uid != plan_.uid || plan_.scope == Scope::all || instance.at.key == plan_.key ||
           (plan_.scope == Scope::following && instance.at.key > plan_.key);
  }

  // While this one may still be stored, other actions that may too count with the events.
  std::vector<Instance> others_in(Interval window) {
    auto all = view_.events(window);
    if (action_.state != State::held && action_.state != State::approved) return all;
    for (const auto& instance : view_.proposed(window, action_.id)) all.push_back(instance);
    return all;
  }

  static bool is_proposed(const Instance& instance) { return instance.entry->ids.empty(); }

  bool takes_time() const {
    return after_ && !after_->event().transparent && out_.after->answer != "declined";
  }

  void draw_day() {
    const auto moment = from_unix(shown().at.start);
    const Interval day{clock_.midnight(moment), clock_.midnight(moment, 1)};
    auto& view = out_.day.emplace(web::AgendaView{day_words(clock_, shown().at.start)});
    const auto minute = [&](Moment at) {
      const auto since = clock_.local(from_unix(at)) - clock_.local(day.start);
      return static_cast<int>(std::clamp<std::int64_t>(since.count() / 60, 0, kMinutesInADay));
    };
    const auto add = [&](const char* role, const ical::Event& event, const ical::Occurrence& at) {
      if (!at.overlaps(to_unix(day.start), to_unix(day.end))) return;
      view.entries.push_back({role, event.title,
                              event.all_day ? "all day" : clock_words(clock_, at), event.all_day,
                              minute(at.start), minute(at.end)});
    };
    if (after_) add("after", after_->event(), after_->at);
    if (before_ && (!after_ || before_->at.start != after_->at.start)) {
      add("before", before_->event(), before_->at);
    }
    for (const auto& instance : others_in(day)) {
      if (is_concerned(instance) || view.entries.size() == kMostInADay) continue;
      const bool clashes = takes_time() && view_.is_busy(instance) &&
                           instance.at.overlaps(after_->at.start, after_->at.end);
      auto event = instance.event();
      if (is_proposed(instance)) event.title += " (also proposed)";
      add(clashes ? "clash" : "other", event, instance.at);
    }
    std::ranges::stable_sort(view.entries,
                             [](const auto& a, const auto& b) { return a.start < b.start; });
  }

  void warn_of_clashes() {
    std::vector<ical::Occurrence> ours{after_->at};
    if (plan_.scope != Scope::one && after_->event().recurring) {
      const auto from = std::max(after_->at.end, to_unix(sources_.core.now()));
      const auto later = parser_.read(
          plan_.writes.back().after, {owner_.time_zone, from, from + kClashesAhead, kMostCompared});
      for (const auto& at : later.occurrences) {
        const auto& event = later.events[at.event];
        if (event.uid == plan_.new_uid && !event.cancelled &&
            at.overlaps(from, from + kClashesAhead)) {
          ours.push_back(at);
        }
      }
    }
    Strings named;
    std::size_t count = 0;
    const auto end = std::max(after_->at.end, ours.back().end);
    for (const auto& instance : others_in({from_unix(after_->at.start), from_unix(end)})) {
      const auto meets = [&](const auto& at) { return instance.at.overlaps(at.start, at.end); };
      if (is_concerned(instance) || !view_.is_busy(instance) || std::ranges::none_of(ours, meets)) {
        continue;
      }
      if (++count > kMostClashesNamed) continue;
      named.push_back(cat(in_quotes(instance.event().title), " (",
                          when_words(clock_, instance.at, instance.event().all_day),
                          is_proposed(instance) ? ", also proposed)" : ")"));
    }
    if (count == 0) return;
    warn(Severity::caution,
         cat("It clashes with ", policy::listed(named, "and", count - named.size()), '.'));
  }

  void warn_of_times() {
    const auto& at = shown().at;
    const bool moves =
        after_ && (!before_ || before_->at.start != at.start || before_->at.end != at.end);
    if (from_unix(at.start) < sources_.core.now() &&
        (!shown().event().all_day || from_unix(at.end) <= sources_.core.now())) {
      warn(Severity::caution,
           cat("Its start is in the past: ", when_words(clock_, at, shown().event().all_day), '.'));
    }
    if (takes_time()) warn_of_clashes();
    if (!moves || shown().event().all_day || at.end - at.start > ical::kDay) return;
    const Interval whole{from_unix(at.start), from_unix(at.end)};
    const auto work = working_intervals(owner_.working_hours, clock_, whole);
    if (work.empty() || work.front().start != whole.start || work.front().end != whole.end) {
      warn(Severity::note, cat("It lies outside your working hours, ", owner_.working_hours, '.'));
    }
  }

  Strings people_before() const {
    Strings people;
    if (!before_) return people;
    for (const auto& event : before_->reading.events) {
      if (event.uid != plan_.uid) continue;
      if (event.organizer) people.push_back(lower(event.organizer->person.address));
      for (const auto& guest : event.guests) people.push_back(lower(guest.person.address));
    }
    return people;
  }

  void warn_of_people() {
    const auto& event = shown().event();
    show_remarks(card_, {&out_.told});
    if (const auto mail = plan_.mail_id.empty()
                              ? std::nullopt
                              : sources_.mailboxes.owner_view(owner_.id).read(plan_.mail_id);
        mail && event.organizer && plan_.verb == Verb::respond &&
        !iequals(mail->summary.from.address, event.organizer->person.address)) {
      warn(Severity::caution,
           cat("The invitation came from ", mail->summary.from.address, ", but the answer goes to ",
               event.organizer->person.address, '.'));
    }
    if (plan_.joins) {
      warn(Severity::note,
           cat("The invitation does not name you. Your answer tells its organizer your address, ",
               plan_.owner, '.'));
    }
    if (!unserved_.empty()) {
      warn(Severity::caution,
           cat("These may not be told, as the event is written: ", policy::listed(unserved_), '.'));
    }
    if (!after_) return;
    Strings alarmed;
    bool mails = false;
    for (const auto& one : after_->reading.events) {
      if (one.uid != plan_.new_uid) continue;
      mails = mails || one.mails_alarm;
      for (const auto& address : one.alarm_addresses) {
        if (!contains(alarmed, address)) alarmed.push_back(address);
      }
    }
    if (mails || !alarmed.empty()) {
      warn(Severity::caution, cat("It has an alarm that sends mail", alarmed.empty() ? "" : " to ",
                                  policy::listed(alarmed), '.'));
    }
    Entry masked({.bytes = plan_.writes.back().after}, after_->reading, {});
    masked.mask();
    if (masked.has_secrets() && plan_.verb != Verb::respond && !out_.told.empty()) {
      warn(Severity::caution,
           "Its text holds a code or a sign-in link, which its guests will get.");
    }
  }

  void add_all_warnings() {
    const auto& write = plan_.writes.front();
    if (!write.etag.empty() && !is_stored_) {
      const auto stored = view_.find_uid(plan_.uid);
      if (!stored || (stored->entry->object.name == write.name &&
                      stored->origin->calendar->about.url == plan_.calendar_url &&
                      stored->entry->object.etag != write.etag &&
                      !rebased(plan_, stored->entry->object.bytes, owner_.time_zone,
                               sources_.core.settings.parse_time))) {
        warn(Severity::danger,
             "The event has changed in your calendar since this was proposed. "
             "Approving it will fail, and write nothing.");
      }
    }
    if (plan_.verb == Verb::cancel && plan_.scope != Scope::one && before_->event().recurring) {
      warn(Severity::caution, plan_.scope == Scope::all
                                  ? "This deletes the whole series, not one occurrence."
                                  : "This deletes all later occurrences too.");
    }
    warn_of_times();
    warn_of_people();
  }

  const Sources& sources_;
  const Action& action_;
  const Plan plan_;
  const User owner_;
  View view_;
  const WallClock& clock_;
  ical::Parser parser_;
  web::CardView& card_;
  const bool is_stored_;  // Only a later step is being tried again.
  web::CalendarCard out_;
  std::optional<Version> before_, after_;
  Strings unserved_;
};

}  // namespace

Evidence ChangeKind::assess(const Action& action, const Content& content) {
  web::CardView unused;
  return CardBuilder(sources_, action, content, unused).assess();
}

void ChangeKind::draw(const Action& action, const Content& content, web::CardView& card) {
  CardBuilder(sources_, action, content, card).draw();
}

}  // namespace postern::calendar

#include "gateway/features/calendar/edit_form.hpp"

#include "gateway/base/fields.hpp"
#include "gateway/features/calendar/change_kind.hpp"
#include "gateway/features/calendar/proposal.hpp"
#include "gateway/features/mail/edit_form.hpp"
#include "gateway/features/registry/history.hpp"

namespace postern::calendar {

using EditField = web::EditForm::Field;

web::EditForm editor_of(const WallClock& clock, const ical::Event& event,
                        const ical::Occurrence& at, const std::vector<web::PersonView>* guests) {
  const auto type = event.all_day ? EditField::day : EditField::time;
  const auto typed = [&](ical::Moment moment) {
    return clock.format(event.all_day ? "%Y-%m-%d" : "%Y-%m-%dT%H:%M", from_unix(moment));
  };
  web::EditForm form{{{"title", "Title", event.title},
                      {"start", event.all_day ? "First day" : "Start", typed(at.start), type},
                      {"end", event.all_day ? "Last day" : "End",
                       typed(event.all_day ? at.end - 1 : at.end), type},
                      {"location", "Where", event.location}}};
  if (guests != nullptr) form.fields.push_back({"attendees", "Guests", typed_people(*guests)});
  form.fields.push_back({"description", "Notes", event.description, EditField::text});
  return form;
}

// The agent's call is made again, with the fields that the owner has changed.
Content ChangeKind::edited(const Action& action, const Content& content, const TypedFields& form) {
  web::CardView card;
  draw(action, content, card);
  if (!card.editor) return ActionKind::edited(action, content, form);
  const auto plan = Plan::read(content.payload);
  const auto caller =
      load_caller(*sources_.core.db.read(), action.token_id, action.created).value();
  const WallClock clock(caller.user.time_zone);
  const auto typed = [&](const EditField& field) {
    const auto found = form.find(field.name);
    auto text = found == form.end() ? field.value : found->second;
    std::erase(text, '\r');
    return text;
  };
  const auto is_time = [](const EditField& field) {
    return field.type == EditField::day || field.type == EditField::time;
  };
  const auto& shown = card.editor->fields;
  const bool moved = std::ranges::any_of(
      shown, [&](const EditField& field) { return is_time(field) && typed(field) != field.value; });
  auto fields = plan.fields;
  for (const auto& field : shown) {
    const auto text = typed(field);
    if (is_time(field) ? !moved : text == field.value) continue;
    blaming(field.name, [&] {
      if (field.name == "attendees") {
        fields[field.name] = to_array(people_typed(text), [](const Person& person) {
          return json::string(typed_people({{person.name, person.address.str()}}));
        });
      } else if (field.type == EditField::day) {
        fields[field.name] =
            clock.date(clock.midnight(clock.parse(text).value(), field.name == "end" ? 1 : 0));
      } else {
        fields[field.name] =
            field.type == EditField::time ? clock.rfc3339(clock.parse(text).value()) : text;
      }
    });
  }
  if (fields == plan.fields) return content;
  const ChangeProposal proposal(sources_, caller, plan.verb, fields, true);
  sources_.core.db.write([&](Tx& tx) {
    for (const auto& mail : proposal.plan().mails)
      store::add_agent_mail(tx.db, action.user_id, mail.message_id);
  });
  return proposal.content();
}

}  // namespace postern::calendar

// postern-parser-ical: reads, expands and edits strangers' iCalendar.
#include <libical/ical.h>

#include "connectors/ical/wire/wire.hpp"
#include "connectors/ical/worker/tasks.hpp"
#include "connectors/ical/worker/zones.hpp"
#include "connectors/mime/reader/process/serve.hpp"
#include "connectors/mime/reader/text/visible.hpp"

namespace postern::ical {
namespace {

std::string answer(const mime::wire::RequestHead& head, std::string_view id,
                   std::string_view bytes) {
  if (head.task == mime::wire::Task::calendar) {
    mime::Notes notes;
    auto text = calendar_to_text(bytes);
    mime::cut_long_text(text, notes);
    return mime::wire::encode(
        {.found = true, .content = {.text = std::move(text), .notes = notes.all()}});
  }
  const auto question = wire::decode_question(id).value();
  try {
    return question.edit ? wire::encode(apply_edit(bytes, *question.edit))
                         : wire::encode(read_events(bytes, question.window));
  } catch (const Error& error) {
    return question.edit ? wire::encode(Edited{.refusal = error.what()})
                         : wire::encode(Reading{.problems = {error.what()}});
  }
}

}  // namespace
}  // namespace postern::ical

int main() {
  icalerror_set_errors_are_fatal(0);
  postern::ical::load_zones();
  postern::mime::serve(postern::ical::answer);
}

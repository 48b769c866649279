// postern-parser-ical: reads, expands and edits strangers' iCalendar.
#include <libical/ical.h>

#include "connectors/ical/wire/wire.hpp"
#include "connectors/ical/worker/tasks.hpp"
#include "connectors/ical/worker/zones.hpp"
#include "connectors/mime/reader/process/serve.hpp"

namespace postern::ical {
namespace {

std::string answer(const mime::wire::RequestHead& /*head*/, std::string_view id,
                   std::string_view bytes) {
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

#include "connectors/ical/parser.hpp"

#include "connectors/ical/wire/wire.hpp"

namespace postern::ical {

Strings Parser::ask(std::string_view question, std::span<const std::string_view> objects,
                    const std::function<bool(std::size_t, std::string_view)>& accept) {
  using Ending = mime::Worker::Ending;
  const auto requests = mapped(objects, [&](const auto& object) {
    return mime::Request{
        {.id_size = question.size(), .message_size = object.size()}, question, object};
  });
  Strings faults(objects.size());
  for (std::size_t next = 0; next < objects.size();) {
    if (!worker_) worker_ = std::make_unique<mime::Worker>(program_);
    const auto ending =
        worker_->exchange(std::span(requests).subspan(next), time_, [&](const auto& answer) {
          if (!accept(next, answer)) return false;
          ++next;
          return true;
        });
    if (ending == Ending::answered) break;
    // Only a fresh worker's end is surely the fault of the object. After any other it tries again.
    if (ending == Ending::too_slow) {
      faults[next++] = cat("Reading it took more than ", time_.count(), " ms.");
    } else if (worker_->served() == 0) {
      faults[next++] = "It is malformed or too large: the parser stopped on it.";
    }
    worker_.reset();
  }
  return faults;
}

std::vector<Reading> Parser::read(std::span<const std::string_view> objects, const Window& window) {
  std::vector<Reading> readings(objects.size());
  auto faults = ask(wire::encode(wire::Question{window}), objects, [&](auto index, auto answer) {
    auto reading = wire::decode_reading(answer);
    if (reading) readings[index] = std::move(*reading);
    return reading.has_value();
  });
  for (std::size_t i = 0; i < faults.size(); ++i) {
    if (!faults[i].empty()) readings[i].problems = {std::move(faults[i])};
  }
  return readings;
}

Reading Parser::read(std::string_view object, const Window& window) {
  return std::move(read(std::span(&object, 1), window).front());
}

Edited Parser::edit(std::string_view object, const Edit& edit) {
  std::optional<Edited> edited;
  const auto faults = ask(wire::encode(wire::Question{.edit = edit}), std::span(&object, 1),
                          [&](auto /*index*/, auto answer) {
                            edited = wire::decode_edited(answer);
                            return edited.has_value();
                          });
  if (!edited) throw invalid(cat("This event cannot be changed here. ", faults.front()));
  if (!edited->refusal.empty()) throw invalid(edited->refusal);
  return std::move(*edited);
}

}  // namespace postern::ical

// Reads and edits strangers' iCalendar in a confined worker process, away from the keys.
#pragma once

#include <chrono>
#include <memory>
#include <span>

#include "connectors/helpers.hpp"
#include "connectors/ical/wire/event.hpp"
#include "connectors/mime/worker.hpp"

namespace postern::ical {

// For one thread and one job. Its process starts when first needed and ends with it, so a worker
// that one stranger's event took over never says what another card shows. Each function throws
// Error if no worker can be started.
class Parser {
 public:
  // `time` is allowed for each object.
  explicit Parser(std::chrono::milliseconds time, std::string folder = helper_folder())
      : time_(time), program_(std::move(folder) + "/postern-parser-ical") {}

  // An object that kills or stalls the worker gives a reading with one problem and nothing else.
  std::vector<Reading> read(std::span<const std::string_view> objects, const Window& window);
  Reading read(std::string_view object, const Window& window);
  // Throws `invalid` for an edit that makes no sense for this object.
  Edited edit(std::string_view object, const Edit& edit);

 private:
  // For each object, why it has no answer, or an empty string.
  Strings ask(std::string_view question, std::span<const std::string_view> objects,
              const std::function<bool(std::size_t, std::string_view)>& accept);

  std::chrono::milliseconds time_;
  std::string program_;
  std::unique_ptr<mime::Worker> worker_;
};

}  // namespace postern::ical

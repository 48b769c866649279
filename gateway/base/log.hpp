// The log: one line of key=value pairs (logfmt) for each event, on standard error. Control
// characters are made visible here. Never pass a subject, a body or a secret.
#pragma once

#include <exception>
#include <initializer_list>
#include <string_view>
#include <utility>

namespace postern {

enum class Level { info, warning, error };
using LogFields = std::initializer_list<std::pair<std::string_view, std::string_view>>;

void log(Level level, std::string_view event, LogFields fields = {});
// A fault of Postern's own, or of its disk, in that part of it.
void log_fault(std::string_view part, const std::exception& fault, std::string_view id = "");
// What web::Server has to say.
void log_server(std::string_view problem);

// For the whole process. Until it is called, `info` is left out.
void log_from(Level least);

// As sd_notify(3). It does nothing unless systemd has started this process and waits to hear.
void tell_systemd(std::string_view state);

}  // namespace postern

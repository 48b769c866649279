pkg_check_modules(ical REQUIRED IMPORTED_TARGET libical icu-i18n)

postern_library(postern_ical_wire FOLDERS wire USES postern_values)
postern_library(postern_ical FOLDERS . USES postern_ical_wire postern_mime)

# The program that reads strangers' iCalendar. The gateway starts it and links none of its code.
postern_sources(worker_sources worker)
add_executable(postern-parser-ical ${worker_sources})
target_link_libraries(postern-parser-ical PRIVATE postern_ical_wire postern_parser_base
                                                  PkgConfig::ical ${CCTZ})
add_dependencies(postern_ical postern-parser-ical)

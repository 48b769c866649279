target_link_libraries(postern_gateway PUBLIC postern_ical postern_calendar_sources
                      PRIVATE PkgConfig::utf8proc)

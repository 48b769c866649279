postern_library(postern_mime_wire FOLDERS wire USES postern_values)
postern_library(postern_mime FOLDERS . USES postern_mime_wire NEEDS ${MIMETIC} Threads::Threads)

# The programs that read strangers' bytes. The gateway starts them and links none of their code.
postern_library(postern_parser_base FOLDERS reader/process reader/text USES postern_mime_wire
                NEEDS PkgConfig::seccomp)

postern_sources(parser_sources reader reader/html)
add_executable(postern-parser ${parser_sources})
target_link_libraries(postern-parser PRIVATE postern_parser_base PkgConfig::gmime PkgConfig::gumbo)

add_executable(postern-parser-pdf reader/pdf/main.cpp)
target_link_libraries(postern-parser-pdf PRIVATE postern_parser_base PkgConfig::poppler)

add_dependencies(postern_mime postern-parser postern-parser-pdf)

if(POSTERN_TESTS)
  add_executable(mime_confinement_probe ${PROJECT_SOURCE_DIR}/tests/unit/mime/probe/main.cpp)
  target_link_libraries(mime_confinement_probe PRIVATE postern_parser_base)
  add_dependencies(postern_mime mime_confinement_probe)
endif()

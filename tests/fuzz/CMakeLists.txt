pkg_check_modules(fuzzed REQUIRED IMPORTED_TARGET pugixml libical icu-i18n libfido2 libgsf-1 zlib)

if(NOT POSTERN_FUZZ)
  # Never linked. It is here so that the compiler's warnings and clang-tidy see these files.
  # Each program's file defines parsers(), so only their support is a batch.
  postern_sources(sources .)
  add_library(fuzz_sources OBJECT ${sources})
  postern_target(fuzz_sources BATCHES support NEEDS postern_values PkgConfig::fuzzed)
  return()
endif()

# No file that dials is among these: support/peer.cpp stands in for the network.
set(folders policy policy/values policy/secrets policy/warnings
            connectors connectors/imap connectors/smtp connectors/providers connectors/graph
            connectors/graph/calendar connectors/mime/wire connectors/mime/reader
            connectors/mime/reader/html connectors/mime/reader/text connectors/ical/wire
            connectors/mime/reader/syntax connectors/mime/reader/office connectors/ical/worker)
set(files connectors/calendar/caldav connectors/calendar/dav connectors/local/files
          connectors/mcp/authorization connectors/mcp/messages connectors/mcp/session connectors/mcp/streamable
          connectors/mime/compose connectors/mime/encode connectors/mime/quotes
          connectors/mime/detach connectors/mime/introductions
          connectors/mime/reply connectors/net/system connectors/net/url connectors/net/zone
          connectors/oauth/flows
          gateway/base/crypto gateway/base/hosts gateway/base/hours
          gateway/base/networks gateway/base/settings gateway/base/word_diff gateway/base/zones
          gateway/core/identity/webauthn gateway/features/calendar/wording
          gateway/features/http/call gateway/features/http/card gateway/features/http/response
          gateway/features/mail/mirror/store/names gateway/features/mail/mirror/index/terms
          gateway/features/mail/mirror/search/query
          gateway/features/models/usage gateway/features/notices/timing gateway/features/oauth/client_metadata
          gateway/features/registry/arguments gateway/features/runs/diff
          gateway/features/runs/sandbox/changes gateway/features/runs/sandbox/screen
          gateway/features/runs/sandbox/tree gateway/features/upstreams/call gateway/features/upstreams/definitions
    web/http web/markup/url web/server/wire)
list(TRANSFORM folders PREPEND ${PROJECT_SOURCE_DIR}/)
list(TRANSFORM files REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")
postern_sources(sources ${folders})
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")

add_library(fuzzed STATIC ${sources} ${files})
target_include_directories(fuzzed PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzzed PUBLIC PkgConfig::fuzzed PkgConfig::gmime PkgConfig::gumbo
                      PkgConfig::idn2 PkgConfig::toml PkgConfig::utf8proc Boost::json Boost::url
                      PkgConfig::uchardet OpenSSL::Crypto ${MIMETIC} ${CCTZ} resolv)
foreach(source IN LISTS sources files)
  cmake_path(GET source PARENT_PATH folder)
  string(MAKE_C_IDENTIFIER ${folder} group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(fuzzed PROPERTIES UNITY_BUILD ${POSTERN_BATCHES} UNITY_BUILD_MODE GROUP)

# Each file here is one program.
file(GLOB programs CONFIGURE_DEPENDS *.cpp)
postern_sources(support support)
target_sources(fuzzed PRIVATE ${support})
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_library(${name}_parsers OBJECT ${source})
  target_link_libraries(${name}_parsers PUBLIC fuzzed)
  add_executable(fuzz-${name})
  set_target_properties(fuzz-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(fuzz-${name} PRIVATE ${name}_parsers)
endforeach()
# Only this one opens files.
target_sources(backup_parsers PRIVATE ${PROJECT_SOURCE_DIR}/gateway/features/upkeep/archive.cpp
                                      ${PROJECT_SOURCE_DIR}/gateway/base/files.cpp)

pkg_check_modules(fuzzed REQUIRED IMPORTED_TARGET pugixml libical icu-i18n libfido2 zlib)

if(NOT POSTERN_FUZZ)
  # Never linked. It is here so that the compiler's warnings and clang-tidy see these files.
  postern_sources(sources . support)
  add_library(fuzz_sources OBJECT ${sources})
  target_link_libraries(fuzz_sources PRIVATE postern_values PkgConfig::fuzzed)
  return()
endif()

# No file that dials is among these: support/peer.cpp stands in for the network.
set(folders policy policy/values policy/secrets policy/warnings
            connectors connectors/imap connectors/smtp connectors/providers connectors/graph
            connectors/graph/calendar connectors/mime/wire connectors/mime/reader
            connectors/mime/reader/html connectors/mime/reader/text connectors/ical/wire
            connectors/ical/worker)
set(files connectors/calendar/caldav connectors/calendar/dav connectors/local/files
          connectors/mime/compose connectors/mime/encode connectors/mime/quotes
          connectors/mime/reply connectors/net/system connectors/net/url connectors/net/zone
          connectors/oauth/flows
          gateway/base/crypto gateway/calendar/wording
          gateway/identity/webauthn gateway/mirror/names
          gateway/mirror/terms gateway/model/usage gateway/notices/timing gateway/sandbox/changes
          gateway/sandbox/diff gateway/sandbox/screen gateway/sandbox/tree gateway/services/call
          gateway/services/card gateway/services/response gateway/store/settings
          gateway/support/edit_script gateway/support/hosts gateway/support/hours gateway/support/word_diff
          gateway/support/zones gateway/tools/arguments
          web/http web/pages/url web/server/wire)
list(TRANSFORM folders PREPEND ${PROJECT_SOURCE_DIR}/)
list(TRANSFORM files REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")
postern_sources(sources ${folders})
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")

add_library(fuzzed STATIC ${sources} ${files})
target_include_directories(fuzzed PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzzed PUBLIC PkgConfig::fuzzed PkgConfig::gmime PkgConfig::gumbo
                      PkgConfig::idn2 PkgConfig::toml PkgConfig::utf8proc Boost::json Boost::url
                      OpenSSL::Crypto ${MIMETIC} ${CCTZ} resolv)
target_precompile_headers(fuzzed PRIVATE <algorithm> <chrono> <functional> <map> <memory> <optional>
                          <set> <span> <string> <variant> <vector> <boost/json.hpp>)

# Each file here is one program.
file(GLOB programs CONFIGURE_DEPENDS *.cpp)
postern_sources(support support)
target_sources(fuzzed PRIVATE ${support})
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_library(${name}_parsers OBJECT ${source})
  target_link_libraries(${name}_parsers PUBLIC fuzzed)
  target_precompile_headers(${name}_parsers REUSE_FROM fuzzed)
  add_executable(fuzz-${name})
  target_link_libraries(fuzz-${name} PRIVATE ${name}_parsers)
endforeach()
# Only this one opens files.
target_sources(backup_parsers PRIVATE ${PROJECT_SOURCE_DIR}/gateway/upkeep/archive.cpp
                                      ${PROJECT_SOURCE_DIR}/gateway/support/files.cpp)

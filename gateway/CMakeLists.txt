# A folder of features/ that is not listed here is a batch of its own.
set(features features/mail/mirror+features/mail/mirror/store+features/mail/mirror/sync
             features/registry+features/actions+features/tokens+features/users+features/activity
             features/accounts+features/http+features/models+features/runs+features/runs/sandbox
             features/automation+features/notices+features/upkeep)
file(GLOB unlisted CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} features/*)
string(REPLACE "+" ";" listed "${features}")
list(REMOVE_ITEM unlisted ${listed})

postern_library(postern_gateway
                BATCHES base+core/state+core/audit
                        core/credentials+core/identity+core/approval+core/outbox+core/egress
                        ${features} ${unlisted}
                        frontends/agent+frontends/metrics+frontends/control+programs/postern/wiring
                        frontends/dashboard+frontends/dashboard/admin
                USES postern_policy postern_connectors postern_web
                NEEDS OpenSSL::Crypto PkgConfig::fido2 PkgConfig::toml PkgConfig::utf8proc
                      PkgConfig::zstd SQLite::SQLite3 Threads::Threads ZLIB::ZLIB ${CCTZ})
target_compile_definitions(postern_gateway PUBLIC POSTERN_VERSION="${PROJECT_VERSION}")
# Not with clang, whose build the linter reads.
if(POSTERN_BATCHES AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_precompile_headers(postern_gateway PRIVATE features/registry/registry.hpp)
endif()

postern_program(postern
                BATCHES frontends/cli programs/postern+programs/postern/demo+programs/assistant
                USES postern_gateway NEEDS CLI11::CLI11 OpenSSL::Crypto)
if(NOT POSTERN_SANITIZE AND NOT POSTERN_THREADS AND NOT CMAKE_BUILD_TYPE)
  # This code only reads arguments and prints results, so it needs little optimising.
  target_compile_options(postern PRIVATE -O1)
endif()
add_dependencies(postern helpers)
file(CREATE_LINK bin/postern ${PROJECT_BINARY_DIR}/postern SYMBOLIC)

# The two programs that make a sandbox. They link nothing of the gateway.
postern_helper(postern-sandbox BATCHES programs/sandbox)
postern_helper(postern-inside BATCHES programs/inside NEEDS PkgConfig::seccomp)

# Code that no read or send of an agent waits for is optimised less, which builds a quarter quicker.
function(postern_seldom_run target)
  if(NOT POSTERN_SANITIZE AND NOT POSTERN_THREADS AND NOT CMAKE_BUILD_TYPE)
    target_compile_options(${target} PRIVATE -O1)
  endif()
endfunction()

set(often base+core/state+core/audit
          core/credentials+core/identity+core/approval+core/outbox+core/egress
          features/mail/mirror+features/mail/mirror/search+features/mail/mirror/store+features/mail/mirror/sync
          features/mail/mirror/index
          features/registry+features/actions+features/http+features/models+frontends/agent)
set(seldom features/accounts+features/tokens+features/users+features/runs+features/runs/sandbox
           features/automation+features/memory+features/questions+features/oauth
           features/notices+features/upkeep+features/activity
           frontends/dashboard+frontends/dashboard/admin+frontends/control+frontends/metrics)
# Any other folder of features/ is a batch of its own.
file(GLOB others CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} features/*)
string(REPLACE "+" ";" listed "${often};${seldom}")
list(REMOVE_ITEM others ${listed})

set(links USES postern_policy postern_connectors postern_web
          NEEDS OpenSSL::Crypto PkgConfig::fido2 PkgConfig::toml PkgConfig::utf8proc
                PkgConfig::zstd SQLite::SQLite3 Threads::Threads ZLIB::ZLIB ${CCTZ} ${STEMMER})
add_compile_definitions(POSTERN_VERSION="${PROJECT_VERSION}")
add_library(postern_seldom OBJECT)
postern_target(postern_seldom BATCHES ${seldom} ${links})
postern_seldom_run(postern_seldom)
postern_library(postern_gateway BATCHES ${often} ${others} ${links})
target_sources(postern_gateway PRIVATE $<TARGET_OBJECTS:postern_seldom>)

postern_program(postern
                BATCHES frontends/cli+programs/assistant
                        programs/postern+programs/postern/demo+programs/postern/wiring
                USES postern_gateway NEEDS CLI11::CLI11 OpenSSL::Crypto)
postern_seldom_run(postern)
add_dependencies(postern helpers)
file(CREATE_LINK bin/postern ${PROJECT_BINARY_DIR}/postern SYMBOLIC)

# The two programs that make a sandbox. They link nothing of the gateway.
postern_helper(postern-sandbox BATCHES programs/sandbox)
postern_helper(postern-inside BATCHES programs/inside NEEDS PkgConfig::seccomp)

postern_library(postern_gateway
                FOLDERS base core/** features/** frontends/agent frontends/control
                        frontends/dashboard/** frontends/metrics programs/postern/wiring
                USES postern_policy postern_connectors postern_web
                NEEDS OpenSSL::Crypto PkgConfig::fido2 PkgConfig::toml PkgConfig::utf8proc
                      PkgConfig::zstd SQLite::SQLite3 Threads::Threads ZLIB::ZLIB ${CCTZ})
target_compile_definitions(postern_gateway PUBLIC POSTERN_VERSION="${PROJECT_VERSION}")

postern_program(postern
                FOLDERS frontends/cli programs/assistant programs/postern programs/postern/demo
                USES postern_gateway NEEDS CLI11::CLI11 OpenSSL::Crypto)

# The two programs that make a sandbox. They link nothing of the gateway.
postern_program(postern-sandbox FOLDERS programs/sandbox)
postern_program(postern-inside FOLDERS programs/inside NEEDS PkgConfig::seccomp)

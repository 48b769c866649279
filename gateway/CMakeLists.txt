postern_library(postern_base FOLDERS base USES postern_values
                NEEDS SQLite::SQLite3 OpenSSL::Crypto)
add_subdirectory(mirror)

pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
postern_library(postern_mirror FOLDERS . store sync read
                USES postern_base postern_policy postern_connectors postern_mime
                NEEDS PkgConfig::utf8proc PkgConfig::zstd Threads::Threads)

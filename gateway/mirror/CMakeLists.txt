postern_library(postern_mirror FOLDERS . USES postern_base postern_policy postern_connectors
                postern_mime NEEDS PkgConfig::utf8proc Threads::Threads)

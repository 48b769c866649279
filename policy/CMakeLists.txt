postern_library(postern_values BATCHES values USES Boost::json
                NEEDS PkgConfig::idn2 PkgConfig::utf8proc)
postern_library(postern_policy BATCHES . secrets+warnings USES postern_values
                NEEDS PkgConfig::toml PkgConfig::utf8proc)

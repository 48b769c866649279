postern_library(postern_web FOLDERS . pages NEEDS Boost::url PkgConfig::utf8proc Threads::Threads)

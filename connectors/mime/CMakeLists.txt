postern_library(postern_mime FOLDERS . USES postern_values NEEDS ${MIMETIC} Threads::Threads)

postern_library(postern_connectors FOLDERS . net imap smtp local http USES postern_values
                NEEDS OpenSSL::SSL Boost::url Threads::Threads)
add_subdirectory(mime)

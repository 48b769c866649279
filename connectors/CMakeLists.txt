postern_library(postern_wire FOLDERS mime/wire ical/wire USES postern_values)
postern_library(postern_connectors
                FOLDERS . calendar graph/** http ical imap local mime net oauth providers smtp
                USES postern_wire
                NEEDS Boost::url OpenSSL::SSL PkgConfig::pugixml Threads::Threads ${MIMETIC} resolv)

# The programs that read strangers' bytes. The gateway starts them, and links none of their code.
postern_library(postern_parser_base FOLDERS mime/reader/process mime/reader/text
                USES postern_wire NEEDS PkgConfig::seccomp)
postern_program(postern-parser FOLDERS mime/reader mime/reader/html mime/reader/syntax
                USES postern_parser_base NEEDS PkgConfig::gmime PkgConfig::gumbo)
postern_program(postern-parser-pdf FOLDERS mime/reader/pdf
                USES postern_parser_base NEEDS PkgConfig::poppler)
postern_program(postern-parser-ical FOLDERS ical/worker
                USES postern_parser_base NEEDS PkgConfig::ical ${CCTZ})

postern_library(postern_wire BATCHES mime/wire+ical/wire USES postern_values)
postern_library(postern_connectors
                BATCHES net+http+oauth+providers+smtp+. imap+local+mime+ical
                        graph+graph/calendar+calendar mcp
                USES postern_wire
                NEEDS Boost::url OpenSSL::SSL PkgConfig::cmark PkgConfig::pugixml Threads::Threads ${MIMETIC} resolv)

# The programs that read strangers' bytes. The gateway starts them, and links none of their code.
postern_library(postern_parser_base BATCHES mime/reader/process+mime/reader/text
                USES postern_wire NEEDS PkgConfig::seccomp PkgConfig::uchardet)
postern_helper(postern-parser BATCHES mime/reader+mime/reader/html+mime/reader/syntax
               USES postern_parser_base NEEDS PkgConfig::gmime PkgConfig::gumbo)
postern_library(postern_bitmap BATCHES mime/reader/bitmap
                USES postern_parser_base NEEDS PkgConfig::images)
postern_helper(postern-parser-pdf BATCHES mime/reader/pdf
               USES postern_bitmap NEEDS PkgConfig::poppler)
postern_helper(postern-parser-picture BATCHES mime/reader/picture
               USES postern_bitmap NEEDS PkgConfig::images)
postern_helper(postern-parser-office BATCHES mime/reader/office
               USES postern_parser_base NEEDS PkgConfig::gsf PkgConfig::pugixml)
postern_helper(postern-parser-ical BATCHES ical/worker
               USES postern_parser_base NEEDS PkgConfig::ical ${CCTZ})

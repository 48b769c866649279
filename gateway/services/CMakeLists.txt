find_package(ZLIB REQUIRED)
target_link_libraries(postern_gateway PRIVATE ZLIB::ZLIB)

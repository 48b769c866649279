postern_library(postern_web FOLDERS . pages server
                NEEDS postern_values Boost::url Threads::Threads)

file(GLOB assets CONFIGURE_DEPENDS assets/*.css assets/*.js assets/*.svg)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
add_custom_command(OUTPUT embedded.cpp
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${assets}" -DOUTPUT=embedded.cpp -P ${embed}
                   DEPENDS ${assets} ${embed}
                   VERBATIM)
target_sources(postern_web PRIVATE embedded.cpp)

postern_library(postern_web BATCHES pages+pages/admin+markup+. server
                NEEDS postern_values Boost::url OpenSSL::SSL Threads::Threads)

file(GLOB assets CONFIGURE_DEPENDS assets/*.js assets/*.svg assets/*.png assets/*.webmanifest)
file(GLOB styles CONFIGURE_DEPENDS assets/style/*.css)
set(sheet ${CMAKE_CURRENT_BINARY_DIR}/style.css)
add_custom_command(OUTPUT ${sheet} COMMAND ${CMAKE_COMMAND} -E cat ${styles} > ${sheet} DEPENDS ${styles})
list(APPEND assets ${sheet})
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
add_custom_command(OUTPUT embedded.cpp
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${assets}" -DOUTPUT=embedded.cpp -P ${embed}
                   DEPENDS ${assets} ${embed}
                   VERBATIM)
target_sources(postern_web PRIVATE embedded.cpp)

# clang 14 cannot compile a coroutine with this check of function pointers.
if(POSTERN_SANITIZE)
  target_compile_options(postern_web PRIVATE -fno-sanitize=function)
endif()

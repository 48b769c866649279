find_package(GTest CONFIG REQUIRED)

# One test program for a folder of unit/, named after its last part. It runs in the source root.
function(postern_tests folder)
  cmake_path(GET folder FILENAME name)
  postern_program(${name}_tests BATCHES unit/${folder} NEEDS ${ARGN} GTest::gmock_main)
  add_dependencies(${name}_tests helpers)
  add_test(NAME ${name} COMMAND ${name}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

postern_library(postern_test_lab BATCHES support USES postern_connectors)
postern_library(postern_test_rig BATCHES unit/support USES postern_gateway postern_test_lab)

postern_tests(policy postern_policy)
postern_tests(web postern_web postern_values)
foreach(folder protocols mime mailboxes calendars)
  postern_tests(connectors/${folder} postern_gateway postern_test_lab OpenSSL::SSL)
endforeach()
postern_tests(core postern_test_rig)
file(GLOB features CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/features/*)
foreach(folder IN LISTS features)
  postern_tests(${folder} postern_test_rig)
endforeach()

add_test(NAME walls WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND clang++ -std=c++20 -I. -fsyntax-only -w -Xclang -verify
                 -Xclang -verify-ignore-unexpected=note tests/walls/handler.cpp)

postern_program(mime_confinement_probe BATCHES unit/connectors/mime/probe NEEDS postern_parser_base)
add_dependencies(mime_tests mime_confinement_probe)

add_executable(decide_bench bench/decide.cpp)
target_link_libraries(decide_bench PRIVATE postern_policy)

add_library(tripwire MODULE crash/tripwire.cpp)
set_target_properties(tripwire PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_compile_options(tripwire PRIVATE -fno-sanitize=all)
target_link_options(tripwire PRIVATE -fno-sanitize=all)

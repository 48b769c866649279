# postern_sources(OUT FOLDER...): the C++ files in those folders.
function(postern_sources out)
  set(sources "")
  foreach(folder IN LISTS ARGN)
    file(GLOB found CONFIGURE_DEPENDS ${folder}/*.cpp)
    if(NOT found)
      message(FATAL_ERROR "There is no C++ file in ${folder}.")
    endif()
    list(APPEND sources ${found})
  endforeach()
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# postern_target(NAME BATCHES batch... [USES postern-library...] [NEEDS other-library...])
#
# A batch is a folder, or several with + between them. Its files are compiled as one, which reads
# their headers once, so their file-local names must differ.
function(postern_target name)
  cmake_parse_arguments(arg "" "" "BATCHES;USES;NEEDS" ${ARGN})
  foreach(batch IN LISTS arg_BATCHES)
    string(REPLACE "+" ";" folders ${batch})
    postern_sources(sources ${folders})
    target_sources(${name} PRIVATE ${sources})
    list(GET folders 0 first)
    # clang's analyzer looks into the files of a batch only if its name has that word.
    string(MAKE_C_IDENTIFIER UnifiedSource/${first} group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${name} PROPERTIES
                        UNITY_BUILD ${POSTERN_BATCHES} UNITY_BUILD_MODE GROUP
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${arg_USES} PRIVATE ${arg_NEEDS})
endfunction()

# These take the same arguments.
function(postern_library name)
  add_library(${name} STATIC)
  postern_target(${name} ${ARGN})
endfunction()

function(postern_program name)
  add_executable(${name})
  postern_target(${name} ${ARGN})
endfunction()

# A program that `postern` starts. The build tree has the layout of an installation.
add_custom_target(helpers)
function(postern_helper name)
  postern_program(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/postern)
  add_dependencies(helpers ${name})
  install(TARGETS ${name} DESTINATION libexec/postern)
endfunction()

# The two programs that make a sandbox. They link nothing of the gateway.
add_executable(postern-sandbox outside/main.cpp)

postern_sources(inside_sources inside)
add_executable(postern-inside ${inside_sources})
target_link_libraries(postern-inside PRIVATE PkgConfig::seccomp)

foreach(program postern-sandbox postern-inside)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR})
  add_dependencies(postern ${program})
endforeach()

# Compiler and linker settings for every target.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Designated initializers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -fstack-protector-strong)
# A new compiler's new warning must not stop a user's build.
if(POSTERN_TESTS OR POSTERN_FUZZ)
  add_compile_options(-Werror)
endif()
add_link_options(-Wl,-z,relro,-z,now -Wl,--as-needed)

if(POSTERN_FUZZ)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
                      -ffunction-sections)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # Dropping what is never called lets a fuzzer link one file without all that the file uses.
  add_link_options(-fsanitize=address,undefined,fuzzer -fuse-ld=lld -Wl,--gc-sections)
elseif(POSTERN_SANITIZE)
  # Optimising under the sanitizers more than doubles the compile time.
  add_compile_options(-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS POSTERN_SANITIZE)
  add_link_options(-fsanitize=address,undefined -fuse-ld=lld)
elseif(POSTERN_THREADS)
  add_compile_options(-O0 -g1 -fsanitize=thread)
  add_link_options(-fsanitize=thread -fuse-ld=lld)
elseif(NOT CMAKE_BUILD_TYPE)
  # No function is replaced at run time, so any may be inlined, and a library's called directly.
  add_compile_options(-O2 -ftree-vectorize -fno-semantic-interposition -fno-plt)
  # Some compilers, such as Ubuntu's, fortify by themselves, and at a higher level.
  include(CheckCXXSourceCompiles)
  set(CMAKE_REQUIRED_FLAGS -O2)
  check_cxx_source_compiles("static_assert(_FORTIFY_SOURCE >= 2); int main() {}" POSTERN_FORTIFIED)
  unset(CMAKE_REQUIRED_FLAGS)
  if(NOT POSTERN_FORTIFIED)
    add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
  endif()
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND POSTERN_BATCHES)
  # g++ takes each file of a batch for a header, in which a file-local type would be suspect.
  add_compile_options(-Wno-subobject-linkage)
  # Collecting its own garbage less often saves an eighth of the time, for 100 MB more.
  add_compile_options(--param=ggc-min-heapsize=600000)
endif()

# g++ 12 reports overlaps and overflows that are not there in optimised std::string code
# (GCC bugs 105329 and 105651).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)
endif()

# A script that writes OUTPUT, the C++ file behind web/pages/embedded.hpp, from FILES.
set(entries "")
foreach(file IN LISTS FILES)
  cmake_path(GET file STEM stem)
  cmake_path(GET file EXTENSION extension)
  file(SHA256 ${file} hash)
  string(SUBSTRING ${hash} 0 12 hash)
  if(extension MATCHES "^\\.(css|js)$")
    # Indentation, and comments that have their lines to themselves, are for readers of the source.
    file(READ ${file} text)
    string(REGEX REPLACE "\n *" "\n" text "\n${text}")
    string(REGEX REPLACE "\n(//[^\n]*|/\\*([^*]|\\*+[^*/])*\\*+/\n)" "\n" text "${text}")
    string(REGEX REPLACE "\n+" "\n" text "${text}")
    if(extension STREQUAL .css)
      string(REGEX REPLACE " ?([{};])[ \n]?" "\\1" text "${text}")
      string(REGEX REPLACE "([:,]) " "\\1" text "${text}")
    endif()
    string(HEX "${text}" bytes)
  else()
    file(READ ${file} bytes HEX)
  endif()
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${stem}${extension}\", \"/assets/${stem}.${hash}${extension}\",\n"
                        "       \"${bytes}\"sv},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"web/pages/embedded.hpp\"

std::span<const postern::web::EmbeddedFile> postern::web::embedded_files() {
  using namespace std::string_view_literals;
  static constexpr EmbeddedFile kFiles[] = {
${entries}  };
  return kFiles;
}
")

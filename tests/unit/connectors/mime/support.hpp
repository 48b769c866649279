// What the tests of the MIME layer share.
#pragma once

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "connectors/mime/parser.hpp"

namespace postern::mime {

// Patient, since the sanitizers and a busy machine slow the worker down.
inline Parser& parser() {
  static Parser shared({.time = std::chrono::seconds(60)});
  return shared;
}

inline Message read(std::string_view bytes, Reading reading = Reading::clean) {
  return parser().parse({bytes, reading});
}

inline bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool has_note(const Strings& notes, std::string_view part) {
  return holds(join(notes, "\n"), part);
}

inline std::string repeated(std::string_view text, std::size_t count) {
  std::string out;
  for (; count > 0; --count) out += text;
  return out;
}

// A header and body of type multipart/KIND. The boundary is longer than any inside it.
inline std::string multipart(std::string_view kind, const Strings& parts) {
  const auto boundary = cat('b', join(parts, "").size(), 'x');
  auto out = cat("Content-Type: multipart/", kind, "; boundary=", boundary, "\r\n\r\n");
  for (const auto& part : parts) out += cat("--", boundary, "\r\n", part, "\r\n");
  return cat(out, "--", boundary, "--\r\n");
}

inline std::string file_part(std::string_view type, std::string_view name, std::string_view bytes) {
  return cat("Content-Type: ", type, "\r\nContent-Disposition: attachment; filename=\"", name,
             "\"\r\nContent-Transfer-Encoding: base64\r\n\r\n", base64(bytes));
}

// "Name <address>, …"
inline std::string shown(const std::vector<Contact>& people) {
  Strings each;
  for (const auto& person : people) each.push_back(cat(person.name, '<', person.address, '>'));
  return join(each, "|");
}

inline std::string read_all(std::FILE* stream) {
  std::string out;
  for (int c = 0; (c = std::fgetc(stream)) != EOF;) out += static_cast<char>(c);
  return out;
}

// What the command prints. It must succeed.
inline std::string run(const std::string& command) {
  auto* stream = popen(command.c_str(), "r");
  auto out = read_all(stream);
  EXPECT_EQ(pclose(stream), 0) << command << '\n' << out;
  return out;
}

inline std::string read_file(const std::string& path) {
  auto* stream = std::fopen(path.c_str(), "rb");
  if (stream == nullptr) throw std::runtime_error("cannot open " + path);
  auto out = read_all(stream);
  EXPECT_EQ(std::fclose(stream), 0);
  return out;
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::string& path() const { return path_; }
  // Gives the file's path.
  std::string write(std::string_view name, std::string_view bytes) const {
    auto file = cat(path_, '/', name);
    auto* stream = std::fopen(file.c_str(), "wb");
    EXPECT_EQ(std::fwrite(bytes.data(), 1, bytes.size(), stream), bytes.size());
    EXPECT_EQ(std::fclose(stream), 0);
    return file;
  }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "postern-mime-XXXXXX";
};

}  // namespace postern::mime

#include "gateway/frontends/cli/terminal.hpp"

#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "gateway/frontends/cli/command.hpp"
#include "policy/values/unicode.hpp"

namespace postern::cli {
namespace {

constexpr int kLongestSecret = 1023;

bool put(std::FILE* stream, std::string_view bytes) {
  return std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() &&
         std::fflush(stream) == 0;
}

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  for (; !text.empty(); ++width) take_character(text);
  return width;
}

std::string typed_secret(const std::string& prompt) {
  std::array<char, kLongestSecret + 1> typed{};
  if (EVP_read_pw_string(typed.data(), kLongestSecret, prompt.c_str(), 0) != 0) {
    throw invalid("No password was typed, so nothing was done.");
  }
  return typed.data();
}

std::string piped_secret() {
  std::string line;
  // Unbuffered, since what follows the line may be for another reader.
  for (char c = 0;
       ::read(STDIN_FILENO, &c, 1) == 1 && c != '\n' && line.size() <= kLongestSecret;) {
    line += c;
  }
  if (line.ends_with('\r')) line.pop_back();
  if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
  if (line.empty()) {
    throw invalid(
        "No password came. Give it on the first line of standard input, or run this on a "
        "terminal.");
  }
  return line;
}

}  // namespace

void print_raw(std::string_view bytes) {
  if (put(stdout, bytes)) return;
  if (errno == EPIPE) throw OutputClosed();
  throw file_error("write to", "standard output");
}

void print(std::string_view text) { print_raw(reveal_invisible(text) + '\n'); }
void print_json(const json::value& value) {
  print_raw(escape_invisible(pretty_text(value)) + '\n');
}
void tell(std::string_view text) { put(stderr, reveal_invisible(text) + '\n'); }
std::string one_line(std::string_view text) { return reveal_invisible(text, ""); }

std::string escape_invisible(std::string_view json_text) {
  std::string out;
  const auto escape = [&out](char32_t unit) {
    out += cat("\\u", hex(std::string{static_cast<char>(unit >> 8), static_cast<char>(unit)}));
  };
  while (!json_text.empty()) {
    const auto c = take_character(json_text);
    if (c == '\n' || !is_invisible(c)) {
      append_character(out, c);
    } else if (c <= 0xFFFF) {
      escape(c);
    } else {
      escape(0xD800 + ((c - 0x10000) >> 10));
      escape(0xDC00 + (c & 0x3FF));
    }
  }
  return out;
}

std::string cell(const json::object& row, std::string_view key, std::string_view separator) {
  const auto* value = row.if_contains(key);
  if (value == nullptr || value->is_null()) return "";
  if (value->is_bool()) return value->get_bool() ? "yes" : "no";
  if (value->is_array()) return one_line(join(strings_at(row, key), separator));
  return value->is_string() ? one_line(value->get_string()) : to_text(*value);
}

void print_list(const json::object& args, const json::object& result, const Strings& members,
                std::string_view none) {
  const auto& items = array_at(result, "items");
  if (flag_at(args, "json")) return print_json(items);
  if (items.empty()) return tell(none);
  std::vector<Strings> rows{members};
  for (auto& heading : rows.front()) {
    for (char& c : heading) c = c == '_' ? ' ' : static_cast<char>(c - 'a' + 'A');
  }
  for (const auto& item : items) {
    auto& row = rows.emplace_back();
    for (const auto& member : members) row.push_back(cell(item.as_object(), member));
  }
  std::vector<std::size_t> widths(members.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i] + std::string(widths[i] - width_of(row[i]) + 2, ' ');
    }
    print(trim(line));
  }
}

void show_progress(std::string_view text) {
  if (::isatty(STDERR_FILENO) == 1) put(stderr, cat("\r", one_line(text), "\x1b[K"));
}

bool is_typed() { return ::isatty(STDIN_FILENO) == 1; }

std::string read_secret(const std::string& prompt, Secret kind) {
  const bool typed = is_typed();
  auto secret = typed ? typed_secret(prompt + ": ") : piped_secret();
  if (typed && kind == Secret::fresh && secret != typed_secret("Once more: ")) {
    throw invalid("The two passwords differ, so nothing was done. Try again.");
  }
  if (secret.size() > kLongestSecret || !is_utf8(secret) || contains(secret, '\0')) {
    throw invalid(cat("A password must be UTF-8 text of at most ", kLongestSecret, " bytes."));
  }
  return secret;
}

std::string read_certificates(const std::string& path) {
  auto pem = repair_utf8(read_file(path));
  if (pem.find("-----BEGIN CERTIFICATE-----") == std::string::npos) {
    throw invalid(cat(path, " holds no certificate. --ca-file takes a file in PEM form."));
  }
  return pem;
}

Command listing(std::string_view name, std::string_view summary, std::string_view request,
                const Strings& members, std::string_view none) {
  return {name, summary, {kOnlyUser, kJson}, [=](Context& context) {
            print_list(context.args, context.call(request), members, none);
          }};
}

}  // namespace postern::cli

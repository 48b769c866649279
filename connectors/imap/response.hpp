// IMAP responses, from bytes. Nothing here touches the network.
#pragma once

#include "connectors/mailbox.hpp"

namespace postern::connectors::imap {

// The server broke the grammar or a bound.
class Malformed : public Error {
 public:
  explicit Malformed(std::string_view what);
};

struct Value {
  enum class Kind { nil, atom, string, list };
  Kind kind = Kind::nil;
  std::string text;
  std::vector<Value> items;

  // NIL beyond the end.
  const Value& at(std::size_t index) const;
  // In a list of names and values, the value of this name, or null. A name's <offset> is ignored.
  const Value* find(std::string_view name) const;
  Value* find(std::string_view name);
  // Empty unless the value is a number that is not negative.
  std::optional<std::int64_t> number() const;
  // Whether the list has this flag or attribute.
  bool has(std::string_view name) const;
};

struct Response {
  std::string tag;                     // "*", "+", or that of a command.
  std::optional<std::int64_t> number;  // Before the name, as in "* 3 EXISTS".
  std::string name;                    // In lower case: "ok", "fetch", "list".
  std::string rest;                    // Each literal is cut out after its {size}.
  Strings literals;

  bool ok() const { return name == "ok"; }
  // What follows `name` in a response code such as [UIDNEXT 4], if this is the code.
  std::optional<std::string_view> code(std::string_view wanted) const;
  // `rest` as a list. It takes the literals, so it works once. Throws Malformed.
  Value take_values();
};

// Cuts a stream into responses. After it has thrown, the stream is of no more use.
class ResponseReader {
 public:
  static constexpr std::size_t kMaxText = std::size_t{16} << 20;  // A SEARCH of 2 million UIDs.
  static constexpr std::size_t kUsualLiterals = std::size_t{1} << 20;

  // How many bytes the literals of one response may have together.
  void allow_literals(std::size_t bytes) { allowance_ = bytes; }
  // Takes from `input` until a response is whole, or else all of it. Throws Malformed.
  std::optional<Response> feed(std::string_view& input);

 private:
  void read_head();
  bool start_literal();

  std::size_t allowance_ = kUsualLiterals;
  Response response_;
  std::size_t line_start_ = 0;  // In response_.rest.
  std::size_t literal_left_ = 0;
  std::size_t literal_bytes_ = 0;
};

Flags read_flags(const Value& list);
// Whether it is a keyword that a person might choose, and not one that mail programs act on.
bool is_label(std::string_view keyword);
Labels read_labels(const Value& list);
// "(\Seen \Draft)"
std::string write_flags(Flags flags);
// From an INTERNALDATE, such as " 7-Mar-2026 09:23:00 +0100".
std::optional<Time> read_date_time(std::string_view text);
// "7-Mar-2026", for SEARCH.
std::string write_date(Time time);
// "1:3,7", of UIDs in rising order.
std::string write_uids(const std::vector<std::int64_t>& uids);

}  // namespace postern::connectors::imap

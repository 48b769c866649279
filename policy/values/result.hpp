// Refusals and failures, worded for whoever must act on them.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace postern {

// The error codes of the agent's API.
enum class Code {
  invalid,
  unauthorized,
  denied,
  not_found,
  conflict,
  too_large,
  limited,
  upstream
};

// The message names the cause and the remedy. It never holds a credential.
class Error : public std::runtime_error {
 public:
  Error(Code code, const std::string& message)
      : std::runtime_error(message), code_(code), plain_(message) {}
  Code code() const { return code_; }
  std::string message() const { return what(); }
  // The input at fault, as its operation names it. Empty if no single one is.
  const std::string& field() const { return field_; }
  // The message without the command line's options, as a form shows it beside that field.
  const std::string& plain() const { return plain_; }

  // This error with that field at fault, and with other plain words if they are given.
  Error at(std::string_view field, std::string_view plain = "") const {
    Error blamed = *this;
    blamed.field_ = field;
    if (!plain.empty()) blamed.plain_ = plain;
    return blamed;
  }
  // With more words that name an option of the command line. The plain message leaves them out.
  Error with_hint(std::string_view hint) const {
    return Error(code_, message().append(hint)).at(field_, plain_);
  }

 private:
  Code code_;
  std::string field_, plain_;
};

inline Error invalid(const std::string& message) { return {Code::invalid, message}; }

// A value, or the reason why there is none. A caller that cannot go on without the value takes
// `value()`, which throws the Error to the edge of the request.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  const Error& error() const { return std::get<1>(state_); }
  const T& value() const& {
    require();
    return std::get<0>(state_);
  }
  T value() && {
    require();
    return std::get<0>(std::move(state_));
  }
  // As value(), with that field at fault if there is none.
  T value_of(std::string_view field) && {
    if (!*this) throw error().at(field);
    return std::get<0>(std::move(state_));
  }
  const T& operator*() const& { return value(); }
  const T* operator->() const { return &value(); }

 private:
  void require() const {
    if (!*this) throw Error(error());
  }
  std::variant<T, Error> state_;
};

}  // namespace postern

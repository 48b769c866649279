// Refusals and failures, worded for whoever must act on them.
#pragma once

#include <stdexcept>
#include <string>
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
  Error(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  Code code() const { return code_; }
  std::string message() const { return what(); }

 private:
  Code code_;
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
  const T& operator*() const& { return value(); }
  const T* operator->() const { return &value(); }

 private:
  void require() const {
    if (!*this) throw Error(error());
  }
  std::variant<T, Error> state_;
};

}  // namespace postern

#include "gateway/core/identity/guesses.hpp"

#include "policy/values/result.hpp"

namespace postern {
namespace {

constexpr int kFreeAttempts = 5, kFreeSharedAttempts = 50;
constexpr Seconds kFirstWait{10};
constexpr Seconds kLongestLockout = std::chrono::minutes(15);

}  // namespace

void Guesses::count(const std::string& name, const Source& source, Time now) {
  const std::lock_guard lock(mutex_);
  std::erase_if(failures_,
                [&](const auto& entry) { return entry.second.last + std::chrono::hours(6) < now; });
  const auto waited = [&](const std::string& key, int free, std::string_view way_in) -> Failures& {
    auto& failures = failures_[{name, key}];
    failures.last = std::min(failures.last, now);  // The clock may have been set back.
    if (failures.count < free) return failures;
    const auto doublings = std::min(failures.count - free, 10);
    const auto next = failures.last + std::min(kFirstWait * (1 << doublings), kLongestLockout);
    if (now >= next) return failures;
    throw Error(Code::limited, cat("Too many wrong passwords. Try again in ",
                                   describe_duration(next - now), way_in));
  };
  auto& own = waited(source.key, kFreeAttempts, ".");
  if (!source.familiar && !proven_.contains({name, source.key})) {
    auto& shared = waited("", kFreeSharedAttempts,
                          ", or use a passkey, or a browser that has logged in before.");
    shared = {shared.count + 1, now};
  }
  own = {own.count + 1, now};
}

void Guesses::succeeded(const std::string& name, const Source& source) {
  const std::lock_guard lock(mutex_);
  failures_.erase({name, source.key});
  if (!source.familiar && proven_.insert({name, source.key}).second) {
    auto& shared = failures_[{name, ""}].count;
    shared = std::max(shared - 1, 0);
  }
}

void Guesses::forget(const std::string& name) {
  const std::lock_guard lock(mutex_);
  std::erase_if(failures_, [&](const auto& entry) { return entry.first.first == name; });
  std::erase_if(proven_, [&](const Key& key) { return key.first == name; });
}

}  // namespace postern

// Times one decision on 10 recipients against allowlists of 10 and of 1,000 entries.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <optional>

#include "policy/authority.hpp"

namespace {

using namespace postern;
using namespace postern::policy;

constexpr int kRecipients = 10;
constexpr int kRequests = 200;
constexpr int kSamples = 201;

// Every other entry is a whole domain, which takes a second look-up.
std::string domain(int entry) { return cat("mail.company-", entry, ".example"); }
std::string address(int entry) { return cat("person.", entry, '@', domain(entry)); }

Authority allowlist(int entries) {
  Strings patterns;
  for (int i = 0; i < entries; ++i) patterns.push_back(i % 2 == 0 ? address(i) : "*@" + domain(i));
  const SendGrant send{.mode = SendMode::approve,
                       .recipients = AddressSet::parse(patterns).value()};
  return {{Link{{std::make_shared<const Grant>(Grant{.send = send})}}}};
}

// Many different ones, so that the processor cannot learn the path through the list.
std::vector<SendRequest> requests(int entries) {
  std::vector<SendRequest> out(kRequests, SendRequest{.account = "work"});
  for (int i = 0; i < kRequests * kRecipients; ++i) {
    out[i / kRecipients].recipients.push_back({Address::parse(address(i * 617 % entries)).value()});
  }
  return out;
}

// The median, in microseconds. Nothing if a request was not held.
std::optional<double> time_of_decision(int entries) {
  const auto authority = allowlist(entries);
  const auto batch = requests(entries);
  std::vector<double> samples;
  for (int i = 0; i < kSamples; ++i) {
    const auto start = std::chrono::steady_clock::now();
    const bool held = std::all_of(batch.begin(), batch.end(), [&](const SendRequest& request) {
      return decide(authority, request).verdict == Verdict::hold;
    });
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    if (!held) return std::nullopt;
    samples.push_back(took.count() / kRequests);
  }
  std::sort(samples.begin(), samples.end());
  return samples[kSamples / 2];
}

}  // namespace

int main() {
  const auto few = time_of_decision(10);
  const auto many = time_of_decision(1000);
  if (!few || !many) {
    static_cast<void>(std::fputs("A request that the allowlist covers was not held.\n", stderr));
    return 1;
  }
  std::printf("{\"few\": %.3f, \"many\": %.3f}\n", *few, *many);
}

// Times one decision on 10 recipients against a 1,000-entry allowlist, and prints the median.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "policy/authority.hpp"

namespace {

using namespace postern;
using namespace postern::policy;

constexpr int kEntries = 1000;
constexpr int kRecipients = 10;
constexpr int kRequests = 200;
constexpr int kSamples = 201;

// Every other entry is a whole domain, which takes a second look-up.
std::string domain(int entry) { return cat("mail.company-", entry, ".example"); }
std::string address(int entry) { return cat("person.", entry, '@', domain(entry)); }

Authority allowlist() {
  Strings patterns;
  for (int i = 0; i < kEntries; ++i) patterns.push_back(i % 2 == 0 ? address(i) : "*@" + domain(i));
  const SendGrant send{.mode = SendMode::approve,
                       .recipients = AddressSet::parse(patterns).value()};
  return {{Link{{std::make_shared<const Grant>(Grant{.send = send})}}}};
}

// Many different ones, so that the processor cannot learn the path through the list.
std::vector<SendRequest> requests() {
  std::vector<SendRequest> out(kRequests, SendRequest{.account = "work"});
  for (int i = 0; i < kRequests * kRecipients; ++i) {
    out[i / kRecipients].recipients.push_back(
        {Address::parse(address(i * 617 % kEntries)).value()});
  }
  return out;
}

}  // namespace

int main() {
  const auto authority = allowlist();
  const auto batch = requests();
  std::vector<double> samples;
  for (int i = 0; i < kSamples; ++i) {
    const auto start = std::chrono::steady_clock::now();
    const bool held = std::all_of(batch.begin(), batch.end(), [&](const SendRequest& request) {
      return decide(authority, request).verdict == Verdict::hold;
    });
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    if (!held) {
      static_cast<void>(std::fputs("A request that the allowlist covers was not held.\n", stderr));
      return 1;
    }
    samples.push_back(took.count() / kRequests);
  }
  std::sort(samples.begin(), samples.end());
  std::printf("{\"decide_us\": %.3f}\n", samples[kSamples / 2]);
}

#include "gateway/features/mail/mirror/sync/meter.hpp"

namespace postern::mirror {
namespace {

// In percent of the limit, which the owner's other mail programs share.
constexpr std::int64_t kOlderShare = 60;
constexpr std::int64_t kWholeShare = 85;

}  // namespace

void Meter::count(const connectors::Traffic& traffic) {
  const auto bytes = traffic.received - last_.received;
  if (traffic.daily_limit > 0 && bytes > 0) {
    replica_.store.write([&](Writer& writer) { writer.add_download(bytes); });
  }
  throttled_ = throttled_ || traffic.throttled > last_.throttled;
  last_ = traffic;
}

std::int64_t Meter::room(bool can_wait) const {
  if (can_wait && throttled_) return 0;
  if (last_.daily_limit == 0) return kEndless;
  const auto now = replica_.options.clock();
  return last_.daily_limit / 100 * (can_wait ? kOlderShare : kWholeShare) -
         replica_.store.read([&](Reader& reader) { return reader.downloaded_in_day_to(now); });
}

std::string Meter::reason(bool can_wait) const {
  if (can_wait && throttled_) {
    return "The provider is throttling it. Until that ends, Postern looks only at the inbox and at "
           "Sent, and fetches "
           "no older mail. Other mail programs count towards the same limit.";
  }
  return cat(can_wait ? "The download of older mail" : "All work on the mailbox",
             " is paused, since the provider locks an account that downloads ",
             last_.daily_limit / 1'000'000, " MB in a day. It goes on by itself within a day",
             can_wait ? ", and new mail still arrives." : ".");
}

}  // namespace postern::mirror

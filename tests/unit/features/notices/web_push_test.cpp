#include "gateway/features/notices/web_push.hpp"

#include <gtest/gtest.h>

namespace postern::test {
namespace {

std::string decoded(std::string_view text) { return from_base64(text).value(); }

// The values are those of RFC 8291 section 5.
web_push::Receiver rfc_receiver() {
  return {decoded("BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkN"
                  "toIAiw4"),
          decoded("BTBZMqHH6r4Tts7J_aSIgg")};
}

TEST(WebPush, EncryptsAsTheRfcDoes) {
  const auto body = web_push::encrypt(rfc_receiver(), "When I grow up, I want to be a watermelon",
                                      decoded("yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw"),
                                      decoded("DGv6ra1nlYgDCS1FRnbzlw"));
  EXPECT_EQ(web_push::base64url(body),
            "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocIn"
            "mYWAmS6TlzAC8wEqKK6PBru3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNW"
            "QexSgSxsj_Qulcy4a-fN");
}

TEST(WebPush, UsesANewSaltAndKeyForEachMessage) {
  const auto one = web_push::encrypt(rfc_receiver(), "x");
  const auto other = web_push::encrypt(rfc_receiver(), "x");
  EXPECT_NE(one.substr(0, 16), other.substr(0, 16));
  EXPECT_NE(one.substr(21, 65), other.substr(21, 65));
}

TEST(WebPush, RefusesKeysThatAreNone) {
  const auto [point, auth] = rfc_receiver();
  auto off_the_curve = point;
  off_the_curve.back() ^= 1;
  const web_push::Receiver cases[] = {{},
                                      {point, auth + 'x'},
                                      {point.substr(1), auth},
                                      {'\2' + point.substr(1, 32), auth},
                                      {off_the_curve, auth}};
  for (const auto& receiver : cases) EXPECT_FALSE(receiver.is_valid()) << hex(receiver.public_key);
  EXPECT_TRUE(rfc_receiver().is_valid());
}

TEST(WebPush, KeepsATokenForHoursAndRenewsItInTime) {
  // These bytes are above the curve's order.
  web_push::Signer signer(std::string(32, '\xFF'));
  const auto after = [&](int count, const std::string& origin = "https://push.example") {
    return signer.authorization(origin, "mailto:a@example.org",
                                from_unix(1'000'000) + std::chrono::hours(count));
  };
  const auto first = after(0);
  EXPECT_NE(after(0, "https://other.example"), first);
  EXPECT_EQ(after(2), first);
  EXPECT_NE(after(11), first);
}

}  // namespace
}  // namespace postern::test

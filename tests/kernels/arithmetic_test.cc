#include "kernels/arithmetic.h"

#include <cmath>

#include "kernels/hls/exponential.h"
#include "tests/testing.h"

namespace yolo {
namespace {

constexpr Limits kInt8 = LimitsOf(Precision::kInt8);

// The worked examples of docs/arithmetic.md.
TEST(RequantizeTest, FollowsTheSpecificationsExamples) {
  const Requantizer leaky{
      .bias = -1000, .shift = 4, .multiplier = 20000, .negative_multiplier = 2000};
  EXPECT_EQ(Requantize(9000, leaky, {}, 30, kInt8), 106);
  EXPECT_EQ(Requantize(-9001, leaky, {}, 30, kInt8), 20);
  EXPECT_EQ(Requantize(900'000, leaky, {}, 30, kInt8), 255);
  EXPECT_EQ(Requantize(900'000, leaky, {}, 30, LimitsOf(Precision::kInt16)), 8603);
}

TEST(RequantizeTest, RoundsHalvesUpwardsOnBothSides) {
  const Requantizer eighth{.multiplier = 16384, .negative_multiplier = 16384};
  EXPECT_EQ(Requantize(3, eighth, {}, 100, kInt8), 100);
  EXPECT_EQ(Requantize(4, eighth, {}, 100, kInt8), 101);
  EXPECT_EQ(Requantize(-4, eighth, {}, 100, kInt8), 100);
  EXPECT_EQ(Requantize(-5, eighth, {}, 100, kInt8), 99);
}

TEST(CurveTest, OuterSegmentsRunOnAndSaturate) {
  const Curve curve{4, {{0, -7}, {16384, 0}, {8192, 0}, {32767, 100}}};
  EXPECT_EQ(Evaluate(curve, -30000), -7);
  EXPECT_EQ(Evaluate(curve, -16), -8);
  EXPECT_EQ(Evaluate(curve, 15), 4);
  EXPECT_EQ(Evaluate(curve, 16), 116);
  EXPECT_EQ(Evaluate(curve, 32767), 32767);
}

TEST(ExponentialTest, KeepsItsErrorBoundsAndNeverFallsOnAnyInput) {
  for (int32_t x = -hls::kMaxLogit; x <= hls::kMaxLogit; ++x) {
    const double exact = std::exp(x / 65536.0);
    ASSERT_NEAR(static_cast<double>(hls::Exp(x)), exact * 0x1p30, exact * 0x1p30 * 4.5e-6 + 1) << x;
    ASSERT_NEAR(hls::Sigmoid(x), 65536 * exact / (1 + exact), 0.6) << x;
    ASSERT_TRUE(x == -hls::kMaxLogit || hls::Sigmoid(x) >= hls::Sigmoid(x - 1)) << x;
  }
}

TEST(ExponentialTest, FindsTheLeastLogitOfEveryScore) {
  EXPECT_EQ(hls::LeastLogitReaching(0), -hls::kMaxLogit);
  for (int32_t score = 1; score <= hls::kOne; ++score) {
    const int32_t logit = hls::LeastLogitReaching(score);
    ASSERT_GE(hls::Sigmoid(logit), score);
    ASSERT_LT(hls::Sigmoid(logit - 1), score);
  }
}

}  // namespace
}  // namespace yolo

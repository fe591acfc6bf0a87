#include "kernels/attention.h"

#include <cmath>
#include <numeric>
#include <random>

#include "tests/testing.h"

namespace yolo::attention {
namespace {

TEST(AttentionTest, MassIsAPowerOfTwoThatNeverRises) {
  for (int32_t shortfall = 0; shortfall < 20 << kExponentBits; ++shortfall) {
    const double exact = std::exp2(15 - shortfall / 1024.0);
    ASSERT_NEAR(Mass(8 * shortfall + 7, 3), exact, 1 + exact * 2e-4);
    ASSERT_LE(Mass(shortfall + 1, 0), Mass(shortfall, 0));
  }
  EXPECT_EQ(Mass(2 * kMaxScore, 0), 0);
}

TEST(AttentionTest, WeightsAddUpExactlyAndFollowTheMasses) {
  std::mt19937 bits(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<int32_t> masses(round == 0 ? kMaxPositions : 1 + bits() % 3000, 32768);
    for (size_t i = 1; round > 0 && i < masses.size(); ++i)
      masses[i] = static_cast<int32_t>(bits() >> (17 + round % 15));
    const int32_t total = std::reduce(masses.begin(), masses.end());
    Weigher weigher(total);
    int32_t given = 0;
    for (const int32_t mass : masses) {
      const int32_t weight = weigher.Next(mass);
      ASSERT_GE(weight, 0);
      ASSERT_NEAR(weight, 16384.0 * mass / total, 2);
      given += weight;
    }
    EXPECT_EQ(given, 16384);
  }
}

}  // namespace
}  // namespace yolo::attention

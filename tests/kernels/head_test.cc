#include "kernels/hls/head.h"

#include <cmath>
#include <random>

#include "tests/testing.h"

namespace yolo::hls {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr int kClasses = 3;
constexpr int kCells = 16;

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

// A 128x128 frame with a 4x4 grid and one anchor of 40x20 pixels. A code is 1/256 of a logit.
class HeadTest : public ::testing::Test {
 protected:
  HeadTest() {
    for (int channel = kObjectness; channel < kFirstClass + kClasses; ++channel) {
      std::ranges::fill(logits_[channel], -16);
    }
  }

  void Place(int cell, int class_id, double class_logit, double size_logit = 0) {
    logits_[kObjectness][cell] = 16;
    logits_[kFirstClass + class_id][cell] = class_logit;
    logits_[kWidth][cell] = logits_[kHeight][cell] = size_logit;
  }

  std::vector<Detection> Detect() {
    const std::vector<ChannelScale> scales(kFirstClass + kClasses, {7, 1 << 16});
    const auto codes = [&](int channel, int cell) {
      return 7 + static_cast<int>(logits_[channel][cell] * 256);
    };
    std::vector<Candidate> candidates(spec_.top_k);
    std::vector<Detection> detections(spec_.top_k);
    const HeadResult result =
        Head(spec_, scales.data(), codes).Run(options_, candidates.data(), detections.data());
    top_k_reached_ = result.top_k_reached;
    detections.resize(result.detections);
    return detections;
  }

  HeadSpec spec_{128, 128, kClasses, 100, 1, {{4, 4, 0, kOne, 1, {40 * 256}, {20 * 256}}}};
  Options options_{kOne / 4, kOne / 2, 100, {128, 0, 128}, {128, 0, 128}};
  double logits_[kFirstClass + kClasses][kCells] = {};
  bool top_k_reached_ = false;
};

TEST_F(HeadTest, DecodesAsDarknetDoesAndMapsBackThroughALetterbox) {
  spec_.grid[0].xy_scale = kOne * 5 / 4;
  options_.x = {1280, 0, 128};
  options_.y = {960, 16, 96};
  Place(6, 2, 1.5);
  logits_[kObjectness][6] = 2;
  logits_[kCentreX][6] = 1;
  logits_[kCentreY][6] = -0.5;
  logits_[kWidth][6] = 0.25;
  logits_[kHeight][6] = -1;

  const std::vector<Detection> found = Detect();
  ASSERT_THAT(found, ElementsAre(Field(&Detection::class_id, 2)));
  const double x = (2 + Logistic(1) * 1.25 - 0.125) * 32;
  const double y = (1 + Logistic(-0.5) * 1.25 - 0.125) * 32 - 16;
  EXPECT_NEAR(found[0].score / 65536.0, Logistic(2) * Logistic(1.5), 1e-4);
  EXPECT_NEAR(found[0].box.left / 256.0, 10 * (x - 20 * std::exp(0.25)), 0.1);
  EXPECT_NEAR(found[0].box.right / 256.0, 10 * (x + 20 * std::exp(0.25)), 0.1);
  EXPECT_NEAR(found[0].box.top / 256.0, 10 * (y - 10 * std::exp(-1)), 0.1);
  EXPECT_NEAR(found[0].box.bottom / 256.0, 10 * (y + 10 * std::exp(-1)), 0.1);
}

TEST_F(HeadTest, SuppressesOnlyWithinAClassAndAboveTheOverlap) {
  // Neighbours share 8 of their 40 pixels of width: an IoU of 1/9.
  Place(5, 0, 3);
  Place(6, 0, 2);
  Place(6, 1, 1);
  options_.max_overlap = kOne / 9 + 1;
  EXPECT_THAT(Detect(), SizeIs(3));
  options_.max_overlap = kOne / 9;
  EXPECT_THAT(Detect(),
              ElementsAre(Field(&Detection::class_id, 0), Field(&Detection::class_id, 1)));
}

TEST_F(HeadTest, AScoreEqualToTheThresholdPasses) {
  Place(5, 0, 0);
  options_.min_score = kOne / 2;
  EXPECT_THAT(Detect(), SizeIs(1));
  ++options_.min_score;
  EXPECT_THAT(Detect(), IsEmpty());
  options_ = {0, kOne, 100, options_.x, options_.y};
  EXPECT_THAT(Detect(), SizeIs(kCells * kClasses));
}

TEST_F(HeadTest, ClipsToTheImageAndDropsWhatLiesInThePadding) {
  options_.y = {64, 32, 64};
  options_.max_detections = 1;
  Place(0, 0, 3);
  Place(5, 1, 2, 16);
  EXPECT_THAT(Detect(), ElementsAre(Field(&Detection::box, Box{0, 0, 128 * 256, 64 * 256})));
}

TEST_F(HeadTest, FiltersClassesBeforeTopK) {
  spec_.top_k = 1;
  Place(0, 0, 3);
  Place(10, 1, 2);
  EXPECT_THAT(Detect(), ElementsAre(Field(&Detection::class_id, 0)));
  EXPECT_TRUE(top_k_reached_);
  options_.excluded[0] = 1;
  EXPECT_THAT(Detect(), ElementsAre(Field(&Detection::class_id, 1)));
  EXPECT_FALSE(top_k_reached_);
}

TEST_F(HeadTest, BreaksTiesByCellAndThenClass) {
  Place(15, 0, 1);
  Place(0, 2, 1);
  Place(0, 1, 1);
  EXPECT_THAT(Detect(), ElementsAre(Field(&Detection::class_id, 1), Field(&Detection::class_id, 2),
                                    Field(&Detection::class_id, 0)));
}

TEST(TopKTest, KeepsWhatAStableSortPutsFirst) {
  std::mt19937 bits(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<Candidate> all(bits() % 60);
    for (int i = 0; i < std::ssize(all); ++i) all[i] = {static_cast<int32_t>(bits() % 8), i};
    std::vector<Candidate> slots(1 + bits() % 30);
    TopK best(slots.data(), static_cast<int>(slots.size()));
    for (const Candidate& candidate : all) best.Offer(candidate);
    best.Finish();

    EXPECT_EQ(best.overflowed(), all.size() > slots.size());
    std::ranges::stable_sort(all, std::greater{}, &Candidate::score);
    for (size_t i = 0; i < std::min(all.size(), slots.size()); ++i)
      ASSERT_EQ(best.TakeBest().cell, all[i].cell);
    EXPECT_TRUE(best.empty());
  }
}

}  // namespace
}  // namespace yolo::hls

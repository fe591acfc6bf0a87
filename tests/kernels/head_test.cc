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
constexpr int kMostChannels = 4 * kDistanceBins + kClasses;
enum AnchorChannel { kCentreX, kCentreY, kWidth, kHeight, kObjectness, kFirstClass };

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
    const std::vector<ChannelScale> scales(kMostChannels, {7, 1 << 16});
    const auto codes = CodesFrom(
        [&](int channel, int cell) { return 7 + static_cast<int>(logits_[channel][cell] * 256); });
    std::vector<Candidate> candidates(spec_.top_k);
    std::vector<Detection> detections(spec_.top_k);
    const HeadResult result =
        Head(spec_, scales.data(), codes).Run(options_, candidates.data(), detections.data());
    top_k_reached_ = result.top_k_reached;
    detections.resize(result.detections);
    return detections;
  }

  HeadSpec spec_{
      HeadKind::kYolo, 128, 128, kClasses, 100, 1, {{4, 4, 0, kOne, 1, {40 * 256}, {20 * 256}}}};
  Options options_{kOne / 4, kOne / 2, 100, {128, 0, 128}, {128, 0, 128}};
  double logits_[kMostChannels][kCells] = {};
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
  for (const int32_t score : {kUnreachable, kOne * 96 / 100}) {
    options_.class_score[0] = score;
    EXPECT_THAT(Detect(), ElementsAre(Field(&Detection::class_id, 1)));
    EXPECT_FALSE(top_k_reached_);
  }
  options_.class_score[0] = kOne * 95 / 100;  // Its score is 0.9526.
  EXPECT_THAT(Detect(), ElementsAre(Field(&Detection::class_id, 0)));
}

TEST_F(HeadTest, FiltersByTheCentreInTheOriginalImageBeforeTopK) {
  spec_.top_k = 1;
  options_.x = {1280, 0, 128};
  Place(0, 0, 3);
  Place(10, 1, 2);  // Its centre is at (800, 80).
  options_.regions = 2;
  options_.region[1] = {800 * 256, 80 * 256, 801 * 256, 81 * 256};
  EXPECT_THAT(Detect(), ElementsAre(Field(&Detection::class_id, 1)));
  EXPECT_FALSE(top_k_reached_);
  options_.region[1] = {700 * 256, 0, 800 * 256, 128 * 256};
  EXPECT_THAT(Detect(), IsEmpty());
}

TEST_F(HeadTest, BreaksTiesByCellAndThenClass) {
  Place(15, 0, 1);
  Place(0, 2, 1);
  Place(0, 1, 1);
  EXPECT_THAT(Detect(), ElementsAre(Field(&Detection::class_id, 1), Field(&Detection::class_id, 2),
                                    Field(&Detection::class_id, 0)));
}

void ExpectBox(const Box& box, double left, double top, double right, double bottom) {
  EXPECT_NEAR(box.left / 256.0, left, 0.02);
  EXPECT_NEAR(box.top / 256.0, top, 0.02);
  EXPECT_NEAR(box.right / 256.0, right, 0.02);
  EXPECT_NEAR(box.bottom / 256.0, bottom, 0.02);
}

TEST_F(HeadTest, DecodesAsYolov5AndYoloxDo) {
  Place(6, 1, 2, 0.5);
  logits_[kCentreX][6] = -0.25;
  logits_[kCentreY][6] = 0.75;

  spec_.kind = HeadKind::kYolov5;
  double x = (2 + 2 * Logistic(-0.25) - 0.5) * 32;
  double y = (1 + 2 * Logistic(0.75) - 0.5) * 32;
  double ratio = std::pow(2 * Logistic(0.5), 2);
  ExpectBox(Detect().at(0).box, x - 20 * ratio, y - 10 * ratio, x + 20 * ratio, y + 10 * ratio);

  spec_.kind = HeadKind::kYolox;
  x = y = 1.75 * 32;
  ratio = std::exp(0.5);
  ExpectBox(Detect().at(0).box, x - 20 * ratio, y - 10 * ratio, x + 20 * ratio, y + 10 * ratio);
}

TEST_F(HeadTest, TakesTheMeanOfEachSidesDistribution) {
  spec_.kind = HeadKind::kYolov8;
  for (auto& channel : logits_) std::ranges::fill(channel, -30);
  logits_[4 * kDistanceBins + 2][6] = 1;
  // Far beyond what a sigmoid is given, and still only their differences count.
  logits_[1][6] = 41;
  logits_[2][6] = 40;
  logits_[kDistanceBins][6] = 0;
  logits_[2 * kDistanceBins + 1][6] = 0;
  logits_[3 * kDistanceBins + 1][6] = logits_[3 * kDistanceBins + 2][6] = 5;

  const std::vector<Detection> found = Detect();
  ASSERT_THAT(found, ElementsAre(Field(&Detection::class_id, 2)));
  EXPECT_NEAR(found[0].score / 65536.0, Logistic(1), 1e-4);
  ExpectBox(found[0].box, (2.5 - 1 - Logistic(-1)) * 32, 1.5 * 32, 3.5 * 32, 3 * 32);
}

TEST_F(HeadTest, ARegionsClassesShareOneProbability) {
  spec_.kind = HeadKind::kRegion;
  Place(6, 0, -5);
  Place(6, 2, -4.5);
  const std::vector<Detection> found = Detect();
  ASSERT_THAT(found, ElementsAre(Field(&Detection::class_id, 2), Field(&Detection::class_id, 0)));
  EXPECT_NEAR(found[0].score / 65536.0, Logistic(0.5), 1e-4);
}

TEST_F(HeadTest, AClassifierRanksEvenClassesThatScoreZero) {
  spec_ = {HeadKind::kClassifier, 128, 128, 4, 100, 1, {{1, 1, 0, kOne, 1}}};
  options_ = {0, kOne / 2, 100, {300, -32, 192}, {200, 0, 128}};
  logits_[0][0] = -70;
  logits_[1][0] = 50;
  logits_[2][0] = -60;
  logits_[3][0] = 52;
  const std::vector<Detection> found = Detect();
  ASSERT_THAT(found, ElementsAre(Field(&Detection::class_id, 3), Field(&Detection::class_id, 1),
                                 Field(&Detection::class_id, 2), Field(&Detection::class_id, 0)));
  EXPECT_NEAR(found[0].score / 65536.0, Logistic(2), 1e-4);
  EXPECT_EQ(found[3].score, 0);
  ExpectBox(found[0].box, 0, 0, 300, 200);
}

TEST(LogitsTest, TheLeastCodeIsTheFirstThatReachesALogit) {
  std::mt19937 bits(1);
  const auto codes = CodesFrom([](int, int cell) { return cell; });
  for (int round = 0; round < 10'000; ++round) {
    const ChannelScale scale{static_cast<int32_t>(bits() % 256),
                             static_cast<int32_t>(1 + (bits() >> (8 + round % 24)))};
    const Logits logits(&scale, codes);
    const int32_t logit = static_cast<int32_t>(bits() % (2 * kMaxLogit)) - kMaxLogit + 1;
    const int32_t least = logits.LeastCode(0, logit);
    ASSERT_GE(logits.At(0, least), logit);
    ASSERT_LT(logits.At(0, least - 1), logit);
  }
}

TEST_F(HeadTest, ASmallTopKGivesTheStartOfWhatALargeOneGives) {
  std::mt19937 bits(1);
  options_ = {kOne / 100, kOne, 100, options_.x, options_.y};
  for (int round = 0; round < 200; ++round) {
    spec_.kind = round % 2 == 0 ? HeadKind::kYolo : HeadKind::kRegion;
    for (int channel = kObjectness; channel < kFirstClass + kClasses; ++channel) {
      for (double& logit : logits_[channel]) logit = 6 * (static_cast<int>(bits() % 7) - 3);
    }
    spec_.top_k = 100;
    std::vector<Detection> expected = Detect();
    spec_.top_k = 1 + round % 9;
    expected.resize(std::min<size_t>(expected.size(), spec_.top_k));
    ASSERT_EQ(Detect(), expected);
  }
}

TEST(KeptBoxesTest, SuppressesWhatAComparisonWithEveryBoxDoes) {
  constexpr int kBoxes = 1500;
  std::mt19937 bits(1);
  const auto below = [&](int bound) { return static_cast<int32_t>(bits() % bound); };
  for (const int32_t max_overlap : {0, 1, kOne / 20, kOne * 45 / 100, kOne * 8 / 10, kOne}) {
    std::vector<Detection> detections(kBoxes);
    std::vector<Candidate> slots(kBoxes);
    KeptBoxes kept(detections.data(), slots.data(), kBoxes, max_overlap);
    for (int i = 0; i < kBoxes; ++i) {
      const int32_t left = below(200 * kSubpixels) - 50 * kSubpixels;
      const int32_t top = below(200 * kSubpixels) - 50 * kSubpixels;
      const int longest = kSubpixels << below(9);
      const Detection next{
          {left, top, left + 1 + below(longest), top + 1 + below(longest)}, 0, i % 2};
      const bool expected =
          std::any_of(detections.begin(), detections.begin() + kept.size(), [&](const auto& it) {
            return it.class_id == next.class_id && Overlap(it.box, next.box, max_overlap);
          });
      ASSERT_EQ(kept.Suppress(next.box, next.class_id), expected) << max_overlap << " " << i;
      if (!expected) kept.Add(next);
    }
  }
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

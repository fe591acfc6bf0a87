#include <algorithm>
#include <cmath>
#include <random>
#include <tuple>

#include "image/geometry.h"
#include "tests/image/samples.h"
#include "tests/testing.h"

namespace yolo::image {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FieldsAre;

// docs/images.md's arithmetic, one pixel at a time.
std::vector<Rgb> DocumentedResize(const Samples& image, int width, int height) {
  const auto tap = [](int i, int original, int resized) {
    const int centre = std::lrint((2 * i + 1) * 128.0 * original / resized);
    const int at = std::clamp(centre - 128, 0, 256 * (original - 1));
    return std::tuple(at / 256, std::min(at / 256 + 1, original - 1), at % 256);
  };
  const std::vector<Rgb> source = Colors(image);
  std::vector<Rgb> result(width * height);
  for (int i = 0; i < width * height; ++i) {
    const auto [x0, x1, u] = tap(i % width, image.width, width);
    const auto [y0, y1, v] = tap(i / width, image.height, height);
    const Rgb* top = &source[y0 * image.width];
    const Rgb* bottom = &source[y1 * image.width];
    for (int c = 0; c < 3; ++c) {
      result[i][c] = ((256 - v) * ((256 - u) * top[x0][c] + u * top[x1][c]) +
                      v * ((256 - u) * bottom[x0][c] + u * bottom[x1][c]) + 32768) >>
                     16;
    }
  }
  return result;
}

TEST(Resize, FollowsTheDocumentedArithmeticAtAnySize) {
  std::mt19937 random(1);
  const auto side = [&] { return static_cast<int>(1 + random() % (random() % 2 ? 5 : 150)); };
  for (int round = 0; round < 300; ++round) {
    const Samples image = Noise(side(), side());
    const FrameFormat format{.width = side(), .height = side()};
    ASSERT_EQ(Colors(Prepare(image.AsRaw(), format).value()),
              DocumentedResize(image, format.width, format.height))
        << "round " << round;
  }
}

TEST(Resize, PutsPixelCentresAtHalves) {
  const Samples ramp = Paint(2, 1, [](int x, int) { return std::vector(3, 200 * x); });
  EXPECT_THAT(Colors(Prepare(ramp.AsRaw(), {.width = 4, .height = 1}).value()),
              ElementsAre(Each(0), Each(50), Each(150), Each(200)));
}

TEST(Resize, PadsAroundALetterboxAndAfterATopLeftImage) {
  const Samples white = Paint(4, 4, [](int, int) { return std::vector(3, 255); });
  FrameFormat format{.width = 4, .height = 1, .fit = Fit::kLetterbox, .pad_value = 114};
  EXPECT_THAT(Colors(Prepare(white.AsRaw(), format).value()),
              ElementsAre(Each(114), Each(255), Each(114), Each(114)));
  format = {.width = 1, .height = 3, .fit = Fit::kTopLeft, .pad_value = 7};
  EXPECT_THAT(Colors(Prepare(white.AsRaw(), format).value()),
              ElementsAre(Each(255), Each(7), Each(7)));
}

TEST(Resize, GivesLumaToANetworkWithOneChannel) {
  const Samples primaries = Paint(4, 1, [](int x, int) {
    return std::vector{x % 3 == 0 ? 255 : 0, x % 2 == 1 ? 255 : 0, x >= 2 ? 255 : 0};
  });
  const auto luma = Colors(Prepare(primaries.AsRaw(), {4, 1, /*channels=*/1}).value());
  EXPECT_THAT((std::vector{luma[0][0], luma[1][0], luma[2][0], luma[3][0]}),
              ElementsAre(76, 150, 29, 255));
}

TEST(Resize, TheOrderOfColoursLeavesLumaAlone) {
  const Samples red = Paint(1, 1, [](int, int) { return std::vector{255, 0, 0}; });
  const FrameFormat format{.width = 1, .height = 1, .channels = 1, .bgr = true};
  EXPECT_EQ(Prepare(red.AsRaw(), format).value().pixels[0], 76);
}

TEST(Resize, ACropOfASliverShowsItsMiddle) {
  for (const int length : {5000, 65535}) {
    const auto shade = [&](int at) {
      return std::vector(3, std::abs(at - length / 2) < 5 ? 200 : 0);
    };
    const Samples tall = Paint(1, length, [&](int, int y) { return shade(y); });
    const Samples wide = Paint(length, 1, [&](int x, int) { return shade(x); });
    for (const Fit fit : {Fit::kCrop, Fit::kInnerCrop}) {
      const FrameFormat format{.width = 224, .height = 224, .fit = fit};
      EXPECT_THAT(Colors(Prepare(tall.AsRaw(), format).value()), Each(Each(200)));
      EXPECT_THAT(Colors(Prepare(wide.AsRaw(), format).value()), Each(Each(200)));
    }
  }
}

TEST(Place, AnInnerCropTakes224From256) {
  const auto [x, y] = Place({640, 480}, {.width = 224, .height = 224, .fit = Fit::kInnerCrop});
  EXPECT_THAT(x, FieldsAre(640, -58, 341));
  EXPECT_THAT(y, FieldsAre(480, -16, 256));
}

TEST(Place, BoundsTheLengthOfACroppedSliver) {
  const auto [x, y] = Place({1, 65535}, {.width = 224, .height = 224, .fit = Fit::kCrop});
  EXPECT_THAT(x, FieldsAre(1, 0, 224));
  EXPECT_THAT(y, FieldsAre(65535, -2'097'040, 4'194'304));
}

TEST(Place, ReportsThePaddingThatWasApplied) {
  const auto [x, y] = Place({3775, 1571}, {.width = 1280, .height = 1280, .fit = Fit::kLetterbox});
  EXPECT_THAT(x, FieldsAre(3775, 0, 1280));
  EXPECT_THAT(y, FieldsAre(1571, 373, 533));
}

TEST(Place, KeepsOnePixelOfASliver) {
  const auto [x, y] = Place({1, 65535}, {.width = 416, .height = 416, .fit = Fit::kLetterbox});
  EXPECT_THAT(x, FieldsAre(1, 207, 1));
  EXPECT_THAT(y, FieldsAre(65535, 0, 416));
}

TEST(LargestReduction, NeverGoesBelowThePlaceInTheFrame) {
  FrameFormat format{.width = 416, .height = 416};
  EXPECT_EQ(LargestReduction({100, 100}, format), 1);
  EXPECT_EQ(LargestReduction({831, 5000}, format), 1);
  EXPECT_EQ(LargestReduction({832, 5000}, format), 2);
  EXPECT_EQ(LargestReduction({1920, 1080}, format), 2);
  EXPECT_EQ(LargestReduction({9000, 9000}, format), 8);
  format.fit = Fit::kLetterbox;
  EXPECT_EQ(LargestReduction({1920, 1080}, format), 4);
  format.fit = Fit::kCrop;
  EXPECT_EQ(LargestReduction({1920, 832}, format), 2);
  format.fit = Fit::kInnerCrop;
  EXPECT_EQ(LargestReduction({1920, 832}, format), 1);
}

}  // namespace
}  // namespace yolo::image

#include <spng.h>

#include "tests/image/samples.h"
#include "tests/testing.h"

namespace yolo::image {
namespace {

using ::testing::ElementsAre;
using testing::FailsWith;

constexpr FrameFormat kFormat{.width = 8, .height = 8};

TEST(Decode, LosslessFormatsGiveBackTheirPixels) {
  for (const Samples& image : {Noise(1, 1), Noise(1, 9), Noise(37, 21)}) {
    for (const std::string& file :
         {Png(image), Png(image, 0, /*interlaced=*/true), LosslessWebp(image), Bmp(image)}) {
      EXPECT_EQ(Colors(Prepare(file, image.SameSize()).value()), Colors(image));
    }
  }
}

TEST(Decode, UndoesEveryPngFilter) {
  for (const int channels : {1, 3, 4}) {
    const Samples image = Noise(67, 40, channels);
    // An interlaced file takes the other way, through libspng.
    const auto expected = Colors(Prepare(Png(image, 0, true), image.SameSize()).value());
    for (const int filter : {SPNG_FILTER_CHOICE_NONE, SPNG_FILTER_CHOICE_SUB, SPNG_FILTER_CHOICE_UP,
                             SPNG_FILTER_CHOICE_AVG, SPNG_FILTER_CHOICE_PAETH}) {
      EXPECT_EQ(Colors(Prepare(Png(image, filter), image.SameSize()).value()), expected) << filter;
    }
  }
}

TEST(Decode, LaysTransparentPixelsOverWhite) {
  const Samples image = Paint(3, 1, [](int x, int) {
    return std::vector{0, 105, 255, std::array{0, 51, 255}[x]};
  });
  for (const std::string& file : {Png(image), LosslessWebp(image), Bmp(image)}) {
    EXPECT_THAT(Colors(Prepare(file, image.SameSize()).value()),
                ElementsAre(Rgb{255, 255, 255}, Rgb{204, 225, 255}, Rgb{0, 105, 255}));
  }
}

TEST(Decode, AppliesAllEightOrientationsInEveryFormatThatHasThem) {
  // Stored as abc over def.
  const Samples stored = Paint(3, 2, [](int x, int y) { return std::vector(3, 40 * (3 * y + x)); });
  const char* upright[] = {"abcdef", "cbafed", "fedcba", "defabc",
                           "adbecf", "daebfc", "fcebda", "cfbead"};
  for (int tag = 1; tag <= 8; ++tag) {
    const FrameFormat format = tag <= 4 ? FrameFormat{3, 2} : FrameFormat{2, 3};
    for (const std::string& file : {Jpeg(stored), Png(stored), LosslessWebp(stored)}) {
      const Frame frame = Prepare(WithExif(file, Exif(tag, tag % 2 == 0)), format).value();
      std::string letters;
      for (const Rgb& color : Colors(frame)) {
        letters += static_cast<char>('a' + (color[0] + 20) / 40);
      }
      EXPECT_EQ(letters, upright[tag - 1]) << tag;
      EXPECT_EQ(frame.x.original, format.width);
    }
  }
}

TEST(Decode, IgnoresAnOrientationThatMakesNoSense) {
  const Samples image = Noise(5, 3);
  for (const std::string& exif : {Exif(0), Exif(9), Exif(6).substr(0, 15), std::string("junk")}) {
    EXPECT_EQ(Colors(Prepare(WithExif(Png(image), exif), image.SameSize()).value()), Colors(image));
  }
}

TEST(Decode, AllowsExactlyThePixelLimit) {
  const Samples image = Noise(20, 10);
  for (const std::string& file : {Jpeg(image), Png(image), LossyWebp(image), Bmp(image)}) {
    EXPECT_OK(Prepare(file, kFormat, 200));
    const absl::Status refusal = Prepare(file, kFormat, 199).status();
    EXPECT_TRUE(absl::IsOutOfRange(refusal));
    EXPECT_THAT(refusal, FailsWith("20x10, over the limit of 199 pixels"));
  }
}

TEST(Decode, NamesWhatItCannotRead) {
  using std::string_view_literals::operator""sv;
  EXPECT_THAT(Prepare("GIF89a", kFormat), FailsWith("GIF is not a supported"));
  EXPECT_THAT(Prepare("II*\0\x08"sv, kFormat), FailsWith("TIFF"));
  EXPECT_THAT(Prepare("\0\0\0 ftypheic"sv, kFormat), FailsWith("HEIC"));
  EXPECT_THAT(Prepare("\0\0\0 ftypavif"sv, kFormat), FailsWith("AVIF"));
  EXPECT_THAT(Prepare("/9j/4AAQSkZJRg", kFormat), FailsWith("Base64"));
  EXPECT_THAT(Prepare("BMW is a word, and not a bitmap", kFormat), FailsWith("not an image"));
  EXPECT_THAT(Prepare("", kFormat), FailsWith("empty"));
}

}  // namespace
}  // namespace yolo::image

#include "image/draw/boxes.h"
#include "image/draw/encode.h"
#include "image/draw/font.h"
#include "tests/image/samples.h"
#include "tests/testing.h"

namespace yolo::image {
namespace {

Picture White(int width, int height) {
  return {width, height, Pixels(width * height * Picture::kBytesPerPixel, 255)};
}

bool IsWhite(const Picture& picture, int x, int y) {
  return std::count(picture.At(x, y), picture.At(x, y) + 3, 255) == 3;
}

int RowsWithText(const Picture& picture) {
  int rows = 0;
  for (int y = 0; y < picture.height; ++y) {
    bool dark = false;
    for (int x = 0; x < picture.width; ++x) {
      dark |= *std::max_element(picture.At(x, y), picture.At(x, y) + 3) < 100;
    }
    rows += dark;
  }
  return rows;
}

TEST(Picture, IsUprightAndOfFullSize) {
  const Picture picture = DecodePicture(WithExif(Jpeg(Noise(90, 40)), Exif(6)), 3600).value();
  EXPECT_EQ(picture.width, 40);
  EXPECT_EQ(picture.height, 90);
}

TEST(Picture, SurvivesEncoding) {
  const Samples image = Paint(300, 200, [](int x, int y) {
    return std::vector{x / 2, y, 255 - x / 2};
  });
  const Picture picture = DecodePicture(Bmp(image), kDefaultMaxPixels).value();
  const auto reread = [&](const std::string& file) {
    return Colors(Prepare(file, image.SameSize()).value());
  };
  EXPECT_EQ(reread(EncodePng(picture).value()), Colors(image));
  EXPECT_LE(LargestDifference(reread(EncodeJpeg(picture).value()), Colors(image)), 5);
}

TEST(Picture, TooWideForJpegIsAnError) {
  EXPECT_THAT(EncodeJpeg(White(65535, 1)), testing::FailsWith("cannot encode"));
}

TEST(DrawBoxes, OutlinesTheAreaAndLeavesItsInsideAlone) {
  Picture picture = White(200, 200);
  ASSERT_OK(DrawBoxes({{{{50, 60, 150, 160}, "dog"}}}, picture));
  for (const auto& [x, y] : {std::pair{50, 100}, {149, 100}, {140, 60}, {100, 159}}) {
    EXPECT_FALSE(IsWhite(picture, x, y)) << x << "," << y;
  }
  for (const auto& [x, y] : {std::pair{49, 100}, {150, 100}, {140, 59}, {100, 160}, {100, 100}}) {
    EXPECT_TRUE(IsWhite(picture, x, y)) << x << "," << y;
  }
}

TEST(DrawBoxes, CaptionsStayInsideAndGrowWithThePicture) {
  for (const int side : {100, 2000}) {
    Picture picture = White(side, side);
    ASSERT_OK(DrawBoxes({{{{side - 1, 0, side, 5}, "Hund"}}}, picture));
    EXPECT_GE(RowsWithText(picture), std::max(side / 80, 8));
  }
}

TEST(DrawBoxes, TakesAnyCaptionOnASinglePixel) {
  Picture picture = White(1, 1);
  EXPECT_OK(DrawBoxes({{{{-5, -5, 9, 9}, "\xff\xc3 犬\n", -1}, {{0, 0, 0, 0}, ""}}}, picture));
}

TEST(Font, ReadsUtf8) {
  Font font = Font::Load(20).value();
  EXPECT_EQ(font.Width("é"), font.Width("e"));
}

}  // namespace
}  // namespace yolo::image

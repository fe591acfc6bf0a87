#include "tests/image/samples.h"
#include "tests/testing.h"

namespace yolo::image {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

std::vector<Rgb> ColorsOf(const std::string& file, int width, int height) {
  return Colors(Prepare(file, {width, height}).value());
}

TEST(Bmp, ANegativeHeightPutsTheTopRowFirst) {
  const std::vector<uint8_t> rows = {1, 2, 3, 0, 4, 5, 6, 0};
  EXPECT_THAT(ColorsOf(AssembleBmp(1, 2, 24, 0, {}, rows), 1, 2),
              ElementsAre(Rgb{6, 5, 4}, Rgb{3, 2, 1}));
  EXPECT_THAT(ColorsOf(AssembleBmp(1, -2, 24, 0, {}, rows), 1, 2),
              ElementsAre(Rgb{3, 2, 1}, Rgb{6, 5, 4}));
}

TEST(Bmp, ScalesBitFieldsToBytes) {
  const std::vector<uint8_t> row = {0xe0, 0x03, 0x10, 0x7c};
  EXPECT_THAT(ColorsOf(AssembleBmp(2, 1, 16, 0, {}, row), 2, 1),
              ElementsAre(Rgb{0, 255, 0}, Rgb{255, 0, 131}));
  EXPECT_THAT(ColorsOf(AssembleBmp(2, 1, 16, 3, {0xf800, 0x07e0, 0x001f}, row), 2, 1),
              ElementsAre(Rgb{0, 125, 0}, Rgb{123, 129, 131}));
}

TEST(Bmp, AFourthByteIsAlphaOnlyIfDeclaredAndUsed) {
  EXPECT_THAT(ColorsOf(AssembleBmp(1, 1, 32, 0, {}, {1, 2, 3, 4}), 1, 1),
              ElementsAre(Rgb{3, 2, 1}));
  const Samples unused = Paint(1, 1, [](int, int) { return std::vector{1, 2, 3, 0}; });
  EXPECT_THAT(ColorsOf(Bmp(unused), 1, 1), ElementsAre(Rgb{1, 2, 3}));
}

TEST(Bmp, AnIndexPastThePaletteIsBlack) {
  EXPECT_THAT(ColorsOf(AssembleBmp(2, 1, 8, 0, {0x010203}, {0, 200, 0, 0}), 2, 1),
              ElementsAre(Rgb{1, 2, 3}, Each(0)));
}

TEST(Bmp, ReadsOs2Headers) {
  const std::vector<char> file = {'B', 'M', 0, 0, 0, 0, 0, 0, 0, 0, 32, 0, 0, 0, 12, 0, 0, 0,
                                  2,   0,   1, 0, 1, 0, 1, 0, 1, 2, 3,  4, 5, 6, 64, 0, 0, 0};
  EXPECT_THAT(ColorsOf({file.begin(), file.end()}, 2, 1), ElementsAre(Rgb{3, 2, 1}, Rgb{6, 5, 4}));
}

TEST(Bmp, FollowsRunLengthInstructions) {
  const auto indices = [](int bits) {
    std::string digits;
    for (const Rgb& grey : ColorsOf(RunLengthBmp(bits), 5, 3)) {
      digits += std::to_string(grey[0] / 10);
    }
    return digits;
  };
  EXPECT_EQ(indices(8), "001110000033123");
  EXPECT_EQ(indices(4), "001210000033123");
}

}  // namespace
}  // namespace yolo::image

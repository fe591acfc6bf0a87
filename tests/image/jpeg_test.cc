#include "system/sha256.h"
#include "tests/image/samples.h"
#include "tests/testing.h"

namespace yolo::image {
namespace {

using testing::FailsWith;

constexpr FrameFormat kFormat{.width = 32, .height = 32};

std::vector<Rgb> ColorsOf(const std::string& file, const FrameFormat& format = kFormat) {
  return Colors(Prepare(file, format).value());
}

TEST(Jpeg, ConvertsEveryColorSpaceToRgb) {
  const auto expect = [](const std::vector<int>& stored, J_COLOR_SPACE space, Rgb color) {
    const std::string file =
        Jpeg(Paint(8, 8, [&](int, int) { return stored; }),
             [&](jpeg_compress_struct& jpeg) { jpeg_set_colorspace(&jpeg, space); });
    EXPECT_LE(LargestDifference(ColorsOf(file, {1, 1}), {color}), 1) << space;
  };
  expect({90}, JCS_GRAYSCALE, {90, 90, 90});
  expect({200, 100, 50}, JCS_YCbCr, {200, 100, 50});
  expect({200, 100, 50}, JCS_RGB, {200, 100, 50});
  expect({255, 100, 0, 204}, JCS_CMYK, {204, 80, 0});
  expect({255, 100, 0, 204}, JCS_YCCK, {204, 80, 0});
}

TEST(Jpeg, ProgressiveGivesTheSamePixelsAsBaseline) {
  const Samples image = Noise(70, 50);
  EXPECT_EQ(ColorsOf(ProgressiveJpeg(image)), ColorsOf(Jpeg(image)));
}

// libjpeg-turbo has separate code for x86 and for ARM. These are the bits of its plain C, which
// JSIMD_FORCENONE=1 selects.
TEST(Jpeg, GivesTheSameBitsOnEveryProcessor) {
  const auto hash = [](int channels, int across, int down) {
    std::string pixels;
    for (const int quality : {30, 75, 100}) {
      const std::string file = Jpeg(Noise(203, 155, channels), [&](jpeg_compress_struct& jpeg) {
        jpeg_set_quality(&jpeg, quality, TRUE);
        jpeg.comp_info[0].h_samp_factor = across;
        jpeg.comp_info[0].v_samp_factor = down;
      });
      for (const int reduction : {1, 2, 4, 8}) {
        for (const Rgb& color : ColorsOf(file, {203 / reduction, 155 / reduction})) {
          pixels.append(color.begin(), color.end());
        }
      }
    }
    return Sha256(pixels).substr(0, 16);
  };
  EXPECT_EQ(hash(1, 1, 1), "3d9518c0cc3e8bd7") << "grey";
  EXPECT_EQ(hash(3, 1, 1), "1269ca480b476d0a") << "4:4:4";
  EXPECT_EQ(hash(3, 2, 1), "25fd721e99612c5d") << "4:2:2";
  EXPECT_EQ(hash(3, 1, 2), "59da9f39bef2314a") << "4:4:0";
  EXPECT_EQ(hash(3, 2, 2), "c54f2c7f85401533") << "4:2:0";
  EXPECT_EQ(hash(3, 4, 1), "ec8b776907c8a51c") << "4:1:1";
  EXPECT_EQ(hash(4, 1, 1), "552d9322c7c66008") << "CMYK";
}

// 257 / 8 rounds up to 33 pixels, which stand for 264. Scaling by those would move the ramp's far
// end by 7 levels.
TEST(Jpeg, ReducedDecodingKeepsTheOriginalsGeometry) {
  const Samples ramp = Paint(257, 257, [](int x, int) { return std::vector{std::min(x, 255)}; });
  const Samples across = Paint(32, 32, [](int x, int) { return std::vector{8 * x + 4}; });
  const Samples back = Paint(32, 32, [](int x, int) { return std::vector{252 - 8 * x}; });
  EXPECT_LE(LargestDifference(ColorsOf(Jpeg(ramp)), Colors(across)), 1);
  EXPECT_LE(LargestDifference(ColorsOf(WithExif(Jpeg(ramp), Exif(2))), Colors(back)), 1);
  EXPECT_EQ(Prepare(Jpeg(ramp), kFormat)->x.original, 257);
}

TEST(Jpeg, PassesTheQuirksOfCameras) {
  const std::string file = Jpeg(Noise(40, 40));
  const auto expected = ColorsOf(file);
  const size_t end_marker = file.size() - 2;
  EXPECT_EQ(ColorsOf(file + "a video follows \xff\xd8\xff"), expected);
  EXPECT_EQ(ColorsOf(file.substr(0, end_marker)), expected);
  EXPECT_EQ(ColorsOf(std::string(file).insert(end_marker, 9, '\0')), expected);
  EXPECT_EQ(ColorsOf(std::string(file).insert(file.find("\xff\xdb"), "stray")), expected);

  std::string without_tables = file;  // As Motion JPEG has it.
  const size_t tables = file.find("\xff\xc4");
  EXPECT_EQ(ColorsOf(without_tables.erase(tables, file.find("\xff\xda") - tables)), expected);
}

TEST(Jpeg, RefusesAScanThatEndsEarlyEvenIfTheFileIsClosedProperly) {
  const std::string file = Jpeg(Noise(40, 40));
  EXPECT_THAT(Prepare(file.substr(0, file.size() / 2) + "\xff\xd9", kFormat),
              FailsWith("premature end"));
}

TEST(Jpeg, RefusesAProgressiveFileCutBetweenScans) {
  const std::string file = ProgressiveJpeg(Noise(40, 40));
  EXPECT_THAT(Prepare(file.substr(0, file.rfind("\xff\xc4")), kFormat), FailsWith("truncated"));
}

TEST(Jpeg, RefusesEndlessScans) {
  std::vector<jpeg_scan_info> scans = {{.comps_in_scan = 3, .component_index = {0, 1, 2}}};
  for (int component = 0; component < 3; ++component) {
    for (int k = 1; k < 64; ++k) scans.push_back({1, {component}, k, k});
  }
  const std::string file = Jpeg(Noise(16, 16), [&](jpeg_compress_struct& jpeg) {
    jpeg.scan_info = scans.data();
    jpeg.num_scans = scans.size();
  });
  EXPECT_THAT(Prepare(file, kFormat), FailsWith("more than 100 scans"));
}

TEST(Jpeg, RefusesAHugeSizeFromTheHeaderAlone) {
  std::string file = Jpeg(Noise(8, 8));
  for (const char* size : {"\xea\x60\xea\x60", "\xff\xff\xff\xff"}) {
    file.replace(file.find("\xff\xc0") + 5, 4, size);
    EXPECT_TRUE(absl::IsOutOfRange(Prepare(file, kFormat).status()));
  }
}

}  // namespace
}  // namespace yolo::image

// Seeded damage to files of every kind. Worth the most under the sanitizers.

#include <random>

#include "tests/image/samples.h"
#include "tests/testing.h"

namespace yolo::image {
namespace {

constexpr FrameFormat kFormat{.width = 9, .height = 7, .fit = Fit::kLetterbox};
constexpr int64_t kMaxPixels = 1 << 18;

std::vector<std::string> Files() {
  const Samples image = Noise(27, 19);
  return {Jpeg(image),
          ProgressiveJpeg(image),
          Jpeg(image, [](jpeg_compress_struct& jpeg) { jpeg.restart_interval = 1; }),
          Jpeg(image, [](jpeg_compress_struct& jpeg) { jpeg.arith_code = TRUE; }),
          WithExif(Jpeg(Noise(27, 19, 4)), Exif(6)),
          Png(image),
          Png(Noise(27, 19, 2), 0, /*interlaced=*/true),
          LosslessWebp(Noise(27, 19, 4)),
          WithExif(LossyWebp(image), Exif(1)),
          Bmp(image),
          RunLengthBmp(4),
          RunLengthBmp(8),
          AssembleBmp(9, 2, 1, 0, {0, 0xffffff}, {1, 2, 3, 4, 5, 6, 7, 8}),
          Bmp(Noise(27, 19, 4))};
}

// The copy has the exact size, so that AddressSanitizer sees any overrun.
absl::StatusOr<Frame> PrepareCopy(std::string_view file) {
  const std::vector<char> copy(file.begin(), file.end());
  return Prepare(std::string_view(copy.data(), copy.size()), kFormat, kMaxPixels);
}

TEST(Damage, AFileCutAnywhereFailsOrLosesNoPixel) {
  int kind = 0;
  for (const std::string& file : Files()) {
    SCOPED_TRACE(kind++);
    const auto whole = Colors(PrepareCopy(file).value());
    for (size_t size = 0; size < file.size(); ++size) {
      const auto frame = PrepareCopy(file.substr(0, size));
      ASSERT_TRUE(frame.ok() ? Colors(*frame) == whole : absl::IsInvalidArgument(frame.status()))
          << size << " of " << file.size() << " bytes: " << frame.status();
    }
  }
}

TEST(Damage, HalfAFileIsCalledTruncated) {
  for (const std::string& file : Files()) {
    EXPECT_THAT(PrepareCopy(file.substr(0, file.size() / 2)), testing::FailsWith("truncated"));
  }
}

TEST(Damage, ChangedBytesGiveAWholeFrameOrAnError) {
  std::mt19937 random(7);
  for (const std::string& file : Files()) {
    for (int round = 0; round < 1000; ++round) {
      std::string damaged = file;
      // Headers are small, and where most decisions are made.
      const size_t reach = round % 2 == 0 ? file.size() : 64;
      for (int n = 0; n <= round % 3; ++n) damaged[random() % reach] = static_cast<char>(random());
      const auto frame = PrepareCopy(damaged);
      ASSERT_TRUE(frame.ok() ? Colors(*frame).size() == 9 * 7
                             : absl::IsInvalidArgument(frame.status()) ||
                                   absl::IsOutOfRange(frame.status()))
          << frame.status();
    }
  }
}

}  // namespace
}  // namespace yolo::image

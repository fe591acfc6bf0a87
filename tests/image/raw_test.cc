#include "tests/image/samples.h"
#include "tests/testing.h"

namespace yolo::image {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using testing::FailsWith;

constexpr FrameFormat kFormat{.width = 8, .height = 8};

// The bytes get a heap block of their exact size, so that AddressSanitizer sees any overrun.
std::vector<Rgb> ColorsOf(RawImage raw, const std::vector<uint8_t>& bytes) {
  raw.bytes = {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  const FrameFormat same_size{static_cast<int>(raw.width), static_cast<int>(raw.height)};
  return Colors(Prepare(raw, same_size).value());
}

TEST(Raw, SwapsBgr) {
  EXPECT_THAT(ColorsOf({RawFormat::kBgr, 2, 1}, {1, 2, 3, 4, 5, 6}),
              ElementsAre(Rgb{3, 2, 1}, Rgb{6, 5, 4}));
}

TEST(Raw, SkipsGapsBetweenRowsAndNeedsNoneAfterTheLast) {
  const auto expected = ElementsAre(Rgb{1, 2, 3}, Rgb{4, 5, 6});
  EXPECT_THAT(ColorsOf({RawFormat::kRgb, 1, 2, 5}, {1, 2, 3, 9, 9, 4, 5, 6, 9, 9}), expected);
  EXPECT_THAT(ColorsOf({RawFormat::kRgb, 1, 2, 5}, {1, 2, 3, 9, 9, 4, 5, 6}), expected);
}

TEST(Raw, ReadsNv12AsLimitedRangeBt601) {
  // Black and white share neutral chroma; BT.601's red is Y 81, U 90, V 240.
  const auto colors = ColorsOf({RawFormat::kNv12, 4, 2, 5},
                               {16, 235, 81, 81, 0, 0, 255, 81, 81, 0, 128, 128, 90, 240, 0});
  const Rgb red{254, 0, 0};
  EXPECT_THAT(colors, ElementsAre(Each(0), Each(255), red, red, Each(0), Each(255), red, red));
}

TEST(Raw, GivesTheSameFrameFromPieces) {
  constexpr int kBytesPerRow = 700;
  for (const RawFormat format : {RawFormat::kRgb, RawFormat::kBgr, RawFormat::kNv12}) {
    const std::string bytes = Noise(kBytesPerRow, format == RawFormat::kNv12 ? 90 : 60, 1).bytes;
    absl::Cord pieces;
    for (size_t at = 0; at < bytes.size(); at += 1001) {
      pieces.Append(absl::MakeCordFromExternal(absl::string_view(bytes).substr(at, 1001), [] {}));
    }
    for (const FrameFormat& frame : {kFormat, FrameFormat{300, 100}}) {
      EXPECT_EQ(Colors(Prepare({format, 230, 60, kBytesPerRow, {}, &pieces}, frame).value()),
                Colors(Prepare({format, 230, 60, kBytesPerRow, bytes}, frame).value()));
    }
    pieces.RemoveSuffix(1);
    EXPECT_THAT(Prepare({format, 230, 60, kBytesPerRow, {}, &pieces}, kFormat), FailsWith("needs"));
  }
}

TEST(Raw, RefusesTooFewAndTooManyBytes) {
  for (const int size : {0, 11, 13}) {
    EXPECT_THAT(Prepare({RawFormat::kRgb, 2, 2, 0, std::string(size, 0)}, kFormat),
                FailsWith("a 2x2 RGB image with 6 bytes per row needs 12"));
  }
}

TEST(Raw, RefusesImpossibleShapes) {
  EXPECT_THAT(Prepare({RawFormat::kRgb, 0, 2}, kFormat), FailsWith("at least 1"));
  EXPECT_THAT(Prepare({RawFormat::kRgb, 2, -2}, kFormat), FailsWith("at least 1"));
  EXPECT_THAT(Prepare({RawFormat::kNv12, 3, 2}, kFormat), FailsWith("must both be even"));
  for (const int64_t bytes_per_row : {int64_t{-6}, int64_t{5}, INT64_MAX}) {
    EXPECT_THAT(Prepare({RawFormat::kRgb, 2, 2, bytes_per_row}, kFormat), FailsWith("takes 6"));
  }
  EXPECT_THAT(Prepare({RawFormat::kRgb, INT64_MAX, INT64_MAX}, kFormat), FailsWith("65,535"));
}

}  // namespace
}  // namespace yolo::image

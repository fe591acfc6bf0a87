#include "image/geometry.h"

#include <algorithm>
#include <cstdint>

namespace yolo::image {
namespace {

// Ties go to even, which treats an image and its mirror image alike.
int64_t RoundedQuotient(int64_t dividend, int64_t divisor) {
  const int64_t quotient = dividend / divisor;
  return quotient + (2 * (dividend % divisor) + (quotient & 1) > divisor ? 1 : 0);
}

Placement PlaceAxis(int original, int64_t wanted, int room, Fit fit) {
  const int resized = static_cast<int>(std::clamp<int64_t>(wanted, 1, room));
  return {.original = original,
          .offset = fit == Fit::kLetterbox ? (room - resized) / 2 : 0,
          .resized = resized};
}

Placement CropAxis(int original, int64_t wanted, int room, Fit fit) {
  constexpr int kLongest = 1 << 22;  // It keeps a box's coordinates within 32 bits.
  const int64_t filling = std::clamp<int64_t>(wanted, room, kLongest);
  const auto resized =
      static_cast<int>(fit == Fit::kCrop ? filling : RoundedQuotient(8 * filling, 7));
  return {.original = original, .offset = (room - resized) / 2, .resized = resized};
}

}  // namespace

Placements Place(Size upright, const FrameFormat& format) {
  int64_t width = format.width;
  int64_t height = format.height;
  if (format.fit != Fit::kStretch) {
    // Each side as it would be if the other filled the frame.
    width = RoundedQuotient(int64_t{upright.width} * format.height, upright.height);
    height = RoundedQuotient(int64_t{upright.height} * format.width, upright.width);
  }
  const auto place =
      format.fit == Fit::kCrop || format.fit == Fit::kInnerCrop ? CropAxis : PlaceAxis;
  return {.x = place(upright.width, width, format.width, format.fit),
          .y = place(upright.height, height, format.height, format.fit)};
}

int LargestReduction(Size upright, const FrameFormat& format) {
  const auto [x, y] = Place(upright, format);
  const int spare = std::min(x.original / x.resized, y.original / y.resized);
  int reduction = 8;
  while (reduction > 1 && reduction > spare) reduction /= 2;
  return reduction;
}

std::vector<Tap> BilinearTaps(const Placement& axis, int room, int reduction, bool mirrored) {
  constexpr int kHalf = kWholeWeight / 2;
  const int last = Reduced(axis.original, reduction) - 1;
  std::vector<Tap> taps(std::min(axis.resized, room));
  int64_t shown = std::max(-axis.offset, 0);
  for (Tap& tap : taps) {
    const int64_t i = mirrored ? axis.resized - 1 - shown++ : shown++;
    // The scale comes from the original length: the reduced one was rounded up, and would shift
    // the far edge by up to seven pixels.
    const int64_t centre =
        RoundedQuotient((2 * i + 1) * axis.original * kHalf, int64_t{axis.resized} * reduction);
    const int at = static_cast<int>(std::clamp<int64_t>(centre - kHalf, 0, last * kWholeWeight));
    const int first = at / kWholeWeight;
    const int weight = at % kWholeWeight;
    tap = {.first = first, .second = weight == 0 ? first : first + 1, .weight = weight};
  }
  return taps;
}

}  // namespace yolo::image

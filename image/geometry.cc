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

Placement CropAxis(int original, int64_t wanted, int least, int room) {
  constexpr int kLongest = 1 << 22;  // It keeps a box's coordinates within 32 bits.
  const int resized = static_cast<int>(std::clamp<int64_t>(wanted, least, kLongest));
  return {.original = original, .offset = -((resized - room) / 2), .resized = resized};
}

// The side of the rectangle that the image is fitted to.
int TargetSide(int frame_side, Fit fit) {
  if (fit != Fit::kInnerCrop) return frame_side;
  return static_cast<int>(RoundedQuotient(int64_t{8} * frame_side, 7));
}

}  // namespace

Placements Place(Size upright, const FrameFormat& format) {
  const Size target{TargetSide(format.width, format.fit), TargetSide(format.height, format.fit)};
  int64_t width = target.width;
  int64_t height = target.height;
  if (format.fit != Fit::kStretch) {
    // Each side as it would be if the other filled the target.
    width = RoundedQuotient(int64_t{upright.width} * target.height, upright.height);
    height = RoundedQuotient(int64_t{upright.height} * target.width, upright.width);
  }
  if (format.fit == Fit::kCrop || format.fit == Fit::kInnerCrop) {
    return {.x = CropAxis(upright.width, width, target.width, format.width),
            .y = CropAxis(upright.height, height, target.height, format.height)};
  }
  return {.x = PlaceAxis(upright.width, width, format.width, format.fit),
          .y = PlaceAxis(upright.height, height, format.height, format.fit)};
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

// The geometry of boxes: overlap, and the way back to the original image.
#ifndef YOLO_KERNELS_HLS_BOXES_H_
#define YOLO_KERNELS_HLS_BOXES_H_

#include <algorithm>
#include <cstdint>

#include "kernels/hls/detection.h"

namespace yolo {
namespace hls {

constexpr int64_t Area(const Box& box) {
  return int64_t{std::max(box.right - box.left, 0)} * std::max(box.bottom - box.top, 0);
}

constexpr int64_t SharedArea(const Box& a, const Box& b) {
  return Area({std::max(a.left, b.left), std::max(a.top, b.top), std::min(a.right, b.right),
               std::min(a.bottom, b.bottom)});
}

// Whether intersection over union is above max_overlap / kOne. Exact, as it does not divide.
constexpr bool Overlap(const Box& a, const Box& b, int32_t max_overlap) {
  const int64_t shared = SharedArea(a, b);
  return shared * kOne > (Area(a) + Area(b) - shared) * max_overlap;
}

constexpr bool HoldsCentre(const Box& region, const Box& box) {
  return 2 * region.left <= box.left + box.right && box.left + box.right < 2 * region.right &&
         2 * region.top <= box.top + box.bottom && box.top + box.bottom < 2 * region.bottom;
}

// The whole image, in the frame.
constexpr Box PlacedBox(const Extent& x, const Extent& y) {
  return {x.offset * kSubpixels, y.offset * kSubpixels, (x.offset + x.resized) * kSubpixels,
          (y.offset + y.resized) * kSubpixels};
}

// A coordinate in the frame, as the nearest one within the original image.
constexpr int32_t ToOriginal(int32_t coordinate, const Extent& extent) {
  const int64_t inside =
      std::min(std::max(coordinate - extent.offset * kSubpixels, 0), extent.resized * kSubpixels);
  return static_cast<int32_t>((inside * extent.original + extent.resized / 2) / extent.resized);
}

constexpr Box ToOriginal(const Box& box, const Extent& x, const Extent& y) {
  return {ToOriginal(box.left, x), ToOriginal(box.top, y), ToOriginal(box.right, x),
          ToOriginal(box.bottom, y)};
}

}  // namespace hls
}  // namespace yolo

#endif  // YOLO_KERNELS_HLS_BOXES_H_

// Each family's way from a cell's logits to a box.
#ifndef YOLO_KERNELS_HLS_DECODE_H_
#define YOLO_KERNELS_HLS_DECODE_H_

#include <algorithm>
#include <cstdint>

#include "kernels/hls/logits.h"

namespace yolo {
namespace hls {

// One axis of a grid.
struct GridAxis {
  // From a distance to the start of cell `index`, in cells of kOne, to subpixels of the frame.
  int32_t Place(int64_t from_start) const {
    return static_cast<int32_t>((int64_t{index} * kOne + from_start) * frame_length /
                                (cells * (kOne / kSubpixels)));
  }

  int index;
  int cells;
  int frame_length;
};

// From the start of the cell, in cells of kOne.
constexpr int64_t CentreOf(HeadKind kind, int32_t logit, int32_t xy_scale) {
  if (kind == HeadKind::kYolox) return logit;
  const int32_t scale = kind == HeadKind::kYolov5 ? 2 * kOne : xy_scale;
  return kOne / 2 + ((int64_t{Sigmoid(logit) - kOne / 2} * scale) >> 16);
}

// In subpixels.
constexpr int32_t HalfSideOf(HeadKind kind, int32_t logit, int32_t anchor_side) {
  const int64_t ratio = kind == HeadKind::kYolov5 ? (int64_t{Sigmoid(logit)} * Sigmoid(logit)) >> 14
                                                  : Exp(logit) >> (kExpBits - 16);
  return static_cast<int32_t>(std::min<int64_t>((ratio * anchor_side) >> 17, kMaxBoxSide / 2));
}

// The mean of the distribution in the bins from channel `first` on, in cells of kOne.
template <typename Codes>
int64_t MeanDistance(const Logits<Codes>& logits, int first, int cell) {
  const auto softmax = logits.SoftmaxOver(first, kDistanceBins, cell);
  int64_t moment = 0;
  for (int bin = 1; bin < kDistanceBins; ++bin) {
    moment += bin * softmax.Mass(logits.Wide(first + bin, cell));
  }
  return moment * kOne / softmax.total;
}

// The box, in the frame, of the anchor whose channels start at `first`.
template <typename Codes>
Box DecodeBox(const HeadSpec& spec, const Grid& grid, int anchor, int first, int cell,
              const Logits<Codes>& logits) {
  const GridAxis x{cell % grid.width, grid.width, spec.frame_width};
  const GridAxis y{cell / grid.width, grid.height, spec.frame_height};
  if (HasDistances(spec.kind)) {
    const auto reach = [&](int side) {
      return MeanDistance(logits, first + side * kDistanceBins, cell);
    };
    // Only what lies within the largest box there can be is kept.
    const auto bound = [](int32_t place) {
      return std::min(std::max(place, -kMaxBoxSide / 4), kMaxBoxSide / 4 * 3);
    };
    return {bound(x.Place(kOne / 2 - reach(0))), bound(y.Place(kOne / 2 - reach(1))),
            bound(x.Place(kOne / 2 + reach(2))), bound(y.Place(kOne / 2 + reach(3)))};
  }
  const int32_t cx = x.Place(CentreOf(spec.kind, logits.At(first, cell), grid.xy_scale));
  const int32_t cy = y.Place(CentreOf(spec.kind, logits.At(first + 1, cell), grid.xy_scale));
  const int32_t dx = HalfSideOf(spec.kind, logits.At(first + 2, cell), grid.anchor_width[anchor]);
  const int32_t dy = HalfSideOf(spec.kind, logits.At(first + 3, cell), grid.anchor_height[anchor]);
  return {cx - dx, cy - dy, cx + dx, cy + dy};
}

}  // namespace hls
}  // namespace yolo

#endif  // YOLO_KERNELS_HLS_DECODE_H_

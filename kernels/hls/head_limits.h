// The fixed bounds of the head. A Plan that exceeds one is refused when it is loaded.
#ifndef YOLO_KERNELS_HLS_HEAD_LIMITS_H_
#define YOLO_KERNELS_HLS_HEAD_LIMITS_H_

#include "kernels/hls/detection.h"

namespace yolo::hls {

constexpr int kMaxGrids = 8;
constexpr int kMaxAnchors = 16;  // Per grid.
constexpr int kMaxTopK = 65536;
constexpr int32_t kMaxXyScale = 4 * kOne;
// In subpixels. Longer sides are cut to this, so that an area times kOne fits 63 bits.
constexpr int32_t kMaxBoxSide = 16384 * kSubpixels;

// The channels of one anchor.
enum AnchorChannel { kCentreX, kCentreY, kWidth, kHeight, kObjectness, kFirstClass };

}  // namespace yolo::hls

#endif  // YOLO_KERNELS_HLS_HEAD_LIMITS_H_

// The kinds of head, and their fixed bounds. A Plan that exceeds one is refused when it is loaded.
#ifndef YOLO_KERNELS_HLS_HEAD_LIMITS_H_
#define YOLO_KERNELS_HLS_HEAD_LIMITS_H_

#include "kernels/hls/detection.h"

namespace yolo {
namespace hls {

constexpr int kMaxGrids = 8;
constexpr int kMaxAnchors = 16;  // Per grid.
constexpr int kMaxTopK = 65536;
constexpr int32_t kMaxXyScale = 4 * kOne;
// In subpixels. Longer sides are cut to this, so that an area times kOne fits 63 bits.
constexpr int32_t kMaxBoxSide = 16384 * kSubpixels;

// The values are stored in files.
enum class HeadKind {
  kYolo = 0,    // Darknet's [yolo]: YOLOv3 and YOLOv4.
  kRegion = 1,  // Darknet's [region]: YOLOv2.
  kYolov5 = 2,
  kYolox = 3,
  kYolov8 = 4,   // Also YOLO11.
  kYolov10 = 5,  // As kYolov8, but trained to need no suppression.
  kClassifier = 6,
};

// A distribution over this many whole cells gives the distance from a cell to one side of its box.
constexpr int kDistanceBins = 16;

constexpr bool HasAnchors(HeadKind kind) { return kind <= HeadKind::kYolov5; }
constexpr bool HasObjectness(HeadKind kind) { return kind <= HeadKind::kYolox; }
constexpr bool HasDistances(HeadKind kind) {
  return kind == HeadKind::kYolov8 || kind == HeadKind::kYolov10;
}
constexpr bool HasSoftmax(HeadKind kind) {
  return kind == HeadKind::kRegion || kind == HeadKind::kClassifier;
}

// Each anchor's channels are its box, then any objectness, then the classes. A box is x, y, width
// and height, or else the bins to the left, top, right and bottom.
constexpr int BoxChannels(HeadKind kind) {
  return kind == HeadKind::kClassifier ? 0 : HasDistances(kind) ? 4 * kDistanceBins : 4;
}
constexpr int FirstClass(HeadKind kind) {
  return BoxChannels(kind) + (HasObjectness(kind) ? 1 : 0);
}

}  // namespace hls
}  // namespace yolo

#endif  // YOLO_KERNELS_HLS_HEAD_LIMITS_H_

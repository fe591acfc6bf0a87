// What the detection head is asked and what it answers. See docs/arithmetic.md.
#ifndef YOLO_KERNELS_HLS_DETECTION_H_
#define YOLO_KERNELS_HLS_DETECTION_H_

#include <cstdint>

namespace yolo {
namespace hls {

// Scores and overlaps are fractions of this.
constexpr int32_t kOne = 1 << 16;
// Coordinates are fractions of a pixel, this many to one.
constexpr int32_t kSubpixels = 1 << 8;

constexpr int kMaxClasses = 4096;
// The longest side of an original image, in pixels.
constexpr int kMaxImageSide = 65535;

// Where an image lies in the network's input, along one axis, in whole pixels.
struct Extent {
  int32_t original;  // Its length before resizing.
  int32_t offset;    // The padding before it. Negative where it is cut off.
  int32_t resized;   // Its length after resizing.
};

// In subpixels. Right and bottom lie just outside.
struct Box {
  int32_t left;
  int32_t top;
  int32_t right;
  int32_t bottom;

  bool operator==(const Box& other) const {
    return left == other.left && top == other.top && right == other.right && bottom == other.bottom;
  }
};

constexpr int kMaxRegions = 64;
// As a class's score, it leaves the class out.
constexpr int32_t kUnreachable = kOne + 1;

// One image's options.
struct Options {
  int32_t min_score;       // A box needs at least this score,
  int32_t max_overlap;     // and is dropped above this IoU with a better one of its class.
  int32_t max_detections;  // At least 1.
  Extent x;
  Extent y;
  // If there are any, a box needs its centre in one. They are in the original image.
  int32_t regions;
  Box region[kMaxRegions];
  int32_t class_score[kMaxClasses];  // A box needs its class's too.
};

// Vitis pads a struct in memory to a power of two.
struct alignas(32) Detection {
  Box box;  // Within the upright original image, and never empty.
  int32_t score;
  int32_t class_id;

  bool operator==(const Detection& other) const {
    return box == other.box && score == other.score && class_id == other.class_id;
  }
};

}  // namespace hls
}  // namespace yolo

#endif  // YOLO_KERNELS_HLS_DETECTION_H_

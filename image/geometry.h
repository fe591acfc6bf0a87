// Where an image lands in a frame, and which of its pixels each frame pixel is made from.
#ifndef YOLO_IMAGE_GEOMETRY_H_
#define YOLO_IMAGE_GEOMETRY_H_

#include <vector>

#include "image/frame.h"

namespace yolo::image {

struct Size {
  int width = 0;
  int height = 0;
};

// What makes stored pixels upright: first the transposition, then the mirrors.
struct Orientation {
  bool transposed = false;
  bool mirror_x = false;
  bool mirror_y = false;

  Size Upright(Size stored) const {
    return transposed ? Size{stored.height, stored.width} : stored;
  }
  bool operator==(const Orientation&) const = default;
};

struct Placements {
  Placement x;
  Placement y;
};

Placements Place(Size upright, const FrameFormat& format);

// The largest of 1, 2, 4 and 8 that the image can be divided by and still fill its place.
int LargestReduction(Size upright, const FrameFormat& format);

// Pixels along a side after a reduction. The last one may be only partly inside the image.
constexpr int Reduced(int length, int reduction) { return (length + reduction - 1) / reduction; }

constexpr int kWeightBits = 8;
constexpr int kWholeWeight = 1 << kWeightBits;

// Two neighbouring stored pixels, and the second one's share of kWholeWeight.
struct Tap {
  int first = 0;
  int second = 0;
  int weight = 0;
};

// One tap for each of a frame's `room` pixels that the image covers, with pixel centres at halves.
std::vector<Tap> BilinearTaps(const Placement& axis, int room, int reduction, bool mirrored);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_GEOMETRY_H_

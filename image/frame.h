// An image as a network takes it.
#ifndef YOLO_IMAGE_FRAME_H_
#define YOLO_IMAGE_FRAME_H_

#include <cstdint>

#include "image/pixels.h"

namespace yolo::image {

enum class Fit {
  kStretch,    // Fills the frame, changing the aspect ratio.
  kLetterbox,  // Keeps the aspect ratio; centred.
  kTopLeft,    // Keeps the aspect ratio; padded at the right or the bottom.
  kCrop,       // Keeps the aspect ratio; fills the frame, and what sticks out is cut off.
  kInnerCrop,  // The middle 7/8 of kCrop's picture, as ImageNet classifiers are evaluated.
};

struct FrameFormat {
  int width = 0;
  int height = 0;
  int channels = 3;  // 3: red, green, blue. 1: luma.
  Fit fit = Fit::kStretch;
  uint8_t pad_value = 0;
  bool bgr = false;  // Blue comes first, and red last. No effect on luma.

  size_t pixels() const { return static_cast<size_t>(width) * height; }
  bool operator==(const FrameFormat&) const = default;
};

// Where the image lies in the frame along one axis, in whole pixels, as really applied.
struct Placement {
  int original = 0;  // Length of the upright image at full size.
  int offset = 0;    // Padding before it. Negative where it is cut off.
  int resized = 0;   // Length after resizing; at least 1.
};

struct Frame {
  static constexpr int kBytesPerPixel = 4;

  // Rows without gaps. Bytes past the format's channels may hold anything.
  Pixels pixels;
  Placement x;
  Placement y;
};

}  // namespace yolo::image

#endif  // YOLO_IMAGE_FRAME_H_

#ifndef YOLO_IMAGE_DRAW_PICTURE_H_
#define YOLO_IMAGE_DRAW_PICTURE_H_

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "image/pixels.h"

namespace yolo::image {

using Color = std::array<uint8_t, 3>;  // Red, green, blue.

// Half-open, in pixels.
struct Rectangle {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
};

// An upright image to draw on. Whatever is drawn outside it is cut off.
struct Picture {
  static constexpr int kBytesPerPixel = 4;  // A Color and an unused byte.

  int width = 0;
  int height = 0;
  Pixels pixels;  // Rows without gaps.

  const uint8_t* At(int x, int y) const { return &pixels[Offset(x, y)]; }
  size_t Offset(int x, int y) const {
    return (static_cast<size_t>(y) * width + x) * kBytesPerPixel;
  }

  void Fill(const Rectangle& area, Color color);
  // `opacities` has a byte for each pixel of the area, in rows without gaps.
  void Blend(const Rectangle& area, Color color, const uint8_t* opacities);
};

// The image at its full size, under the same rules and with the same failures as Prepare.
absl::StatusOr<Picture> DecodePicture(std::string_view encoded, int64_t max_pixels);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_DRAW_PICTURE_H_

#include "image/draw/picture.h"

#include <algorithm>

#include "image/decode/decode.h"
#include "image/resize.h"
#include "system/status.h"

namespace yolo::image {

void Picture::Fill(const Rectangle& area, Color color, uint8_t opacity) {
  for (int y = std::max(area.top, 0); y < std::min(area.bottom, height); ++y) {
    for (int x = std::max(area.left, 0); x < std::min(area.right, width); ++x) {
      uint8_t* channel = &pixels[Offset(x, y)];
      for (const uint8_t value : color) {
        *channel = (value * opacity + *channel * (255 - opacity) + 127) / 255;
        ++channel;
      }
    }
  }
}

absl::StatusOr<Picture> DecodePicture(std::string_view encoded, int64_t max_pixels) {
  static_assert(Picture::kBytesPerPixel == Frame::kBytesPerPixel);
  ASSIGN_OR_RETURN(const Bitmap bitmap, Decode(encoded, {.max_pixels = max_pixels}));
  const auto [width, height] = bitmap.upright_size();
  return Picture{width, height, Resize(bitmap, {.width = width, .height = height}).pixels};
}

}  // namespace yolo::image

#include "image/draw/picture.h"

#include <algorithm>
#include <cstring>

#include "image/decode/decode.h"
#include "image/large_blocks.h"
#include "image/resize.h"
#include "system/status.h"

namespace yolo::image {
namespace {

// Calls visit(x, y, pixel) for the part of `area` that is in the picture.
template <typename Visit>
void ForEachPixel(Picture& picture, const Rectangle area, Visit visit) {
  const int left = std::max(area.left, 0);
  const int right = std::min(area.right, picture.width);
  if (left >= right) return;
  for (int y = std::max(area.top, 0); y < std::min(area.bottom, picture.height); ++y) {
    uint8_t* pixel = &picture.pixels[picture.Offset(left, y)];
    for (int x = left; x < right; ++x, pixel += Picture::kBytesPerPixel) visit(x, y, pixel);
  }
}

}  // namespace

void Picture::Fill(const Rectangle& area, Color color) {
  const uint8_t bytes[kBytesPerPixel] = {color[0], color[1], color[2]};
  ForEachPixel(*this, area,
               [&](int, int, uint8_t* pixel) { std::memcpy(pixel, bytes, sizeof bytes); });
}

void Picture::Blend(const Rectangle& area, Color color, const uint8_t* opacities) {
  ForEachPixel(*this, area, [=](int x, int y, uint8_t* channel) {
    const unsigned opacity = opacities[(y - area.top) * (area.right - area.left) + x - area.left];
    for (const uint8_t value : color) {
      *channel = (value * opacity + *channel * (255 - opacity) + 127) / 255;
      ++channel;
    }
  });
}

absl::StatusOr<Picture> DecodePicture(std::string_view encoded, int64_t max_pixels) {
  static_assert(Picture::kBytesPerPixel == Frame::kBytesPerPixel);
  ASSIGN_OR_RETURN(Bitmap bitmap, Decode(encoded, {.max_pixels = max_pixels}));
  const auto [width, height] = bitmap.upright_size();
  if (bitmap.layout == Layout::kRgbx && bitmap.orientation == Orientation{})
    return Picture{width, height, std::move(*bitmap.storage)};
  return Picture{width, height,
                 Resize(bitmap, {.width = width, .height = height}, {&LargeBlocks()}).pixels};
}

}  // namespace yolo::image

// Pixels as a decoder or a camera left them. They are made upright and RGB only as they are read.
#ifndef YOLO_IMAGE_BITMAP_H_
#define YOLO_IMAGE_BITMAP_H_

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "absl/status/statusor.h"
#include "image/geometry.h"

namespace yolo::image {

enum class Layout {
  kGrey,
  kRgb,
  kBgr,
  kRgbx,
  kRgba,          // Not premultiplied.
  kInvertedCmyk,  // 255 is no ink.
  kNv12,          // Rows of luma, then half as many rows of U, V pairs. Never transposed.
};

// For kNv12, of the luma plane.
int BytesPerPixel(Layout layout);

struct Bitmap {
  struct Free {
    void operator()(uint8_t* bytes) const { std::free(bytes); }
  };
  using Storage = std::unique_ptr<uint8_t, Free>;

  Layout layout = Layout::kRgb;
  Size size;          // Before orientation and reduction.
  int reduction = 1;  // A stored pixel stands for a square of this side.
  Orientation orientation;
  const uint8_t* pixels = nullptr;
  ptrdiff_t bytes_per_row = 0;
  Storage storage;  // Owns `pixels`, unless they are borrowed.

  Size upright_size() const { return orientation.Upright(size); }
};

// INVALID_ARGUMENT for an empty image, OUT_OF_RANGE for one over the limits of prepare.h.
absl::StatusOr<Size> CheckedSize(int64_t width, int64_t height, int64_t max_pixels);

// A bitmap whose `storage` is yet to be filled. Rows have no gaps.
absl::StatusOr<Bitmap> AllocateBitmap(Layout layout, Size size, int reduction = 1);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_BITMAP_H_

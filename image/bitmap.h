// Pixels as a decoder or a camera left them. They are made upright and RGB only as they are read.
#ifndef YOLO_IMAGE_BITMAP_H_
#define YOLO_IMAGE_BITMAP_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "image/geometry.h"
#include "image/pixels.h"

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
  Layout layout = Layout::kRgb;
  Size size;          // Before orientation and reduction.
  int reduction = 1;  // A stored pixel stands for a square of this side.
  Orientation orientation;
  const uint8_t* pixels = nullptr;
  ptrdiff_t bytes_per_row = 0;
  std::unique_ptr<Pixels> storage;  // Owns `pixels`, unless they are borrowed.
  // In place of `pixels`, for rows that lie in pieces. Never transposed.
  const absl::Cord* pieces = nullptr;

  Size upright_size() const { return orientation.Upright(size); }
};

// INVALID_ARGUMENT for an empty image, OUT_OF_RANGE for one over the limits of prepare.h.
absl::StatusOr<Size> CheckedSize(int64_t width, int64_t height, int64_t max_pixels);

// A bitmap whose `storage` is yet to be filled. Rows have no gaps.
absl::StatusOr<Bitmap> AllocateBitmap(Layout layout, Size size, int reduction = 1);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_BITMAP_H_

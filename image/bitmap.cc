#include "image/bitmap.h"

#include "image/large_blocks.h"
#include "system/status.h"

namespace yolo::image {

int BytesPerPixel(Layout layout) {
  switch (layout) {
    case Layout::kGrey:
    case Layout::kNv12:
      return 1;
    case Layout::kRgb:
    case Layout::kBgr:
      return 3;
    case Layout::kRgbx:
    case Layout::kRgba:
    case Layout::kInvertedCmyk:
      break;
  }
  return 4;
}

absl::StatusOr<Size> CheckedSize(int64_t width, int64_t height, int64_t max_pixels) {
  constexpr int kMaxSide = 65'535;
  const auto too_large = [&](int64_t limit, const char* unit) {
    return absl::OutOfRangeError(absl::StrCat("the image is ", width, "x", height,
                                              ", over the limit of ", WithCommas(limit), unit,
                                              ". Scale it down or cut it into tiles."));
  };
  if (width < 1 || height < 1) {
    return Invalid("the image is ", width, "x", height, "; both sides must be at least 1");
  }
  if (width > kMaxSide || height > kMaxSide) return too_large(kMaxSide, " pixels a side");
  if (width * height > max_pixels) return too_large(max_pixels, " pixels");
  return Size{static_cast<int>(width), static_cast<int>(height)};
}

absl::StatusOr<Bitmap> AllocateBitmap(Layout layout, Size size, int reduction) {
  const ptrdiff_t bytes_per_row = Reduced(size.width, reduction) * BytesPerPixel(layout);
  const size_t bytes = bytes_per_row * Reduced(size.height, reduction);
  ASSIGN_OR_RETURN(Pixels storage, AllocatePixels(bytes));
  return Bitmap{.layout = layout,
                .size = size,
                .reduction = reduction,
                .pixels = storage.data(),
                .bytes_per_row = bytes_per_row,
                .storage = std::make_unique<Pixels>(std::move(storage))};
}

}  // namespace yolo::image

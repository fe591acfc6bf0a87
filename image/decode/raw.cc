#include "image/decode/raw.h"

#include <algorithm>

#include "system/status.h"

namespace yolo::image {
namespace {

std::pair<Layout, const char*> Describe(RawFormat format) {
  switch (format) {
    case RawFormat::kRgb:
      return {Layout::kRgb, "RGB"};
    case RawFormat::kBgr:
      return {Layout::kBgr, "BGR"};
    case RawFormat::kNv12:
      break;
  }
  return {Layout::kNv12, "NV12"};
}

}  // namespace

absl::StatusOr<Bitmap> BorrowRaw(const RawImage& raw, int64_t max_pixels) {
  constexpr int64_t kMaxBytesPerRow = std::min<int64_t>(UINT32_MAX, PTRDIFF_MAX);
  ASSIGN_OR_RETURN(const Size size, CheckedSize(raw.width, raw.height, max_pixels));
  const auto [layout, name] = Describe(raw.format);
  const std::string subject = absl::StrCat("a ", size.width, "x", size.height, " ", name, " image");
  if (layout == Layout::kNv12 && (size.width % 2 != 0 || size.height % 2 != 0)) {
    return Invalid(subject, " is not possible: width and height must both be even");
  }

  const int64_t used_per_row = size.width * BytesPerPixel(layout);
  const int64_t bytes_per_row = raw.bytes_per_row == 0 ? used_per_row : raw.bytes_per_row;
  if (bytes_per_row < used_per_row || bytes_per_row > kMaxBytesPerRow) {
    return Invalid("bytes_per_row is ", bytes_per_row, ", but a row of ", subject, " takes ",
                   WithCommas(used_per_row), " bytes. Leave it 0 if the rows have no gaps.");
  }
  const int64_t rows = layout == Layout::kNv12 ? size.height / 2 * 3 : size.height;
  const int64_t needed = rows * bytes_per_row;
  // A view into a larger image ends with its last pixel.
  const int64_t without_last_gap = needed - (bytes_per_row - used_per_row);
  const int64_t given = raw.pieces != nullptr ? raw.pieces->size() : raw.bytes.size();
  if (given != needed && given != without_last_gap) {
    return Invalid("the pixels are ", WithCommas(given), " bytes, but ", subject, " with ",
                   WithCommas(bytes_per_row), " bytes per row needs ", WithCommas(needed),
                   ". Check the format, the size and bytes_per_row.");
  }
  return Bitmap{.layout = layout,
                .size = size,
                .pixels = reinterpret_cast<const uint8_t*>(raw.bytes.data()),
                .bytes_per_row = static_cast<ptrdiff_t>(bytes_per_row),
                .pieces = raw.pieces};
}

}  // namespace yolo::image

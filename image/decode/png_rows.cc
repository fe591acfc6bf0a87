#include "image/decode/png_rows.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <vector>

namespace yolo::image {
namespace {

enum Filter : uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

// Whichever of the three is nearest to left + above - corner. Written as selections that depend on
// `left` as late as they can, since each pixel waits for the one before.
int Paeth(int left, int above, int corner) {
  const int from_left = std::abs(above - corner);
  const int from_above = std::abs(left - corner);
  const int from_corner = std::abs(left + (above - 2 * corner));
  const int other = from_above <= from_corner ? above : corner;
  return from_left <= std::min(from_above, from_corner) ? left : other;
}

template <int kBytes, typename Predict>
void AddPredictions(uint8_t* __restrict row, const uint8_t* __restrict above, int width,
                    Predict predict) {
  std::array<uint8_t, kBytes> left{};
  std::array<uint8_t, kBytes> corner{};
  for (int x = 0; x < width; ++x, row += kBytes, above += kBytes) {
    for (int c = 0; c < kBytes; ++c) {
      row[c] = left[c] = row[c] + predict(left[c], above[c], corner[c]);
      corner[c] = above[c];
    }
  }
}

// Each row is a byte that names its filter, then its pixels.
template <int kBytes>
bool Unfilter(uint8_t* rows, Size size) {
  const std::vector<uint8_t> zeros(size.width * kBytes);
  const uint8_t* above = zeros.data();
  for (int y = 0; y < size.height; ++y) {
    const uint8_t filter = *rows++;
    const auto add = [&](auto predict) {
      AddPredictions<kBytes>(rows, above, size.width, predict);
    };
    if (filter > kPaeth) return false;
    if (filter == kSub) add([](int left, int, int) { return left; });
    if (filter == kUp) add([](int, int up, int) { return up; });
    if (filter == kAverage) add([](int left, int up, int) { return (left + up) / 2; });
    if (filter == kPaeth) add([](int left, int up, int corner) { return Paeth(left, up, corner); });
    above = rows;
    rows += zeros.size();
  }
  return true;
}

}  // namespace

std::optional<Bitmap> InflatePngRows(std::string_view compressed, Layout layout, Size size) {
  const int pixel_bytes = BytesPerPixel(layout);
  const ptrdiff_t bytes_per_row = 1 + size.width * pixel_bytes;
  const size_t bytes = bytes_per_row * size.height;
  Bitmap::Storage rows(static_cast<uint8_t*>(std::malloc(bytes)));
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  const auto unfilter = pixel_bytes == 1   ? Unfilter<1>
                        : pixel_bytes == 3 ? Unfilter<3>
                                           : Unfilter<4>;
  if (rows == nullptr || inflater == nullptr ||
      libdeflate_zlib_decompress(inflater.get(), compressed.data(), compressed.size(), rows.get(),
                                 bytes, nullptr) != LIBDEFLATE_SUCCESS ||
      !unfilter(rows.get(), size)) {
    return std::nullopt;
  }
  return Bitmap{.layout = layout,
                .size = size,
                .pixels = rows.get() + 1,
                .bytes_per_row = bytes_per_row,
                .storage = std::move(rows)};
}

}  // namespace yolo::image

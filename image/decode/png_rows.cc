#include "image/decode/png_rows.h"

#include <libdeflate.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <vector>

#include "image/large_blocks.h"

namespace yolo::image {
namespace {

enum Filter : uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

// Each pixel waits for the one before, so a vector holds only one, with a lane for each channel.
// The other lanes hold whatever follows it.
constexpr int kLoadedBytes = 4;
using Bytes = uint8_t __attribute__((vector_size(16)));
using Words = uint32_t __attribute__((vector_size(16)));
using Pixel = int16_t __attribute__((vector_size(16)));

Pixel Load(const uint8_t* bytes) {
  uint32_t word = 0;
  std::memcpy(&word, bytes, kLoadedBytes);
  return std::bit_cast<Pixel>(__builtin_shufflevector(std::bit_cast<Bytes>(Words{word}), Bytes{}, 0,
                                                      16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22,
                                                      7, 23));
}

Pixel Least(Pixel a, Pixel b) { return a < b ? a : b; }
Pixel Magnitude(Pixel a) {
  const Pixel negated = -a;
  return a > negated ? a : negated;
}

// Whichever of the three is nearest to left + above - corner.
Pixel Paeth(Pixel left, Pixel above, Pixel corner) {
  const Pixel from_left = Magnitude(above - corner);
  const Pixel from_above = Magnitude(left - corner);
  const Pixel from_corner = Magnitude(left + (above - 2 * corner));
  const Pixel other = from_above > from_corner ? corner : above;
  return from_left > Least(from_above, from_corner) ? other : left;
}

template <int kBytes, typename Predict>
void AddPredictions(uint8_t* row, const uint8_t* above, int width, Predict predict) {
  using Narrow = uint8_t __attribute__((vector_size(8)));
  Pixel left{};
  Pixel corner{};
  for (int x = 0; x < width; ++x, row += kBytes, above += kBytes) {
    const Pixel up = Load(above);
    left = (Load(row) + predict(left, up, corner)) & 0xff;
    corner = up;
    const auto packed = std::bit_cast<uint64_t>(__builtin_convertvector(left, Narrow));
    std::memcpy(row, &packed, kBytes);
  }
}

// Each row is a byte that names its filter, then its pixels.
template <int kBytes>
bool Unfilter(uint8_t* rows, Size size) {
  const std::vector<uint8_t> zeros(size.width * kBytes + kLoadedBytes);
  const uint8_t* above = zeros.data();
  for (int y = 0; y < size.height; ++y) {
    const uint8_t filter = *rows++;
    const auto add = [&](auto predict) {
      AddPredictions<kBytes>(rows, above, size.width, predict);
    };
    if (filter > kPaeth) return false;
    if (filter == kSub) add([](Pixel left, Pixel, Pixel) { return left; });
    if (filter == kUp) std::transform(rows, rows + size.width * kBytes, above, rows, std::plus{});
    if (filter == kAverage) add([](Pixel left, Pixel up, Pixel) { return (left + up) >> 1; });
    if (filter == kPaeth)
      add([](Pixel left, Pixel up, Pixel corner) { return Paeth(left, up, corner); });
    above = rows;
    rows += size.width * kBytes;
  }
  return true;
}

}  // namespace

std::optional<Bitmap> InflatePngRows(std::string_view compressed, Layout layout, Size size) {
  const int pixel_bytes = BytesPerPixel(layout);
  const ptrdiff_t bytes_per_row = 1 + size.width * pixel_bytes;
  const size_t bytes = bytes_per_row * size.height;
  absl::StatusOr<Pixels> rows = AllocatePixels(bytes + kLoadedBytes);
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  const auto unfilter = pixel_bytes == 1   ? Unfilter<1>
                        : pixel_bytes == 3 ? Unfilter<3>
                                           : Unfilter<4>;
  if (!rows.ok() || inflater == nullptr ||
      libdeflate_zlib_decompress(inflater.get(), compressed.data(), compressed.size(), rows->data(),
                                 bytes, nullptr) != LIBDEFLATE_SUCCESS ||
      !unfilter(rows->data(), size)) {
    return std::nullopt;
  }
  return Bitmap{.layout = layout,
                .size = size,
                .pixels = rows->data() + 1,
                .bytes_per_row = bytes_per_row,
                .storage = std::make_unique<Pixels>(*std::move(rows))};
}

}  // namespace yolo::image

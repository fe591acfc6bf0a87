#include "image/sample.h"

#include <cstring>
#include <utility>

#include "image/color.h"

namespace yolo::image {
namespace {

template <int kBytes>
uint32_t Load(const uint8_t* bytes) {
  if constexpr (kBytes == 3) {
    return Load<2>(bytes) | Load<1>(bytes + 2) << 16;
  } else {
    uint32_t word = 0;
    std::memcpy(&word, bytes, kBytes);
    return word;
  }
}

template <int kBytes, int kBytesLoaded = kBytes>
void Gather(const Bitmap& bitmap, int line, std::span<const int> positions, uint32_t* out) {
  ptrdiff_t line_step = bitmap.bytes_per_row;
  ptrdiff_t pixel_step = kBytes;
  if (bitmap.orientation.transposed) std::swap(line_step, pixel_step);
  const uint8_t* start = bitmap.pixels + line * line_step;
#pragma GCC unroll 4
  for (const int at : positions) *out++ = Load<kBytesLoaded>(start + at * pixel_step);
}

// One load of four bytes is faster than two that make three, but not on the last line, where the
// fourth may lie outside the buffer.
void GatherTriples(const Bitmap& bitmap, int line, std::span<const int> positions, uint32_t* out) {
  const bool last = line + 1 == Reduced(bitmap.upright_size().height, bitmap.reduction);
  (last ? Gather<3> : Gather<3, 4>)(bitmap, line, positions, out);
}

void GatherNv12(const Bitmap& bitmap, int row, std::span<const int> positions, uint32_t* out) {
  const uint8_t* luma = bitmap.pixels + row * bitmap.bytes_per_row;
  const uint8_t* chroma = bitmap.pixels + (bitmap.size.height + row / 2) * bitmap.bytes_per_row;
#pragma GCC unroll 4
  for (const int at : positions) *out++ = Load<1>(luma + at) | Load<2>(chroma + (at & ~1)) << 8;
}

}  // namespace

void SampleLine(const Bitmap& bitmap, int line, std::span<const int> positions,
                std::span<uint32_t> rgb) {
  switch (bitmap.layout) {
    case Layout::kGrey:
      Gather<1>(bitmap, line, positions, rgb.data());
      return GreyToRgb(rgb);
    case Layout::kRgb:
      return GatherTriples(bitmap, line, positions, rgb.data());
    case Layout::kBgr:
      GatherTriples(bitmap, line, positions, rgb.data());
      return BgrToRgb(rgb);
    case Layout::kRgbx:
      return Gather<4>(bitmap, line, positions, rgb.data());
    case Layout::kRgba:
      Gather<4>(bitmap, line, positions, rgb.data());
      return RgbaOverWhite(rgb);
    case Layout::kInvertedCmyk:
      Gather<4>(bitmap, line, positions, rgb.data());
      return InvertedCmykToRgb(rgb);
    case Layout::kNv12:
      GatherNv12(bitmap, line, positions, rgb.data());
      return YuvToRgb(rgb);
  }
}

}  // namespace yolo::image

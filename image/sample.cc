#include "image/sample.h"

#include <cstring>
#include <utility>

#include "image/color.h"
#include "image/large_blocks.h"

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

template <int kBytes>
void Gather(const uint8_t* start, ptrdiff_t step, std::span<const int> positions, uint32_t* out) {
#pragma GCC unroll 4
  for (const int at : positions) *out++ = Load<kBytes>(start + at * step);
}

void GatherNv12(const uint8_t* luma, const uint8_t* chroma, std::span<const int> positions,
                uint32_t* out) {
#pragma GCC unroll 4
  for (const int at : positions) *out++ = Load<1>(luma + at) | Load<2>(chroma + (at & ~1)) << 8;
}

}  // namespace

LineSampler::LineSampler(const Bitmap& bitmap)
    : bitmap_(bitmap), line_step_(bitmap.bytes_per_row), pixel_step_(BytesPerPixel(bitmap.layout)) {
  if (bitmap.orientation.transposed) std::swap(line_step_, pixel_step_);
}

const uint8_t* LineSampler::Start(int line, Pixels& copy) const {
  if (bitmap_.pieces == nullptr) return bitmap_.pixels + line * line_step_;
  const size_t bytes = bitmap_.size.width * pixel_step_;
  copy.resize(bytes + 1);
  copy.back() = 0;  // A load of four bytes takes it into the frame.
  CopyPieces(bitmap_.pieces->Subcord(line * line_step_, bytes), copy.data());
  return copy.data();
}

void LineSampler::Sample(int line, std::span<const int> positions, std::span<uint32_t> rgb) {
  const uint8_t* start = Start(line, line_copy_);
  const auto gather = [&](auto how) { how(start, pixel_step_, positions, rgb.data()); };
  // One load of four bytes is faster than two that make three, but not on the last line, where the
  // fourth may lie outside the buffer.
  const bool last = line + 1 == Reduced(bitmap_.upright_size().height, bitmap_.reduction);
  switch (bitmap_.layout) {
    case Layout::kGrey:
      gather(Gather<1>);
      return GreyToRgb(rgb);
    case Layout::kRgb:
      return gather(last ? Gather<3> : Gather<4>);
    case Layout::kBgr:
      gather(last ? Gather<3> : Gather<4>);
      return BgrToRgb(rgb);
    case Layout::kRgbx:
      return gather(Gather<4>);
    case Layout::kRgba:
      gather(Gather<4>);
      return RgbaOverWhite(rgb);
    case Layout::kInvertedCmyk:
      gather(Gather<4>);
      return InvertedCmykToRgb(rgb);
    case Layout::kNv12:
      GatherNv12(start, Start(bitmap_.size.height + line / 2, chroma_copy_), positions, rgb.data());
      return YuvToRgb(rgb);
  }
}

}  // namespace yolo::image

#include "image/color.h"

#include <algorithm>

#include "image/vectorized.h"

namespace yolo::image {
namespace {

constexpr int kFractionBits = 16;
constexpr int kHalf = 1 << (kFractionBits - 1);

constexpr int Channel(uint32_t pixel, int index) { return (pixel >> (8 * index)) & 0xff; }
constexpr uint32_t Pack(int red, int green, int blue) { return red | green << 8 | blue << 16; }
constexpr int ToByte(int fixed) { return std::clamp((fixed + kHalf) >> kFractionBits, 0, 255); }

// The first three channels times the fourth, over 255, rounded.
constexpr uint32_t ScaleByFourth(uint32_t pixel) {
  const auto scaled = [pixel](int index) {
    const int product = Channel(pixel, index) * Channel(pixel, 3) + 128;
    return (product + (product >> 8)) >> 8;
  };
  return Pack(scaled(0), scaled(1), scaled(2));
}

}  // namespace

YOLO_VECTORIZED void GreyToRgb(std::span<uint32_t> pixels) {
  for (uint32_t& pixel : pixels) pixel = Channel(pixel, 0) * Pack(1, 1, 1);
}

YOLO_VECTORIZED void BgrToRgb(std::span<uint32_t> pixels) {
  for (uint32_t& pixel : pixels) {
    pixel = Pack(Channel(pixel, 2), Channel(pixel, 1), Channel(pixel, 0));
  }
}

YOLO_VECTORIZED void RgbaOverWhite(std::span<uint32_t> pixels) {
  constexpr uint32_t kWhite = Pack(255, 255, 255);
  // Alpha scales each channel's distance from white.
  for (uint32_t& pixel : pixels) pixel = ScaleByFourth(pixel ^ kWhite) ^ kWhite;
}

YOLO_VECTORIZED void InvertedCmykToRgb(std::span<uint32_t> pixels) {
  for (uint32_t& pixel : pixels) pixel = ScaleByFourth(pixel);
}

YOLO_VECTORIZED void YuvToRgb(std::span<uint32_t> pixels) {
  for (uint32_t& pixel : pixels) {
    const int y = 76309 * std::max(Channel(pixel, 0) - 16, 0);
    const int u = Channel(pixel, 1) - 128;
    const int v = Channel(pixel, 2) - 128;
    pixel = Pack(ToByte(y + 104597 * v), ToByte(y - 25675 * u - 53279 * v), ToByte(y + 132201 * u));
  }
}

YOLO_VECTORIZED void RgbToLuma(std::span<uint32_t> pixels) {
  for (uint32_t& pixel : pixels) {
    pixel =
        ToByte(19595 * Channel(pixel, 0) + 38470 * Channel(pixel, 1) + 7471 * Channel(pixel, 2));
  }
}

}  // namespace yolo::image

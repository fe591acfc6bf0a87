// Colour conversions, in place, on pixels packed in words with the first channel lowest.
// The top byte of a result is unspecified. docs/images.md gives the formulas.
#ifndef YOLO_IMAGE_COLOR_H_
#define YOLO_IMAGE_COLOR_H_

#include <bit>
#include <cstdint>
#include <span>

namespace yolo::image {

static_assert(std::endian::native == std::endian::little, "packed pixels are also read as bytes");

void GreyToRgb(std::span<uint32_t> pixels);
void BgrToRgb(std::span<uint32_t> pixels);
void RgbaOverWhite(std::span<uint32_t> pixels);
void InvertedCmykToRgb(std::span<uint32_t> pixels);
// BT.601, limited range.
void YuvToRgb(std::span<uint32_t> pixels);
void RgbToLuma(std::span<uint32_t> pixels);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_COLOR_H_

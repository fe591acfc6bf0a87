#include "image/decode/bmp_header.h"

#include <algorithm>
#include <cstring>

#include "image/color.h"
#include "image/decode/codecs.h"

namespace yolo::image {
namespace {

enum Compression : uint32_t { kPlain, kRle8, kRle4, kBitFields };

constexpr size_t kFileHeaderBytes = 14;
constexpr size_t kOs2InfoBytes = 12;
constexpr size_t kInfoBytesWithAlpha = 56;

// 0 past the end.
template <typename Integer>
Integer Field(std::string_view bytes, size_t offset) {
  Integer value = 0;
  if (offset + sizeof value <= bytes.size()) std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

bool IsKnown(uint32_t compression, int bits) {
  if (compression == kRle8) return bits == 8;
  if (compression == kRle4) return bits == 4;
  if (compression == kBitFields) return bits == 16 || bits == 32;
  return compression == kPlain && (bits == 24 || (bits <= 32 && std::has_single_bit(0U + bits)));
}

}  // namespace

absl::StatusOr<BmpHeader> ReadBmpHeader(std::string_view file) {
  const size_t pixel_offset = Field<uint32_t>(file, 10);
  const size_t info_bytes = Field<uint32_t>(file, kFileHeaderBytes);
  if (file.size() < pixel_offset) return Truncated("BMP");
  if (pixel_offset < kFileHeaderBytes + info_bytes) {
    return Undecodable("BMP", "its pixels start inside its header");
  }
  // Masks may follow the header that they belong to, so this runs on up to the pixels.
  const std::string_view info = file.substr(kFileHeaderBytes, pixel_offset - kFileHeaderBytes);
  const bool os2 = info_bytes == kOs2InfoBytes;
  const int64_t height = os2 ? Field<uint16_t>(info, 6) : Field<int32_t>(info, 8);
  const uint32_t compression = Field<uint32_t>(info.substr(0, info_bytes), 16);
  BmpHeader header{.width = os2 ? Field<uint16_t>(info, 4) : Field<int32_t>(info, 4),
                   .height = std::abs(height),
                   .bottom_up = height > 0,
                   .bits_per_pixel = Field<uint16_t>(info, os2 ? 10 : 14),
                   .run_length_coded = compression == kRle8 || compression == kRle4,
                   .pixels = file.substr(pixel_offset)};
  if (!IsKnown(compression, header.bits_per_pixel)) {
    return Undecodable("BMP", "unknown depth or compression");
  }

  if (compression == kBitFields) {
    const int masks = info_bytes >= kInfoBytesWithAlpha ? 4 : 3;
    for (int i = 0; i < masks; ++i) header.masks[i] = Field<uint32_t>(info, 40 + 4 * i);
  } else if (header.bits_per_pixel == 16) {
    header.masks = {0x7c00, 0x03e0, 0x001f};
  } else {
    header.masks = {0xff0000, 0x00ff00, 0x0000ff};
  }

  const std::string_view palette = info.substr(info_bytes);
  const size_t entry_bytes = os2 ? 3 : 4;
  for (size_t i = 0; i < std::min(header.palette.size(), palette.size() / entry_bytes); ++i) {
    std::memcpy(&header.palette[i], &palette[i * entry_bytes], 3);
  }
  BgrToRgb(header.palette);
  return header;
}

}  // namespace yolo::image

#include "image/decode/png_chunks.h"

#include <libdeflate.h>

#include <algorithm>
#include <cstdint>

namespace yolo::image {
namespace {

uint32_t BigEndianAt(std::string_view bytes, size_t offset) {
  uint32_t value = 0;
  for (const char byte : bytes.substr(offset, 4)) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

}  // namespace

std::string JoinPngChunks(std::string_view png, std::string_view type) {
  constexpr size_t kSignatureBytes = 8;
  constexpr size_t kFramingBytes = 12;  // Four each of length, type and, after the contents, CRC.
  std::string joined;
  png.remove_prefix(std::min(png.size(), kSignatureBytes));
  while (png.size() >= kFramingBytes) {
    const size_t length = BigEndianAt(png, 0);
    if (length > png.size() - kFramingBytes) break;
    const std::string_view chunk = png.substr(4, 4 + length);
    if (chunk.starts_with("IEND")) break;
    if (chunk.starts_with(type)) {
      if (libdeflate_crc32(0, chunk.data(), chunk.size()) != BigEndianAt(png, 8 + length)) break;
      joined.reserve(png.size());
      joined += chunk.substr(4);
    }
    png.remove_prefix(kFramingBytes + length);
  }
  return joined;
}

}  // namespace yolo::image

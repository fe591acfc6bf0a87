#include <stb/stb_image.h>

#include <climits>
#include <cstring>

#include "image/decode/codecs.h"

namespace yolo::image {
namespace {

// stb_image reads zeros past the end of its input and takes any fourth byte for alpha, so the
// header is consulted here as well.
struct Header {
  static constexpr size_t kMinFileBytes = 30;
  static constexpr uint32_t kPlain = 0;
  static constexpr uint32_t kBitFields = 3;

  uint32_t pixel_offset = 0;
  int64_t width = 0;
  int64_t height = 0;
  int bits_per_pixel = 0;
  uint32_t compression = kPlain;
};

// 0 past the end.
template <typename Integer>
Integer Field(std::string_view file, size_t offset) {
  Integer value = 0;
  if (offset + sizeof value <= file.size()) std::memcpy(&value, &file[offset], sizeof value);
  return value;
}

Header ReadHeader(std::string_view file) {
  constexpr uint32_t kOs2HeaderBytes = 12;
  if (Field<uint32_t>(file, 14) == kOs2HeaderBytes) {
    return {.pixel_offset = Field<uint32_t>(file, 10),
            .width = Field<uint16_t>(file, 18),
            .height = Field<uint16_t>(file, 20),
            .bits_per_pixel = Field<uint16_t>(file, 24)};
  }
  return {.pixel_offset = Field<uint32_t>(file, 10),
          .width = Field<int32_t>(file, 18),
          .height = std::abs(int64_t{Field<int32_t>(file, 22)}),  // Negative: top row first.
          .bits_per_pixel = Field<uint16_t>(file, 28),
          .compression = Field<uint32_t>(file, 30)};
}

}  // namespace

absl::StatusOr<Bitmap> DecodeBmp(std::string_view encoded, const DecodeOptions& options) {
  if (encoded.size() < Header::kMinFileBytes) return Truncated("BMP");
  const Header header = ReadHeader(encoded);
  ASSIGN_OR_RETURN(const Size size, CheckedSize(header.width, header.height, options.max_pixels));
  if (header.compression != Header::kPlain && header.compression != Header::kBitFields) {
    return Invalid("compressed (RLE) BMP is not supported. Convert it to PNG.");
  }
  const uint64_t bytes_per_row = (header.width * header.bits_per_pixel + 31) / 32 * 4;
  if (encoded.size() < header.pixel_offset + bytes_per_row * size.height) return Truncated("BMP");

  const Layout layout = header.compression == Header::kBitFields ? Layout::kRgba : Layout::kRgb;
  Size decoded;
  Bitmap::Storage storage(stbi_load_from_memory(
      reinterpret_cast<const stbi_uc*>(encoded.data()), std::min<size_t>(encoded.size(), INT_MAX),
      &decoded.width, &decoded.height, nullptr, BytesPerPixel(layout)));
  if (storage == nullptr) return Undecodable("BMP", "it is damaged or of a rare kind");
  return Bitmap{.layout = layout,
                .size = decoded,
                .pixels = storage.get(),
                .bytes_per_row = decoded.width * BytesPerPixel(layout),
                .storage = std::move(storage)};
}

}  // namespace yolo::image

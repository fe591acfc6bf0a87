// stb_image would be the library for this, but it takes missing palette entries from uninitialised
// memory, fills truncated files with black and has no run-length decoding.

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "image/decode/bmp_header.h"
#include "image/decode/codecs.h"

namespace yolo::image {
namespace {

constexpr uint32_t kAlphaBits = 0xff000000;

// Item `i` of those packed into bytes from the highest bit down.
uint8_t Unpack(std::string_view bytes, int bits, int i) {
  return static_cast<uint8_t>(bytes[i * bits / 8] << (i * bits % 8)) >> (8 - bits);
}

uint32_t ApplyMasks(const std::array<uint32_t, 4>& masks, uint32_t stored) {
  uint32_t pixel = 0;
  for (int c = 0; c < 4; ++c) {
    if (masks[c] != 0) pixel |= uint64_t{stored & masks[c]} * 255 / masks[c] << (8 * c);
  }
  return pixel;
}

void ExpandRow(const BmpHeader& header, std::string_view stored, std::span<uint32_t> row) {
  const int bits = header.bits_per_pixel;
  // Nearly every 32-bit file has these masks, which need no division.
  if (const auto [red, green, blue, alpha] = header.masks; bits == 32 && red == 0xff0000 &&
                                                           green == 0xff00 && blue == 0xff &&
                                                           (alpha == 0 || alpha == kAlphaBits)) {
    std::memcpy(row.data(), stored.data(), 4 * header.width);
    for (uint32_t& pixel : row.first(header.width)) pixel = std::rotr(__builtin_bswap32(pixel), 8);
    return;
  }
  for (int x = 0; x < header.width; ++x) {
    if (bits <= 8) {
      row[x] = header.palette[Unpack(stored, bits, x)];
    } else {
      uint32_t word = 0;
      bits == 16 ? std::memcpy(&word, &stored[2 * x], 2) : std::memcpy(&word, &stored[4 * x], 4);
      row[x] = ApplyMasks(header.masks, word);
    }
  }
}

// Pixels that the runs pass over get the first colour. Those outside the image are dropped.
absl::Status ExpandRuns(const BmpHeader& header, std::span<uint32_t> pixels) {
  enum Escape { kEndOfRow, kEndOfImage, kMove };
  const int bits = header.bits_per_pixel;
  std::ranges::fill(pixels, header.palette[0]);
  int64_t x = 0;
  int64_t y = 0;
  const auto put = [&](int count, auto index_of) {
    for (int i = 0; i < count && x < header.width; ++i, ++x) {
      pixels[y * header.width + x] = header.palette[index_of(i)];
    }
  };
  for (std::string_view rest = header.pixels; y < header.height;) {
    if (rest.size() < 2) return Truncated("BMP");
    const uint8_t repeats = rest[0];
    const uint8_t code = rest[1];
    const size_t operand_bytes = repeats > 0 || code < kMove ? 0
                                 : code == kMove             ? 2
                                                             : (code * bits + 15) / 16 * 2;
    if (rest.size() < 2 + operand_bytes) return Truncated("BMP");
    if (repeats > 0) {
      put(repeats, [&](int i) { return Unpack(rest.substr(1), bits, i % (8 / bits)); });
    } else if (code == kEndOfRow) {
      x = 0;
      ++y;
    } else if (code == kEndOfImage) {
      break;
    } else if (code == kMove) {
      x += static_cast<uint8_t>(rest[2]);
      y += static_cast<uint8_t>(rest[3]);
    } else {
      put(code, [&](int i) { return Unpack(rest.substr(2), bits, i); });
    }
    rest.remove_prefix(2 + operand_bytes);
  }
  return absl::OkStatus();
}

absl::StatusOr<Bitmap> ReadPixels(const BmpHeader& header, Size size) {
  const ptrdiff_t bytes_per_row = (size.width * header.bits_per_pixel + 31) / 32 * 4;
  if (!header.run_length_coded && std::ssize(header.pixels) < bytes_per_row * size.height) {
    return Truncated("BMP");
  }
  if (header.bits_per_pixel == 24) {
    return Bitmap{.layout = Layout::kBgr,
                  .size = size,
                  .pixels = reinterpret_cast<const uint8_t*>(header.pixels.data()),
                  .bytes_per_row = bytes_per_row};
  }
  ASSIGN_OR_RETURN(Bitmap bitmap, AllocateBitmap(Layout::kRgbx, size));
  const std::span pixels(reinterpret_cast<uint32_t*>(bitmap.storage->data()),
                         header.width * header.height);
  if (header.run_length_coded) {
    RETURN_IF_ERROR(ExpandRuns(header, pixels));
    return bitmap;
  }
  for (int64_t y = 0; y < size.height; ++y) {
    ExpandRow(header, header.pixels.substr(y * bytes_per_row), pixels.subspan(y * size.width));
  }
  // Some programs declare alpha and leave it all zero. They do not mean an invisible picture.
  const auto visible = [](uint32_t pixel) { return (pixel & kAlphaBits) != 0; };
  if (header.masks[3] != 0 && std::ranges::any_of(pixels, visible)) bitmap.layout = Layout::kRgba;
  return bitmap;
}

}  // namespace

absl::StatusOr<Bitmap> DecodeBmp(std::string_view encoded, const DecodeOptions& options) {
  ASSIGN_OR_RETURN(const BmpHeader header, ReadBmpHeader(encoded));
  ASSIGN_OR_RETURN(const Size size, options.Admit(header.width, header.height));
  ASSIGN_OR_RETURN(Bitmap bitmap, ReadPixels(header, size));
  bitmap.orientation.mirror_y = header.bottom_up;
  return bitmap;
}

}  // namespace yolo::image

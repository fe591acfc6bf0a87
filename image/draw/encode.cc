#include "image/draw/encode.h"

#include <libdeflate.h>

#include <algorithm>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "image/jpeg_guard.h"
#include "image/large_blocks.h"
#include "system/status.h"

namespace yolo::image {
namespace {

void AppendBigEndian(uint32_t value, std::string& bytes) {
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(value >> shift);
}

void AppendPngChunk(const char* type, std::string_view contents, std::string& png) {
  AppendBigEndian(contents.size(), png);
  const size_t start = png.size();
  png.append(type).append(contents);
  AppendBigEndian(libdeflate_crc32(0, &png[start], png.size() - start), png);
}

// Rewrites the pixels as a PNG's rows, which are no longer: a byte that names the filter, then each
// colour less the one to its left.
Pixels FilterRows(Picture picture) {
  constexpr uint8_t kSubFilter = 1;
  std::vector<uint8_t> row(1 + picture.width * sizeof(Color), kSubFilter);
  for (int y = 0; y < picture.height; ++y) {
    const uint8_t* pixel = picture.At(0, y);
    uint8_t* out = std::copy_n(pixel, sizeof(Color), &row[1]);
    for (int x = picture.width - 1; x > 0; --x, pixel += Picture::kBytesPerPixel) {
#pragma GCC unroll 3
      for (size_t c = 0; c < sizeof(Color); ++c)
        *out++ = pixel[Picture::kBytesPerPixel + c] - pixel[c];
    }
    std::ranges::copy(row, &picture.pixels[y * row.size()]);
  }
  picture.pixels.resize(picture.height * row.size());
  return std::move(picture.pixels);
}

absl::StatusOr<Pixels> Deflate(const Pixels& bytes) {
  // These pictures are for a quick look, so time counts for more than size.
  constexpr int kLevel = 1;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> deflater(
      libdeflate_alloc_compressor(kLevel), libdeflate_free_compressor);
  if (deflater == nullptr) return absl::ResourceExhaustedError("no memory to encode the PNG");
  ASSIGN_OR_RETURN(Pixels packed,
                   AllocatePixels(libdeflate_zlib_compress_bound(deflater.get(), bytes.size())));
  packed.resize(libdeflate_zlib_compress(deflater.get(), bytes.data(), bytes.size(), packed.data(),
                                         packed.size()));
  return packed;
}

}  // namespace

absl::StatusOr<std::string> EncodeJpeg(const Picture& picture) {
  JpegGuard guard;
  jpeg_compress_struct jpeg{.err = &guard};
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  const absl::Cleanup destroy = [&] {
    // Only this call makes `bytes` follow a buffer that has grown.
    if (jpeg.dest != nullptr) jpeg.dest->term_destination(&jpeg);
    jpeg_destroy_compress(&jpeg);
    std::free(bytes);
  };
  const bool encoded = guard.Try([&] {
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &bytes, &size);
    jpeg.image_width = picture.width;
    jpeg.image_height = picture.height;
    jpeg.input_components = Picture::kBytesPerPixel;
    jpeg.in_color_space = JCS_EXT_RGBX;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, 90, TRUE);
    jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < picture.height; ++y) {
      auto* row = const_cast<JSAMPROW>(picture.At(0, y));
      jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
  });
  if (!encoded) return Invalid("cannot encode the JPEG: ", guard.message());
  return std::string(reinterpret_cast<const char*>(bytes), size);
}

// libspng can only compress with zlib, which takes three times as long.
absl::StatusOr<std::string> EncodePng(Picture picture) {
  constexpr size_t kMostChunkBytes = 1 << 30;
  std::string header;
  AppendBigEndian(picture.width, header);
  AppendBigEndian(picture.height, header);
  header.append({8, 2, 0, 0, 0});  // 8-bit RGB, not interlaced.
  ASSIGN_OR_RETURN(const Pixels packed, Deflate(FilterRows(std::move(picture))));
  const std::string_view data(reinterpret_cast<const char*>(packed.data()), packed.size());

  std::string png = "\x89PNG\r\n\x1a\n";
  png.reserve(data.size() + 256);
  AppendPngChunk("IHDR", header, png);
  for (size_t at = 0; at < data.size(); at += kMostChunkBytes) {
    AppendPngChunk("IDAT", data.substr(at, kMostChunkBytes), png);
  }
  AppendPngChunk("IEND", "", png);
  return png;
}

}  // namespace yolo::image

#include "image/draw/encode.h"

#include <spng.h>

#include <algorithm>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "image/jpeg_guard.h"
#include "system/status.h"

namespace yolo::image {
namespace {

absl::Status CheckPng(int error) {
  if (error == SPNG_OK || error == SPNG_EOI) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("cannot encode the PNG: ", spng_strerror(error)));
}

int AppendTo(spng_ctx* /*png*/, void* text, void* bytes, size_t size) {
  static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
  return SPNG_OK;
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

absl::StatusOr<std::string> EncodePng(const Picture& picture) {
  std::string bytes;
  const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> png(spng_ctx_new(SPNG_CTX_ENCODER),
                                                                spng_ctx_free);
  spng_ihdr header{.width = static_cast<uint32_t>(picture.width),
                   .height = static_cast<uint32_t>(picture.height),
                   .bit_depth = 8,
                   .color_type = SPNG_COLOR_TYPE_TRUECOLOR};
  RETURN_IF_ERROR(CheckPng(spng_set_png_stream(png.get(), AppendTo, &bytes)));
  RETURN_IF_ERROR(CheckPng(spng_set_ihdr(png.get(), &header)));
  // These pictures are for a quick look, so time counts for more than size.
  RETURN_IF_ERROR(CheckPng(spng_set_option(png.get(), SPNG_IMG_COMPRESSION_LEVEL, 1)));
  RETURN_IF_ERROR(CheckPng(spng_encode_image(png.get(), nullptr, 0, SPNG_FMT_PNG,
                                             SPNG_ENCODE_PROGRESSIVE | SPNG_ENCODE_FINALIZE)));
  std::vector<uint8_t> row(picture.width * sizeof(Color));
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x) {
      std::copy_n(picture.At(x, y), sizeof(Color), &row[x * sizeof(Color)]);
    }
    RETURN_IF_ERROR(CheckPng(spng_encode_row(png.get(), row.data(), row.size())));
  }
  return bytes;
}

}  // namespace yolo::image

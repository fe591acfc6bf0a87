#include <spng.h>

#include <memory>

#include "image/decode/codecs.h"
#include "image/decode/exif.h"
#include "image/decode/png_chunks.h"
#include "image/decode/png_rows.h"

namespace yolo::image {
namespace {

// Text and colour profiles are compressed, and could unpack to any size.
constexpr size_t kMaxMetadataBytes = 64 << 20;

absl::Status Check(int error) {
  if (error == SPNG_OK) return absl::OkStatus();
  return error == SPNG_IO_EOF ? Truncated("PNG") : Undecodable("PNG", spng_strerror(error));
}

std::pair<Layout, spng_format> ChooseLayout(spng_ctx* png, const spng_ihdr& header) {
  spng_trns transparency;
  if (header.color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA ||
      header.color_type == SPNG_COLOR_TYPE_TRUECOLOR_ALPHA ||
      spng_get_trns(png, &transparency) == SPNG_OK) {
    return {Layout::kRgba, SPNG_FMT_RGBA8};
  }
  if (header.color_type == SPNG_COLOR_TYPE_GRAYSCALE && header.bit_depth == 8) {
    return {Layout::kGrey, SPNG_FMT_G8};
  }
  return {Layout::kRgb, SPNG_FMT_RGB8};
}

absl::StatusOr<Bitmap> ReadPixels(spng_ctx* png, const spng_ihdr& header, std::string_view encoded,
                                  Size size) {
  const auto [layout, format] = ChooseLayout(png, header);
  const bool stored_as_wanted =
      header.bit_depth == 8 && header.interlace_method == SPNG_INTERLACE_NONE &&
      header.color_type == (layout == Layout::kGrey  ? SPNG_COLOR_TYPE_GRAYSCALE
                            : layout == Layout::kRgb ? SPNG_COLOR_TYPE_TRUECOLOR
                                                     : SPNG_COLOR_TYPE_TRUECOLOR_ALPHA);
  if (stored_as_wanted) {
    std::optional<Bitmap> bitmap = InflatePngRows(JoinPngChunks(encoded, "IDAT"), layout, size);
    if (bitmap) return *std::move(bitmap);
  }
  ASSIGN_OR_RETURN(Bitmap bitmap, AllocateBitmap(layout, size));
  RETURN_IF_ERROR(Check(spng_decode_image(
      png, bitmap.storage->data(), bitmap.bytes_per_row * size.height, format, SPNG_DECODE_TRNS)));
  return bitmap;
}

}  // namespace

absl::StatusOr<Bitmap> DecodePng(std::string_view encoded, const DecodeOptions& options) {
  const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> owner(spng_ctx_new(0), spng_ctx_free);
  spng_ctx* png = owner.get();
  RETURN_IF_ERROR(Check(spng_set_chunk_limits(png, kMaxMetadataBytes, kMaxMetadataBytes)));
  RETURN_IF_ERROR(Check(spng_set_png_buffer(png, encoded.data(), encoded.size())));
  spng_ihdr header;
  RETURN_IF_ERROR(Check(spng_get_ihdr(png, &header)));
  ASSIGN_OR_RETURN(const Size size, options.Admit(header.width, header.height));
  RETURN_IF_ERROR(Check(spng_decode_chunks(png)));

  ASSIGN_OR_RETURN(Bitmap bitmap, ReadPixels(png, header, encoded, size));
  bitmap.orientation = ExifOrientation(JoinPngChunks(encoded, "eXIf"));
  return bitmap;
}

}  // namespace yolo::image

#include <webp/decode.h>
#include <webp/demux.h>

#include <memory>

#include "image/decode/codecs.h"
#include "image/decode/exif.h"

namespace yolo::image {
namespace {

absl::Status Check(VP8StatusCode code) {
  if (code == VP8_STATUS_OK) return absl::OkStatus();
  if (code == VP8_STATUS_NOT_ENOUGH_DATA) return Truncated("WebP");
  return Undecodable("WebP", code == VP8_STATUS_OUT_OF_MEMORY ? "out of memory" : "it is damaged");
}

Orientation FindOrientation(const WebPData& data) {
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> demuxer(WebPDemux(&data),
                                                                         WebPDemuxDelete);
  WebPChunkIterator exif;
  if (demuxer == nullptr || WebPDemuxGetChunk(demuxer.get(), "EXIF", 1, &exif) == 0) return {};
  const Orientation orientation =
      ExifOrientation({reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size});
  WebPDemuxReleaseChunkIterator(&exif);
  return orientation;
}

}  // namespace

absl::StatusOr<Bitmap> DecodeWebp(std::string_view encoded, const DecodeOptions& options) {
  const WebPData data{reinterpret_cast<const uint8_t*>(encoded.data()), encoded.size()};
  WebPDecoderConfig config;
  if (WebPInitDecoderConfig(&config) == 0) return absl::InternalError("libwebp's ABI has changed");
  RETURN_IF_ERROR(Check(WebPGetFeatures(data.bytes, data.size, &config.input)));
  if (config.input.has_animation != 0) {
    return Invalid("animated WebP is not supported. Send its frames as separate images.");
  }
  ASSIGN_OR_RETURN(const Size size, options.Admit(config.input.width, config.input.height));

  const Layout layout = config.input.has_alpha != 0 ? Layout::kRgba : Layout::kRgbx;
  ASSIGN_OR_RETURN(Bitmap bitmap, AllocateBitmap(layout, size));
  config.output.colorspace = MODE_RGBA;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {.rgba = bitmap.storage->data(),
                          .stride = static_cast<int>(bitmap.bytes_per_row),
                          .size = static_cast<size_t>(bitmap.bytes_per_row) * size.height};
  RETURN_IF_ERROR(Check(WebPDecode(data.bytes, data.size, &config)));
  bitmap.orientation = FindOrientation(data);
  return bitmap;
}

}  // namespace yolo::image

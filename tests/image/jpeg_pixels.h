#ifndef YOLO_TESTS_IMAGE_JPEG_PIXELS_H_
#define YOLO_TESTS_IMAGE_JPEG_PIXELS_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "image/decode/jpeg_scan.h"

namespace yolo::image {

// With JpegScan if `fast`. Nothing if the file is large or has several scans, or if the decoder
// fails, gives up, or says that it made up pixels.
inline std::optional<std::string> PixelsOf(const std::string& file, bool fast) {
  JpegGuard guard;
  guard.emit_message = [](j_common_ptr codec, int) {
    const int code = codec->err->msg_code;
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)
      codec->err->error_exit(codec);
  };
  jpeg_decompress_struct jpeg{.err = &guard};
  const absl::Cleanup destroy = [&] { jpeg_destroy_decompress(&jpeg); };
  const auto scan = std::make_unique<JpegScan>();
  std::string pixels;
  const bool read = guard.Try([&] {
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_read_header(&jpeg, TRUE);
    if (jpeg.image_width > 512 || jpeg.image_height > 512 || jpeg_has_multiple_scans(&jpeg)) return;
    jpeg_start_decompress(&jpeg);
    if (fast) scan->TakeOver(jpeg);
    const size_t bytes_per_row = jpeg.output_width * jpeg.output_components;
    pixels.resize(bytes_per_row * jpeg.output_height);
    while (jpeg.output_scanline < jpeg.output_height) {
      auto* row = reinterpret_cast<JSAMPROW>(&pixels[jpeg.output_scanline * bytes_per_row]);
      if (jpeg_read_scanlines(&jpeg, &row, 1) == 0) return;
    }
  });
  if (!read || pixels.empty() || jpeg.output_scanline < jpeg.output_height) return std::nullopt;
  return pixels;
}

}  // namespace yolo::image

#endif  // YOLO_TESTS_IMAGE_JPEG_PIXELS_H_

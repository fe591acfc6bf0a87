// One decoder for each format. Each is called only on data with its format's signature, checks
// the image's size before taking memory for it, and never returns a partly decoded picture.
#ifndef YOLO_IMAGE_DECODE_CODECS_H_
#define YOLO_IMAGE_DECODE_CODECS_H_

#include <string_view>

#include "image/decode/decode.h"
#include "system/status.h"

namespace yolo::image {

absl::StatusOr<Bitmap> DecodeBmp(std::string_view encoded, const DecodeOptions& options);
absl::StatusOr<Bitmap> DecodeJpeg(std::string_view encoded, const DecodeOptions& options);
absl::StatusOr<Bitmap> DecodePng(std::string_view encoded, const DecodeOptions& options);
absl::StatusOr<Bitmap> DecodeWebp(std::string_view encoded, const DecodeOptions& options);

inline absl::Status Truncated(const char* format) {
  return Invalid("the ", format, " data is truncated. The file may not have been copied in full.");
}

inline absl::Status Undecodable(const char* format, const char* cause) {
  return Invalid("the ", format, " data cannot be decoded (", cause,
                 "). If a viewer can open it, save it again from there.");
}

}  // namespace yolo::image

#endif  // YOLO_IMAGE_DECODE_CODECS_H_

#ifndef YOLO_IMAGE_DECODE_DECODE_H_
#define YOLO_IMAGE_DECODE_DECODE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "image/bitmap.h"
#include "image/frame.h"

namespace yolo::image {

struct DecodeOptions {
  // For a decoder that has read the header: CheckedSize, and then `before_decoding`.
  absl::StatusOr<Size> Admit(int64_t width, int64_t height) const;

  int64_t max_pixels = 0;
  // Lets a decoder leave out detail that this frame has no room for.
  std::optional<FrameFormat> reduce_for;
  std::function<void(int64_t pixels)> before_decoding;
};

// Tells the format from the first bytes. Fails as Prepare does. The result may point into
// `encoded`.
absl::StatusOr<Bitmap> Decode(std::string_view encoded, const DecodeOptions& options);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_DECODE_DECODE_H_

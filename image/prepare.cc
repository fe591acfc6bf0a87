#include "image/prepare.h"

#include "image/decode/decode.h"
#include "image/decode/raw.h"
#include "image/resize.h"
#include "system/status.h"

namespace yolo::image {

absl::StatusOr<Frame> Prepare(std::string_view encoded, const FrameFormat& format,
                              int64_t max_pixels, const Provision& provision) {
  ASSIGN_OR_RETURN(const Bitmap bitmap,
                   Decode(encoded, {.max_pixels = max_pixels,
                                    .reduce_for = format,
                                    .before_decoding = provision.before_decoding}));
  return Resize(bitmap, format, provision.frame);
}

absl::StatusOr<Frame> Prepare(const RawImage& raw, const FrameFormat& format, int64_t max_pixels,
                              const Provision& provision) {
  ASSIGN_OR_RETURN(const Bitmap bitmap, BorrowRaw(raw, max_pixels));
  return Resize(bitmap, format, provision.frame);
}

}  // namespace yolo::image

#ifndef YOLO_IMAGE_DECODE_RAW_H_
#define YOLO_IMAGE_DECODE_RAW_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "image/bitmap.h"
#include "image/prepare.h"

namespace yolo::image {

// Checks that `raw` describes its bytes exactly. The result points into them.
absl::StatusOr<Bitmap> BorrowRaw(const RawImage& raw, int64_t max_pixels);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_DECODE_RAW_H_

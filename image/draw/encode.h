#ifndef YOLO_IMAGE_DRAW_ENCODE_H_
#define YOLO_IMAGE_DRAW_ENCODE_H_

#include <string>

#include "absl/status/statusor.h"
#include "image/draw/picture.h"

namespace yolo::image {

// At quality 90 with chroma at full resolution, which keeps thin coloured lines sharp.
absl::StatusOr<std::string> EncodeJpeg(const Picture& picture);
absl::StatusOr<std::string> EncodePng(Picture picture);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_DRAW_ENCODE_H_

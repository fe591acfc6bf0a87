#ifndef YOLO_IMAGE_DECODE_EXIF_H_
#define YOLO_IMAGE_DECODE_EXIF_H_

#include <string_view>

#include "image/geometry.h"

namespace yolo::image {

constexpr std::string_view kExifPrefix{"Exif\0\0", 6};

// Reads EXIF data, with or without kExifPrefix. Like a viewer, it takes a missing or damaged
// orientation to mean upright.
Orientation ExifOrientation(std::string_view exif);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_DECODE_EXIF_H_

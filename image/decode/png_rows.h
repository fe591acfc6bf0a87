#ifndef YOLO_IMAGE_DECODE_PNG_ROWS_H_
#define YOLO_IMAGE_DECODE_PNG_ROWS_H_

#include <optional>
#include <string_view>

#include "image/bitmap.h"

namespace yolo::image {

// The fast way for a PNG that is not interlaced and whose samples are already in `layout`: one
// call to libdeflate on the joined IDAT chunks, then the filters undone in place. Gives nothing
// for data that is at all irregular, which is left to a full decoder to judge.
std::optional<Bitmap> InflatePngRows(std::string_view compressed, Layout layout, Size size);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_DECODE_PNG_ROWS_H_

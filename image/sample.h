#ifndef YOLO_IMAGE_SAMPLE_H_
#define YOLO_IMAGE_SAMPLE_H_

#include <cstdint>
#include <span>

#include "image/bitmap.h"

namespace yolo::image {

// Reads the pixels at `positions` along one line into `rgb`, packed as in color.h, and touches no
// others. A line is a stored row, or a stored column if the bitmap is transposed. Mirroring is
// left to the caller.
void SampleLine(const Bitmap& bitmap, int line, std::span<const int> positions,
                std::span<uint32_t> rgb);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_SAMPLE_H_

#ifndef YOLO_IMAGE_SAMPLE_H_
#define YOLO_IMAGE_SAMPLE_H_

#include <cstdint>
#include <span>

#include "image/bitmap.h"

namespace yolo::image {

// A line is a stored row, or a stored column if the bitmap is transposed. Mirroring is left to the
// caller.
class LineSampler {
 public:
  explicit LineSampler(const Bitmap& bitmap);

  // Reads the pixels at `positions` along one line into `rgb`, packed as in color.h, and converts
  // no others.
  void Sample(int line, std::span<const int> positions, std::span<uint32_t> rgb);

 private:
  // The first pixel of a line. It lasts until `copy` is used again.
  const uint8_t* Start(int line, Pixels& copy) const;

  const Bitmap& bitmap_;
  ptrdiff_t line_step_;
  ptrdiff_t pixel_step_;
  Pixels line_copy_;
  Pixels chroma_copy_;
};

}  // namespace yolo::image

#endif  // YOLO_IMAGE_SAMPLE_H_

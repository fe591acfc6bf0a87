#ifndef YOLO_IMAGE_DECODE_BMP_HEADER_H_
#define YOLO_IMAGE_DECODE_BMP_HEADER_H_

#include <array>
#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"

namespace yolo::image {

// What the headers of every BMP version come down to.
struct BmpHeader {
  int64_t width = 0;
  int64_t height = 0;
  bool bottom_up = true;
  int bits_per_pixel = 0;  // 1, 2, 4, 8, 16, 24 or 32.
  bool run_length_coded = false;
  std::array<uint32_t, 4> masks{};      // Red, green, blue and alpha, for 16 and 32 bits.
  std::array<uint32_t, 256> palette{};  // Packed as in color.h. Black past the file's entries.
  std::string_view pixels;              // To the end of the file.
};

absl::StatusOr<BmpHeader> ReadBmpHeader(std::string_view file);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_DECODE_BMP_HEADER_H_

// The one way from a user's image to a network's input, for serving and calibration alike.
// Integer arithmetic only, so the bytes are the same on every machine. Thread-safe.
#ifndef YOLO_IMAGE_PREPARE_H_
#define YOLO_IMAGE_PREPARE_H_

#include <cstdint>
#include <functional>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "image/frame.h"

namespace yolo::image {

constexpr int64_t kDefaultMaxPixels = 100'000'000;

enum class RawFormat { kRgb, kBgr, kNv12 };

struct RawImage {
  RawFormat format = RawFormat::kRgb;
  int64_t width = 0;
  int64_t height = 0;
  int64_t bytes_per_row = 0;  // 0: rows have no gaps.
  std::string_view bytes;
  // In place of `bytes`, as they came from a network. Only the rows that are sampled get copied.
  const absl::Cord* pieces = nullptr;
};

// Where the memory comes from.
struct Provision {
  Pixels::allocator_type frame;
  // If set, it is told a file's count of pixels before any memory is taken for them.
  std::function<void(int64_t pixels)> before_decoding;
};

// Damaged or unknown data is INVALID_ARGUMENT. More than `max_pixels`, or a side over 65,535, is
// OUT_OF_RANGE, found before any memory is taken for pixels.
absl::StatusOr<Frame> Prepare(std::string_view encoded, const FrameFormat& format,
                              int64_t max_pixels = kDefaultMaxPixels,
                              const Provision& provision = {});
absl::StatusOr<Frame> Prepare(const RawImage& raw, const FrameFormat& format,
                              int64_t max_pixels = kDefaultMaxPixels,
                              const Provision& provision = {});

}  // namespace yolo::image

#endif  // YOLO_IMAGE_PREPARE_H_

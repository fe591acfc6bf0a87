// Memory for whole images. Touching a large one's fresh pages can cost more than decoding into
// them, so it asks the kernel for huge pages.
#ifndef YOLO_IMAGE_LARGE_BLOCKS_H_
#define YOLO_IMAGE_LARGE_BLOCKS_H_

#include <cstddef>
#include <memory_resource>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "image/pixels.h"

namespace yolo::image {

std::pmr::memory_resource& LargeBlocks();

// Unset bytes from LargeBlocks, or RESOURCE_EXHAUSTED.
absl::StatusOr<Pixels> AllocatePixels(size_t bytes);

// `to` has room for them all.
void CopyPieces(const absl::Cord& pieces, uint8_t* to);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_LARGE_BLOCKS_H_

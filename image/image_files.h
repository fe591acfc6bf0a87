#ifndef YOLO_IMAGE_IMAGE_FILES_H_
#define YOLO_IMAGE_IMAGE_FILES_H_

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"

namespace yolo::image {

// The files in and below `folder` whose endings name a format that can be decoded, in any letter
// case, sorted. Hidden files and folders (macOS's "._x.jpg" among them) are passed over.
absl::StatusOr<std::vector<std::filesystem::path>> FindImages(const std::filesystem::path& folder);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_IMAGE_FILES_H_

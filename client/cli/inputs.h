#ifndef YOLO_CLIENT_CLI_INPUTS_H_
#define YOLO_CLIENT_CLI_INPUTS_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace yolo::client {

struct Input {
  std::filesystem::path path;
  std::filesystem::path name;  // The path below the folder that was given, or the file's own name.
  absl::Status listing;        // Why `path`, a folder, gave no images.

  // Failures leave it to the caller to name the path.
  absl::StatusOr<std::string> Read(uint64_t max_bytes) const;
};

// Files as they are given, whatever their endings; folders replaced by the images in and below
// them.
std::vector<Input> ListInputs(const std::vector<std::string>& paths);

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_INPUTS_H_

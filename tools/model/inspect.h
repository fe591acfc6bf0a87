// `yolo-model inspect`: what a .yolo file holds.
#ifndef YOLO_TOOLS_MODEL_INSPECT_H_
#define YOLO_TOOLS_MODEL_INSPECT_H_

#include <filesystem>
#include <string>

#include "absl/status/status.h"
#include "model/network.h"

namespace yolo::tools {

// Prints to stdout.
absl::Status Inspect(const std::filesystem::path& path, bool json);

// "416x416 RGB, letterboxed with 128".
std::string DescribeInput(const model::Network& network);

// As flags and JSON spell it.
std::string FitName(image::Fit fit);

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_INSPECT_H_

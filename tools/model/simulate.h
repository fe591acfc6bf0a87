#ifndef YOLO_TOOLS_MODEL_SIMULATE_H_
#define YOLO_TOOLS_MODEL_SIMULATE_H_

#include <filesystem>
#include <string>

#include "absl/status/status.h"

namespace yolo::tools {

struct SimulateOptions {
  std::filesystem::path model;
  std::filesystem::path image;
  std::string board;  // A known one.
  int batch = 1;      // Of shifted copies of the image.
  bool interpret = false;
  bool json = false;
};

// Runs an image through a board's core, compares every layer and the boxes with the CPU engine, and
// prints the counts of cycles. Fails, after printing, unless all is bit-exact.
absl::Status Simulate(const SimulateOptions& options);

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_SIMULATE_H_

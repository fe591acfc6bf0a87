// `yolo-model bench`: how long the CPU engine takes over every layer of one image, without the
// head.
#ifndef YOLO_TOOLS_MODEL_BENCH_H_
#define YOLO_TOOLS_MODEL_BENCH_H_

#include <filesystem>
#include <string>

#include "absl/status/status.h"

namespace yolo::tools {

struct BenchOptions {
  std::filesystem::path model;
  int threads = 1;
  std::string isa = "auto";
  double seconds = 2;
  bool json = false;
};

// Prints to stdout.
absl::Status Bench(const BenchOptions& options);

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_BENCH_H_

#ifndef YOLO_TOOLS_MODEL_GATE_COMPARE_H_
#define YOLO_TOOLS_MODEL_GATE_COMPARE_H_

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/quantize/quantize.h"
#include "tools/model/gate/agreement.h"

namespace yolo::tools {

struct Comparison {
  Agreement agreement;
  // By layer: the root mean square of its error, over that of its float values about their means.
  std::vector<double> noise;
};

// Runs `images` through both the float and the CPU engine, and shows a Progress of `doing`.
absl::StatusOr<Comparison> Compare(const model::Graph& graph, const model::Quantized& quantized,
                                   const std::string& doing,
                                   std::span<const std::filesystem::path> images, WorkerPool& pool);

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_GATE_COMPARE_H_

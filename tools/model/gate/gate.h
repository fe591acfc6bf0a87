#ifndef YOLO_TOOLS_MODEL_GATE_GATE_H_
#define YOLO_TOOLS_MODEL_GATE_GATE_H_

#include <filesystem>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "model/graph.h"
#include "model/plan.h"
#include "system/worker_pool.h"

namespace yolo::tools {

// Calibrates on `images`, quantises, and compares the result with float. Without a `precision` it
// takes int8 if that is safe, and otherwise int16. Reports on stderr. Fails rather than return a
// Plan that has collapsed, unless its weights are not `trained`.
absl::StatusOr<model::Plan> QuantizeAndJudge(const model::Graph& graph,
                                             const std::vector<std::filesystem::path>& images,
                                             std::optional<Precision> precision, bool trained,
                                             WorkerPool& pool);

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_GATE_GATE_H_

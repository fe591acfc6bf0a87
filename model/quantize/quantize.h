#ifndef YOLO_MODEL_QUANTIZE_QUANTIZE_H_
#define YOLO_MODEL_QUANTIZE_QUANTIZE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "model/graph.h"
#include "model/plan.h"
#include "model/quantize/calibrate.h"

namespace yolo::model {

// A code stands for step * (code - zero_point).
struct Scale {
  double step = 0;
  double zero_point = 0;  // The Plan's, before it was rounded.
};

// [layer][channel]
using Scales = std::vector<std::vector<Scale>>;

struct Quantized {
  Plan plan;      // Valid.
  Scales scales;  // Engines do not need them.
};

absl::StatusOr<Quantized> Quantize(const Graph& graph, const Statistics& statistics,
                                   Precision precision);

}  // namespace yolo::model

#endif  // YOLO_MODEL_QUANTIZE_QUANTIZE_H_

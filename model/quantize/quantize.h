#ifndef YOLO_MODEL_QUANTIZE_QUANTIZE_H_
#define YOLO_MODEL_QUANTIZE_QUANTIZE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "model/graph.h"
#include "model/plan.h"
#include "model/quantize/calibrate.h"

namespace yolo::model {

struct Quantized {
  Plan plan;  // Valid.
  // [layer][channel]: a code stands for step * (code - zero point). Engines do not need them.
  std::vector<std::vector<double>> steps;
};

absl::StatusOr<Quantized> Quantize(const Graph& graph, const Statistics& statistics,
                                   Precision precision);

}  // namespace yolo::model

#endif  // YOLO_MODEL_QUANTIZE_QUANTIZE_H_

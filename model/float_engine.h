// Runs a Graph in float, for calibration and for comparison. It serves no requests.
#ifndef YOLO_MODEL_FLOAT_ENGINE_H_
#define YOLO_MODEL_FLOAT_ENGINE_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "image/frame.h"
#include "model/graph.h"
#include "model/tensor.h"

namespace yolo::model {

using Reals = Tensor<float>;

// Shows each layer's output to `observe`, in order, and returns the head's outputs. Each sum is
// taken in one fixed order, whatever the processor's vector width.
std::vector<Reals> RunFloat(
    const Graph& graph, const image::Frame& frame,
    absl::FunctionRef<void(int layer, const Reals& output)> observe = [](int, const Reals&) {});

}  // namespace yolo::model

#endif  // YOLO_MODEL_FLOAT_ENGINE_H_

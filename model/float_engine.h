// Runs a Graph in float, for calibration and for comparison. It serves no requests.
#ifndef YOLO_MODEL_FLOAT_ENGINE_H_
#define YOLO_MODEL_FLOAT_ENGINE_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "image/frame.h"
#include "model/float_kernels.h"

namespace yolo::model {

using LayerObserver = absl::FunctionRef<void(int layer, const Reals& output)>;

// Shows each layer's output to `observe`, in order. Returns the outputs by layer, of which only the
// head's are kept.
std::vector<Reals> RunFloat(
    const Graph& graph, const image::Frame& frame,
    LayerObserver observe = [](int, const Reals&) {});
// The same from a given output of layer 0.
std::vector<Reals> RunFloat(const Graph& graph, Reals input, LayerObserver observe);

// The head on what RunFloat gave, with logits exact to 2^-16. `options` must hold the extents.
std::vector<hls::Detection> DetectFloat(const Network& network, const std::vector<Reals>& outputs,
                                        const hls::Options& options);

}  // namespace yolo::model

#endif  // YOLO_MODEL_FLOAT_ENGINE_H_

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

// The input layer's values.
Reals Normalise(const Network& network, const image::Frame& frame);

// RunFloat a layer at a time, for a caller that keeps in step with another engine.
class FloatRun {
 public:
  FloatRun(const Graph& graph, Reals input);

  // That layer's output, which lasts until the next call. Layers are asked for in order.
  const Reals& AdvanceTo(int layer);
  // After the last layer, what RunFloat returns.
  std::vector<Reals> outputs() && { return std::move(outputs_); }

 private:
  const Graph& graph_;
  std::vector<int> last_readers_;
  std::vector<Reals> outputs_;
};

}  // namespace yolo::model

#endif  // YOLO_MODEL_FLOAT_ENGINE_H_

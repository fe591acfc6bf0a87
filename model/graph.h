// The float model, as imported.
#ifndef YOLO_MODEL_GRAPH_H_
#define YOLO_MODEL_GRAPH_H_

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/network.h"

namespace yolo::model {

// Empty unless the layer is weighted. Batch norm is already folded in.
struct FloatLayer {
  bool finite() const {
    const auto is_finite = [](float value) { return std::isfinite(value); };
    return std::ranges::all_of(weights, is_finite) && std::ranges::all_of(biases, is_finite);
  }

  std::vector<float> weights;  // Ordered as IntegerLayer::weights.
  std::vector<float> biases;   // Per output channel.

  bool operator==(const FloatLayer&) const = default;
};

// For a layer with a group for each channel: the mean of `taps` values.
inline FloatLayer AverageOver(int channels, int taps) {
  return {std::vector(static_cast<size_t>(channels) * taps, 1 / static_cast<float>(taps)),
          std::vector<float>(channels)};
}

struct Graph {
  Network network;
  std::vector<FloatLayer> layers;  // Parallel to network.layers.

  bool operator==(const Graph&) const = default;
};

}  // namespace yolo::model

#endif  // YOLO_MODEL_GRAPH_H_

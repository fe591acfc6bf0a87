#ifndef YOLO_MODEL_IMPORT_ONNX_LAYER_BUILDER_H_
#define YOLO_MODEL_IMPORT_ONNX_LAYER_BUILDER_H_

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "model/graph.h"
#include "model/import/onnx/view.h"

namespace yolo::model::onnx {

// Where one channel of a view comes from.
struct Pick {
  int layer = 0;
  int channel = 0;
  int step = 1;   // 2: every other row and column,
  int phase = 0;  // from row phase / 2 and column phase % 2 on.
};

// Grows a Graph's layers, as plainly as possible: Simplify fuses them later. Throws Refusals.
class LayerBuilder {
 public:
  explicit LayerBuilder(const Shape& input);

  // The next layers are named after this.
  void NameAfter(const std::string& node_name);

  const Shape& shape(int layer) const { return graph_.network.layers[layer].shape; }
  Graph& graph() { return graph_; }

  // Works out the layer's shape and name, and returns its index.
  int Append(Layer layer, FloatLayer parameters = {});
  // The mean of each channel.
  int AppendAverage(int input);

  // [1][channel][row][column]
  View Whole(int layer) const;
  // activation(view), in the view's shape. With kLinear, the same values as a plain view.
  View Activated(const View& view, Activation activation = Activation::kLinear, float slope = 0);

  // For a plain view of [1][channel][row][column] or [1][channel].
  std::vector<Pick> Picks(const View& view) const;
  // A layer whose output is `view`.
  int LayerFor(const View& view);

 private:
  View Scaled(const View& view, Activation activation, float slope);

  Graph graph_;
  std::string stem_;
  std::set<std::string> names_;
  // What Scaled has made of a layer, so that one value is never two layers.
  std::map<std::tuple<int, float, float, Activation, float>, int> scaled_;
  int64_t weights_ = 0;
  int64_t activations_ = 0;
};

}  // namespace yolo::model::onnx

#endif  // YOLO_MODEL_IMPORT_ONNX_LAYER_BUILDER_H_

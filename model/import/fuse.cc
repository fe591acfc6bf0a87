#include "model/import/fuse.h"

#include <utility>

namespace yolo::model {

Graph FusePools(Graph graph) {
  const std::vector<int> readers = ReaderCounts(graph.network);
  const std::vector<Layer> originals = std::exchange(graph.network.layers, {});
  std::vector<FloatLayer> parameters = std::exchange(graph.layers, {});
  std::vector<Layer>& layers = graph.network.layers;

  std::vector<int> new_index;
  for (size_t i = 0; i < originals.size(); ++i) {
    Layer layer = originals[i];
    for (int& input : layer.inputs) input = new_index[input];
    if (layer.op == Op::kMaxPool && layer.window.size == 2 && layer.window.stride == 2 &&
        layer.window.pad_before == 0 && readers[originals[i].inputs[0]] == 1) {
      Layer& source = layers[layer.inputs[0]];
      Layer fused = source;
      fused.pooled = true;
      if (source.op == Op::kConv && !source.pooled && OutputShape(layers, fused).ok()) {
        source.pooled = true;
        source.shape = layer.shape;
        new_index.push_back(layer.inputs[0]);
        continue;
      }
    }
    new_index.push_back(static_cast<int>(layers.size()));
    layers.push_back(std::move(layer));
    graph.layers.push_back(std::move(parameters[i]));
  }
  for (HeadOutput& output : graph.network.head.outputs) output.layer = new_index[output.layer];
  return graph;
}

}  // namespace yolo::model

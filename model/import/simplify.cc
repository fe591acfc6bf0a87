#include "model/import/simplify.h"

#include <algorithm>
#include <utility>

#include "model/shapes.h"

namespace yolo::model {
namespace {

template <typename Change>
void ChangeReferences(Network& network, const Change& change) {
  for (Layer& layer : network.layers) std::ranges::for_each(layer.inputs, change);
  for (HeadOutput& output : network.head.outputs) std::ranges::for_each(output.layers, change);
}

void DropUnused(Graph& graph) {
  std::vector<Layer>& layers = graph.network.layers;
  std::vector<bool> used(layers.size());
  used[0] = true;
  for (const int output : graph.network.head.Layers()) used[output] = true;
  for (size_t i = layers.size(); i-- > 0;) {
    for (const int input : layers[i].inputs) used[input] = used[input] || used[i];
  }
  std::vector<int> new_index(layers.size());
  int kept = 0;
  for (size_t i = 0; i < layers.size(); ++i) {
    if (!used[i]) continue;
    std::swap(layers[kept], layers[i]);
    std::swap(graph.layers[kept], graph.layers[i]);
    new_index[i] = kept++;
  }
  layers.resize(kept);
  graph.layers.resize(kept);
  ChangeReferences(graph.network, [&](int& index) { index = new_index[index]; });
}

// Each rule sees a layer that is the only reader of its only input. If it returns true, the input
// now does the work of both.
class Rewriter {
 public:
  explicit Rewriter(Graph& graph) : graph_(graph), layers_(graph.network.layers) {}

  void Apply(bool (Rewriter::*rule)(int)) {
    DropUnused(graph_);
    readers_ = ReaderCounts(graph_.network);
    for (int i = 1; i < std::ssize(layers_); ++i) {
      const int source = layers_[i].inputs[0];
      if (layers_[i].inputs.size() != 1 || readers_[source] != 1 || !(this->*rule)(i)) continue;
      ChangeReferences(graph_.network, [&](int& index) { index = index == i ? source : index; });
      readers_[source] = readers_[i];
    }
    DropUnused(graph_);
  }

  // Biases, batch norms and activations.
  bool FoldScale(int index) {
    const Layer& layer = layers_[index];
    const auto& [gains, offsets] = graph_.layers[index];
    if (layer.op != Op::kAdd) return false;
    int target = layer.inputs[0];
    // A maximum can change places with whatever never falls.
    if (layers_[target].op == Op::kMaxPool && IsMonotonic(layer.activation) &&
        std::ranges::min(gains) > 0) {
      target = layers_[target].inputs[0];
    }
    Layer& source = layers_[target];
    if (!source.weighted() || source.activation != Activation::kLinear || readers_[target] != 1)
      return false;
    auto& [weights, biases] = graph_.layers[target];
    const size_t terms = weights.size() / biases.size();
    for (size_t c = 0; c < biases.size(); ++c) {
      for (float& weight : std::span(weights).subspan(c * terms, terms)) weight *= gains[c];
      biases[c] = biases[c] * gains[c] + offsets[c];
    }
    source.activation = layer.activation;
    source.slope = layer.slope;
    return true;
  }

  bool FoldConvScale(int index) {
    return layers_[layers_[index].inputs[0]].op == Op::kConv && FoldScale(index);
  }

  bool FusePool(int index) {
    const Layer& pool = layers_[index];
    Layer& source = layers_[pool.inputs[0]];
    Layer fused = source;
    fused.pooled = true;
    if (pool.op != Op::kMaxPool || pool.window.size != 2 || pool.window.stride != 2 ||
        pool.window.pad_before != 0 || source.op != Op::kConv || source.pooled ||
        !OutputShape(layers_, fused).ok()) {
      return false;
    }
    source.pooled = true;
    source.shape = pool.shape;
    return true;
  }

  // Beside saving work, this spares the classes' maps from being rounded and clipped one by one.
  bool AverageFirst(int index) {
    Layer& average = layers_[index];
    const int before = average.inputs[0];
    Layer& conv = layers_[before];
    if (average.op != Op::kDense || average.groups == 1 || conv.op != Op::kConv ||
        conv.groups != 1 || conv.window != Window{} || conv.activation != Activation::kLinear) {
      return false;
    }
    const Shape in = graph_.network.InputShape(conv);
    std::swap(conv.name, average.name);
    conv.op = Op::kDense;
    conv.shape = {in.channels, 1, 1};
    conv.groups = in.channels;
    average.groups = 1;
    graph_.layers[index] =
        std::exchange(graph_.layers[before], AverageOver(in.channels, in.pixels()));
    return false;
  }

 private:
  static bool IsMonotonic(Activation activation) {
    return activation != Activation::kSilu && activation != Activation::kMish &&
           activation != Activation::kHardSwish;
  }

  Graph& graph_;
  std::vector<Layer>& layers_;
  std::vector<int> readers_;
};

}  // namespace

Graph Simplify(Graph graph) {
  Rewriter rewriter(graph);
  // A conv's own scales fold first. Those after an average must wait until it has moved.
  rewriter.Apply(&Rewriter::FoldConvScale);
  rewriter.Apply(&Rewriter::AverageFirst);
  rewriter.Apply(&Rewriter::FoldScale);
  rewriter.Apply(&Rewriter::FusePool);
  return graph;
}

}  // namespace yolo::model

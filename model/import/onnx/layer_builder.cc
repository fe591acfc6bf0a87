#include "model/import/onnx/layer_builder.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "model/shapes.h"

namespace yolo::model::onnx {
namespace {

constexpr size_t kMaxNameBytes = 80;
// Fusing leaves about a third of them.
constexpr int kMaxUnfusedLayers = 4 * kMaxLayers;

}  // namespace

LayerBuilder::LayerBuilder(const Shape& input) : names_{"input"} {
  graph_.network.layers.push_back({.name = "input", .shape = input});
  graph_.layers.emplace_back();
}

void LayerBuilder::NameAfter(const std::string& node_name) {
  stem_ = node_name.substr(node_name.starts_with('/') ? 1 : 0, kMaxNameBytes);
  std::ranges::replace_if(stem_, std::not_fn(absl::ascii_isgraph), '_');
}

int LayerBuilder::Append(Layer layer, FloatLayer parameters) {
  std::vector<Layer>& layers = graph_.network.layers;
  const absl::StatusOr<Shape> out = OutputShape(layers, layer);
  Require(out.ok(), out.status().message());
  layer.shape = *out;
  for (int i = 0; !layer.weighted() && i < std::ssize(layers); ++i) {
    if (layer.inputs != layers[i].inputs) continue;
    layer.name = layers[i].name;
    if (layer == layers[i]) return i;
  }
  weights_ += std::ssize(parameters.weights);
  Require(weights_ <= kMaxWeights && std::ssize(layers) < kMaxUnfusedLayers,
          "with it the network has too many layers or weights");
  activations_ += layer.shape.size();
  Require(activations_ <= 4 * kMaxActivations,
          "with it the layers hold too many values per image. Use a smaller input size.");
  Require(parameters.finite(),
          "a weight is not finite. The file is damaged, or training diverged.");
  layer.name = stem_;
  if (names_.contains(layer.name)) layer.name = absl::StrCat(stem_, "#", layers.size());
  names_.insert(layer.name);
  layers.push_back(std::move(layer));
  graph_.layers.push_back(std::move(parameters));
  return static_cast<int>(layers.size()) - 1;
}

int LayerBuilder::AppendAverage(int input) {
  const Shape in = shape(input);
  if (in.pixels() == 1) return input;
  return Append(
      {.op = Op::kDense, .inputs = {input}, .shape = {in.channels}, .groups = in.channels},
      AverageOver(in.channels, in.pixels()));
}

View LayerBuilder::Whole(int layer) const {
  const Shape& out = shape(layer);
  return {.dims = {1, out.channels, out.height, out.width}, .layer = layer};
}

// Scales and activates, whole, each layer that the view draws on.
View LayerBuilder::Scaled(const View& view, Activation activation, float slope) {
  Require(view.scores == nullptr, "it cannot be applied to attention scores");
  const float gain = view.unscaled() ? 1 : static_cast<float>(view.gain);
  const float offset = view.unscaled() ? 0 : static_cast<float>(view.offset);
  Require(std::isfinite(gain) && std::isfinite(offset), "a scale before it is not finite");
  const auto scaled = [&](int layer) {
    int& made = scaled_[{layer, gain, offset, activation, slope}];
    if (made == 0) {
      const int channels = shape(layer).channels;
      made = Append({.op = Op::kAdd, .inputs = {layer}, .activation = activation, .slope = slope},
                    {std::vector(channels, gain), std::vector(channels, offset)});
    }
    return made;
  };
  if (view.elements == nullptr) return {.dims = view.dims, .layer = scaled(view.layer)};
  Array<Element> array = ElementsOf(view);
  int from = -1;
  int to = -1;
  for (Element& element : array.values) {
    if (std::exchange(from, LayerOf(element)) != LayerOf(element)) to = scaled(from);
    element = ElementOf(to, IndexOf(element));
  }
  return WithElements({}, std::move(array));
}

View LayerBuilder::Activated(const View& view, Activation activation, float slope) {
  View source = view;
  if (view.gate != Gate::kNone) {
    Require(view.gate == Gate::kSigmoid,
            "its input is a Softplus or HardSigmoid outside a Mish or HardSwish");
    source = Scaled({view.dims, view.layer, view.elements}, Activation::kSigmoid, 0);
    source.gain = view.gain;
    source.offset = view.offset;
  }
  if (activation == Activation::kLinear && source.plain()) return source;
  return Scaled(source, activation, slope);
}

std::vector<Pick> LayerBuilder::Picks(const View& view) const {
  Dims dims = view.dims;
  if (dims.size() == 2) dims.resize(4, 1);
  Require(dims.size() == 4 && dims[0] == 1 && Count(dims) > 0, "its input is ", Text(view.dims),
          ", but must be one image's channels, rows and columns");
  Require(dims[1] <= kMaxChannels, "its input has over ", kMaxChannels, " channels");
  const int height = static_cast<int>(dims[2]);
  const int width = static_cast<int>(dims[3]);
  const auto element = [&](int64_t at) {
    return view.elements != nullptr ? (*view.elements)[at] : ElementOf(view.layer, at);
  };
  std::vector<Pick> picks;
  for (int64_t at = 0; at < Count(dims);) {
    const Element first = element(at);
    const Shape& from = shape(LayerOf(first));
    const int step = from.width / width;
    const int top = IndexOf(first) % from.pixels() / from.width;
    const int left = IndexOf(first) % from.width;
    bool fits = step <= 2 && from.width == step * width && from.height == step * height &&
                top < step && left < step;
    if (view.elements == nullptr && step == 1) {
      at += from.pixels();
    } else {
      for (int y = 0; fits && y < height; ++y) {
        for (int x = 0; x < width; ++x)
          fits &= element(at++) == first + (y * from.width + x) * step;
      }
    }
    Require(fits, "the nodes before it move pixels in a way that is not supported");
    picks.push_back({LayerOf(first), IndexOf(first) / from.pixels(), step, 2 * top + left});
  }
  return picks;
}

int LayerBuilder::LayerFor(const View& view) {
  std::vector<Pick> picks = Picks(Activated(view));
  for (Pick& pick : picks) {
    if (pick.step == 1) continue;
    pick = {Append({.op = Op::kSpaceToDepth, .inputs = {pick.layer}}),
            pick.phase * shape(pick.layer).channels + pick.channel};
  }
  std::vector<int> parts;
  for (int first = 0, count = 0; first < std::ssize(picks); first += count) {
    const Pick& start = picks[first];
    for (count = 1; first + count < std::ssize(picks); ++count) {
      const Pick& next = picks[first + count];
      if (next.layer != start.layer || next.channel != start.channel + count) break;
    }
    if (std::ssize(parts) == kMaxInputs) parts = {Append({.op = Op::kConcat, .inputs = parts})};
    parts.push_back(count == shape(start.layer).channels
                        ? start.layer
                        : Append({.op = Op::kSlice,
                                  .inputs = {start.layer},
                                  .shape = {count},
                                  .first_channel = start.channel}));
  }
  return parts.size() == 1 ? parts[0] : Append({.op = Op::kConcat, .inputs = parts});
}

}  // namespace yolo::model::onnx

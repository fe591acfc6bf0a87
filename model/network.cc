#include "model/network.h"

#include <cmath>

namespace yolo::model {

Anchor Anchor::InPixels(double width, double height) {
  return {static_cast<int>(std::lround(width * hls::kSubpixels)),
          static_cast<int>(std::lround(height * hls::kSubpixels))};
}

std::vector<int> Head::Layers() const {
  std::vector<int> all;
  for (const HeadOutput& output : outputs)
    all.insert(all.end(), output.layers.begin(), output.layers.end());
  return all;
}

void Network::NumberClasses(int count) {
  labels.clear();
  for (int c = 0; c < count; ++c) labels.push_back(std::to_string(c));
}

int Network::Taps(const Layer& layer) const {
  return layer.op == Op::kDense ? InputShape(layer).pixels()
                                : layer.window.size * layer.window.size;
}

int Network::Terms(const Layer& layer) const {
  if (layer.op == Op::kAdd) return static_cast<int>(layer.inputs.size());
  return layer.weighted() ? InputShape(layer).channels / layer.groups * Taps(layer) : 0;
}

int64_t Network::Macs(const Layer& layer) const {
  if (layer.op == Op::kAttention)
    return (InputShape(layer).size() + layer.shape.size()) * layer.shape.pixels();
  if (layer.op == Op::kAdd) return 0;
  return layer.shape.size() * Terms(layer) * (layer.pooled ? 4 : 1);
}

int64_t Network::Macs() const {
  int64_t macs = 0;
  for (const Layer& layer : layers) macs += Macs(layer);
  return macs;
}

bool Network::IsDepthwise(const Layer& layer) const {
  return layer.op == Op::kConv && layer.groups > 1 && layer.groups == layer.shape.channels &&
         layer.groups == InputShape(layer).channels;
}

ChannelRef Network::TermSource(const Layer& layer, int channel, int term) const {
  if (layer.op == Op::kAdd) return {layer.inputs[term], channel};
  const int group = channel / (layer.shape.channels / layer.groups);
  return {layer.inputs[0],
          group * (InputShape(layer).channels / layer.groups) + term / Taps(layer)};
}

ChannelRef Network::MovedFrom(const Layer& layer, int channel) const {
  if (layer.op == Op::kAttention) return {layer.inputs[2], channel};
  if (layer.op == Op::kSpaceToDepth || layer.op == Op::kReorg) {
    const Shape& in = InputShape(layer);
    const int64_t first = SourceIndex(layer.op, in, int64_t{channel} * layer.shape.pixels());
    return {layer.inputs[0], static_cast<int>(first / in.pixels())};
  }
  if (layer.op == Op::kSlice) channel += layer.first_channel;
  const int* source = layer.inputs.data();
  for (; channel >= layers[*source].shape.channels; ++source)
    channel -= layers[*source].shape.channels;
  return {*source, channel};
}

int64_t SourceIndex(Op op, const Shape& in, int64_t index) {
  // Darknet does a space-to-depth too, but takes its input's memory for a quarter of the channels
  // at twice the width and height.
  const Shape seen = op == Op::kReorg ? Shape{in.channels / 4, 2 * in.height, 2 * in.width} : in;
  const int width = seen.width / 2;
  const int64_t map = index / (seen.pixels() / 4);
  const int64_t pixel = index % (seen.pixels() / 4);
  const int64_t phase = map / seen.channels;
  return map % seen.channels * seen.pixels() + (2 * (pixel / width) + phase / 2) * seen.width +
         2 * (pixel % width) + phase % 2;
}

std::string KindName(const Network& network, const Layer& layer) {
  constexpr std::array kNames = {"input", "conv",  "add",         "maxpool", "upsample", "concat",
                                 "slice", "dense", "space2depth", "reorg",   "attention"};
  if (network.IsDepthwise(layer)) return "depthwise";
  if (layer.pooled) return "conv+pool";
  if (layer.op == Op::kDense && layer.groups > 1) return "average";
  return kNames[static_cast<int>(layer.op)];
}

std::string HeadName(hls::HeadKind kind) {
  constexpr std::array kNames = {"yolo",   "region",  "yolov5",    "yolox",
                                 "yolov8", "yolov10", "classifier"};
  return kNames[static_cast<int>(kind)];
}

std::string ActivationName(const Layer& layer) {
  constexpr std::array kNames = {"linear", "leaky", "silu",      "sigmoid",
                                 "tanh",   "mish",  "hardswish", "relu6"};
  if (layer.activation == Activation::kLeaky && layer.slope == 0) return "relu";
  return kNames[static_cast<int>(layer.activation)];
}

std::vector<int> LastReaders(const Network& network) {
  const int count = static_cast<int>(network.layers.size());
  std::vector<int> last(count);
  for (int i = 0; i < count; ++i) {
    last[i] = i;
    for (const int input : network.layers[i].inputs) last[input] = i;
  }
  for (const int output : network.head.Layers()) last[output] = count;
  return last;
}

std::vector<int> ReaderCounts(const Network& network) {
  std::vector<int> counts(network.layers.size());
  for (const Layer& layer : network.layers) {
    for (const int input : layer.inputs) ++counts[input];
  }
  for (const int output : network.head.Layers()) ++counts[output];
  return counts;
}

}  // namespace yolo::model

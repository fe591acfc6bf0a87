#include "model/network.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/str_format.h"
#include "kernels/hls/detection.h"
#include "kernels/hls/head_limits.h"
#include "system/status.h"

namespace yolo::model {
namespace {

constexpr int kMaxLayers = 4096;
constexpr int kMaxSide = 8192;
constexpr int kMaxChannels = 32768;
constexpr int kMaxConvSize = 7;
constexpr int kMaxPoolSize = 31;
constexpr int kMaxUpsampling = 16;
constexpr int kMaxInputs = 16;
// Over all layers. It keeps every offset into an engine's memory within 31 bits.
constexpr int64_t kMaxActivations = int64_t{1} << 29;
// It keeps the float weights within the 2 GB that a stored message can hold.
constexpr int64_t kMaxWeights = int64_t{1} << 28;

std::string Text(const Shape& shape) {
  return absl::StrFormat("%dx%dx%d", shape.width, shape.height, shape.channels);
}

absl::StatusOr<Shape> Windowed(const Shape& in, const Window& window, int max_size) {
  if (window.size < 1 || window.size > max_size) {
    return Invalid("size ", window.size, " is not supported; it can be 1 to ", max_size);
  }
  if (window.stride < 1 || window.stride > 2) {
    return Invalid("stride ", window.stride, " is not supported; it can be 1 or 2");
  }
  if (std::min(window.pad_before, window.pad_after) < 0 ||
      std::max(window.pad_before, window.pad_after) >= window.size) {
    return Invalid("the padding must be from 0 to ", window.size - 1, " for size ", window.size);
  }
  return Shape{in.channels, window.Positions(in.height), window.Positions(in.width)};
}

absl::StatusOr<Shape> ConvShape(const Shape& in, const Layer& layer) {
  if (layer.groups < 1 || in.channels % layer.groups != 0 ||
      layer.shape.channels % layer.groups != 0) {
    return Invalid(layer.groups, " groups do not divide ", in.channels, " input and ",
                   layer.shape.channels, " output channels");
  }
  ASSIGN_OR_RETURN(const Shape out, Windowed(in, layer.window, kMaxConvSize));
  if (!layer.pooled) return Shape{layer.shape.channels, out.height, out.width};
  if (out.height % 2 != 0 || out.width % 2 != 0 || IsCurve(layer.activation) || layer.groups != 1 ||
      layer.window.stride != 1) {
    return Invalid("only a dense convolution with stride 1, even sides and no curve can be pooled");
  }
  return Shape{layer.shape.channels, out.height / 2, out.width / 2};
}

absl::StatusOr<Shape> JoinedShape(std::span<const Layer> earlier, const Layer& layer) {
  const Shape& first = earlier[layer.inputs[0]].shape;
  Shape joined{0, first.height, first.width};
  for (const int input : layer.inputs) {
    const Shape& shape = earlier[input].shape;
    if (shape.height != first.height || shape.width != first.width ||
        (layer.op == Op::kAdd && shape != first)) {
      return Invalid("its inputs differ in shape: ", Text(first), " and ", Text(shape));
    }
    joined.channels += shape.channels;
  }
  return layer.op == Op::kAdd ? first : joined;
}

absl::StatusOr<Shape> UnboundedShape(std::span<const Layer> earlier, const Layer& layer) {
  const Shape& in = earlier[layer.inputs[0]].shape;
  switch (layer.op) {
    case Op::kConv:
      return ConvShape(in, layer);
    case Op::kAdd:
    case Op::kConcat:
      return JoinedShape(earlier, layer);
    case Op::kMaxPool:
      return Windowed(in, layer.window, kMaxPoolSize);
    case Op::kUpsample:
      if (layer.window.stride < 1 || layer.window.stride > kMaxUpsampling) {
        return Invalid("upsampling can be by 1 to ", kMaxUpsampling, ", not ", layer.window.stride);
      }
      return Shape{in.channels, in.height * layer.window.stride, in.width * layer.window.stride};
    case Op::kSlice:
      if (layer.first_channel < 0 || layer.shape.channels > in.channels - layer.first_channel) {
        return Invalid("it takes channels that its input of ", Text(in), " does not have");
      }
      return Shape{layer.shape.channels, in.height, in.width};
    case Op::kInput:
      break;
  }
  return Invalid("operator ", static_cast<int>(layer.op), " cannot stand here");
}

absl::Status CheckBounds(const Shape& shape) {
  if (std::min({shape.channels, shape.height, shape.width}) < 1 || shape.channels > kMaxChannels ||
      std::max(shape.height, shape.width) > kMaxSide) {
    return Invalid("its output would be ", Text(shape), ", but sides must be 1 to ", kMaxSide,
                   " and channels 1 to ", kMaxChannels);
  }
  return absl::OkStatus();
}

absl::Status ValidateLayer(const std::vector<Layer>& layers, int index) {
  const Layer& layer = layers[index];
  ASSIGN_OR_RETURN(const Shape shape, OutputShape(std::span(layers).first(index), layer));
  if (shape != layer.shape) return Invalid("it gives ", Text(shape), ", not ", Text(layer.shape));
  const Activation last = layer.weighted() ? Activation::kHardSwish : Activation::kLinear;
  if (layer.activation < Activation::kLinear || layer.activation > last ||
      !(layer.slope >= 0 && layer.slope <= 1)) {
    return Invalid("its activation is not valid");
  }
  if (layer.op != Op::kConv && (layer.pooled || layer.groups != 1)) {
    return Invalid("only a convolution can be pooled or grouped");
  }
  if (layer.op == Op::kAdd && layer.window != Window{}) return Invalid("a sum has no window");
  return absl::OkStatus();
}

absl::Status ValidateHead(const Network& network) {
  const int classes = static_cast<int>(network.labels.size());
  if (classes < 1 || classes > hls::kMaxClasses) {
    return Invalid(classes, " classes; a model can have 1 to ", hls::kMaxClasses);
  }
  const Head& head = network.head;
  if (head.outputs.empty() || std::ssize(head.outputs) > hls::kMaxGrids) {
    return Invalid(head.outputs.size(), " detection outputs; it can have 1 to ", hls::kMaxGrids);
  }
  if (head.top_k < 1 || head.top_k > hls::kMaxTopK) {
    return Invalid("top-K is ", head.top_k, "; it can be 1 to ", hls::kMaxTopK);
  }
  for (const HeadOutput& output : head.outputs) {
    const int anchors = static_cast<int>(output.anchors.size());
    if (output.layer < 1 || output.layer >= std::ssize(network.layers) ||
        anchors > hls::kMaxAnchors ||
        network.layers[output.layer].shape.channels != anchors * (hls::kFirstClass + classes)) {
      return Invalid("a detection output does not fit its layer");
    }
    if (output.xy_scale < 1 || output.xy_scale > hls::kMaxXyScale) {
      return Invalid("the scale of box centres must be above 0 and at most ",
                     hls::kMaxXyScale / hls::kOne);
    }
    for (const Anchor& anchor : output.anchors) {
      if (std::min(anchor.width, anchor.height) < 1 ||
          std::max(anchor.width, anchor.height) > hls::kMaxBoxSide) {
        return Invalid("an anchor's sides must be above 0 and at most ",
                       hls::kMaxBoxSide / hls::kSubpixels, " pixels");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

int Network::Terms(const Layer& layer) const {
  if (layer.op == Op::kAdd) return static_cast<int>(layer.inputs.size());
  if (layer.op != Op::kConv) return 0;
  return InputShape(layer).channels / layer.groups * layer.window.size * layer.window.size;
}

int64_t Network::Macs(const Layer& layer) const {
  if (layer.op != Op::kConv) return 0;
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
  return {layer.inputs[0], group * (InputShape(layer).channels / layer.groups) +
                               term / (layer.window.size * layer.window.size)};
}

ChannelRef Network::MovedFrom(const Layer& layer, int channel) const {
  if (layer.op == Op::kSlice) channel += layer.first_channel;
  const int* source = layer.inputs.data();
  for (; channel >= layers[*source].shape.channels; ++source)
    channel -= layers[*source].shape.channels;
  return {*source, channel};
}

std::string KindName(const Network& network, const Layer& layer) {
  switch (layer.op) {
    case Op::kInput:
      return "input";
    case Op::kConv:
      return network.IsDepthwise(layer) ? "depthwise" : layer.pooled ? "conv+pool" : "conv";
    case Op::kAdd:
      return "add";
    case Op::kMaxPool:
      return "maxpool";
    case Op::kUpsample:
      return "upsample";
    case Op::kConcat:
      return "concat";
    case Op::kSlice:
      break;
  }
  return "slice";
}

std::string ActivationName(const Layer& layer) {
  constexpr std::array kNames = {"linear", "leaky", "silu", "sigmoid", "tanh", "mish", "hardswish"};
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
  for (const HeadOutput& output : network.head.outputs) last[output.layer] = count;
  return last;
}

std::vector<int> ReaderCounts(const Network& network) {
  std::vector<int> counts(network.layers.size());
  for (const Layer& layer : network.layers) {
    for (const int input : layer.inputs) ++counts[input];
  }
  for (const HeadOutput& output : network.head.outputs) ++counts[output.layer];
  return counts;
}

absl::StatusOr<Shape> OutputShape(std::span<const Layer> earlier, const Layer& layer) {
  const int most = layer.op == Op::kAdd || layer.op == Op::kConcat ? kMaxInputs : 1;
  if (layer.inputs.empty() || std::ssize(layer.inputs) > most) {
    return Invalid("it has ", layer.inputs.size(), " inputs, but takes at least 1 and at most ",
                   most);
  }
  for (const int input : layer.inputs) {
    if (input < 0 || input >= std::ssize(earlier))
      return Invalid("an input is not an earlier layer");
  }
  ASSIGN_OR_RETURN(const Shape shape, UnboundedShape(earlier, layer));
  RETURN_IF_ERROR(CheckBounds(shape));
  return shape;
}

absl::StatusOr<Layer> InputLayer(const image::FrameFormat& format) {
  if (format.channels != 1 && format.channels != 3) {
    return Invalid("the input has ", format.channels, " channels; it can have 1 or 3");
  }
  if (format.fit < image::Fit::kStretch || format.fit > image::Fit::kTopLeft) {
    return Invalid("the input's fit is not valid");
  }
  const Layer layer{.name = "input", .shape = {format.channels, format.height, format.width}};
  RETURN_IF_ERROR(About("the input", CheckBounds(layer.shape)));
  return layer;
}

absl::Status Validate(const Network& network) {
  const std::vector<Layer>& layers = network.layers;
  if (layers.size() < 2 || layers.size() > kMaxLayers) {
    return Invalid(layers.size(), " layers; a model can have 2 to ", kMaxLayers);
  }
  ASSIGN_OR_RETURN(const Layer input, InputLayer(network.input));
  if (layers[0] != input) return Invalid("the first layer is not the input");
  std::set<std::string_view> names = {input.name};
  int64_t activations = 0;
  int64_t weights = 0;
  for (int i = 1; i < std::ssize(layers); ++i) {
    if (!names.insert(layers[i].name).second) return Invalid("two layers share a name");
    RETURN_IF_ERROR(About("layer " + layers[i].name, ValidateLayer(layers, i)));
    activations += layers[i].shape.size();
    weights += network.Weights(layers[i]);
  }
  if (weights > kMaxWeights) {
    return Invalid("it has ", WithCommas(weights), " weights, over the limit of ",
                   WithCommas(kMaxWeights));
  }
  if (activations > kMaxActivations) {
    return Invalid("its layers hold ", WithCommas(activations),
                   " values per image, over the limit of ", WithCommas(kMaxActivations),
                   ". Use a smaller input size.");
  }
  return ValidateHead(network);
}

}  // namespace yolo::model

#include "model/shapes.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_format.h"
#include "kernels/attention.h"
#include "system/status.h"

namespace yolo::model {
namespace {

constexpr int kMaxSide = 8192;
constexpr int kMaxPoolSize = 31;
constexpr int kMaxUpsampling = 16;
constexpr size_t kMaxLayersPerGrid = 3;  // Boxes, objectness and classes.

std::string Text(const Shape& shape) {
  return absl::StrFormat("%dx%dx%d", shape.width, shape.height, shape.channels);
}

absl::StatusOr<Shape> Windowed(const Shape& in, const Layer& layer) {
  RETURN_IF_ERROR(CheckWindow(layer.op, layer.window));
  return Shape{in.channels, layer.window.Positions(in.height), layer.window.Positions(in.width)};
}

absl::StatusOr<Shape> ConvShape(const Shape& in, const Layer& layer) {
  if (layer.groups < 1 || in.channels % layer.groups != 0 ||
      layer.shape.channels % layer.groups != 0) {
    return Invalid(layer.groups, " groups do not divide ", in.channels, " input and ",
                   layer.shape.channels, " output channels");
  }
  ASSIGN_OR_RETURN(const Shape out, Windowed(in, layer));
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
      return Invalid("its inputs differ in shape: ", Text(first), " and ", Text(shape),
                     shape.pixels() == first.pixels()
                         ? ""
                         : ". Most networks need an input size that is a multiple of 32.");
    }
    joined.channels += shape.channels;
  }
  return layer.op == Op::kAdd ? first : joined;
}

absl::StatusOr<Shape> DenseShape(const Shape& in, const Layer& layer) {
  if (layer.groups != 1 && (layer.groups != in.channels || layer.groups != layer.shape.channels)) {
    return Invalid("a dense layer has one group, or one for each channel");
  }
  if (in.size() / layer.groups * layer.shape.channels > kMaxWeights) {
    return Invalid("it has over ", WithCommas(kMaxWeights), " weights");
  }
  return Shape{layer.shape.channels, 1, 1};
}

absl::StatusOr<Shape> FoldedShape(const Layer& source, const Layer& layer) {
  const Shape& in = source.shape;
  if (in.height % 2 != 0 || in.width % 2 != 0)
    return Invalid("its input of ", Text(in), " has an odd side");
  if (layer.op == Op::kReorg && (in.channels % kReorgMixes != 0 || !source.weighted())) {
    return Invalid("it must follow a convolution or a sum with a multiple of 4 channels");
  }
  return Shape{4 * in.channels, in.height / 2, in.width / 2};
}

absl::StatusOr<Shape> AttentionShape(std::span<const Layer> earlier, const Layer& layer) {
  const Shape& queries = earlier[layer.inputs[0]].shape;
  const Shape& values = earlier[layer.inputs.back()].shape;
  if (layer.inputs.size() != 3 || earlier[layer.inputs[1]].shape != queries ||
      values.height != queries.height || values.width != queries.width || layer.groups < 1 ||
      queries.channels % layer.groups != 0 || values.channels % layer.groups != 0 ||
      !(layer.score_scale > 0 && std::isfinite(layer.score_scale))) {
    return Invalid("its queries, keys and values do not fit together");
  }
  if (values.pixels() > attention::kMaxPositions) {
    return Invalid("attention over ", values.pixels(), " positions; the limit is ",
                   attention::kMaxPositions);
  }
  return values;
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
      return Windowed(in, layer);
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
    case Op::kDense:
      return DenseShape(in, layer);
    case Op::kSpaceToDepth:
    case Op::kReorg:
      return FoldedShape(earlier[layer.inputs[0]], layer);
    case Op::kAttention:
      return AttentionShape(earlier, layer);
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
  const Activation last = layer.weighted() ? Activation::kRelu6 : Activation::kLinear;
  if (layer.activation < Activation::kLinear || layer.activation > last ||
      !(layer.slope >= 0 && layer.slope <= 1)) {
    return Invalid("its activation is not valid");
  }
  const bool windowed =
      layer.op == Op::kConv || layer.op == Op::kMaxPool || layer.op == Op::kUpsample;
  const bool grouped =
      layer.op == Op::kConv || layer.op == Op::kDense || layer.op == Op::kAttention;
  if ((layer.pooled && layer.op != Op::kConv) || (layer.groups != 1 && !grouped) ||
      (layer.window != Window{} && !windowed)) {
    return Invalid("it has a setting that its operator does not take");
  }
  return absl::OkStatus();
}

absl::Status ValidateOutput(const Network& network, const HeadOutput& output) {
  const hls::HeadKind kind = network.head.kind;
  const int anchors = static_cast<int>(output.anchors.size());
  const auto misfit = [] { return Invalid("an output of the head does not fit its layers"); };
  if (output.layers.empty() || output.layers.size() > kMaxLayersPerGrid ||
      hls::HasAnchors(kind) != (anchors > 0) || anchors > hls::kMaxAnchors) {
    return misfit();
  }
  for (const int layer : output.layers) {
    if (layer < 1 || layer >= std::ssize(network.layers)) return misfit();
  }
  const auto shape = JoinedShape(network.layers, {.op = Op::kConcat, .inputs = output.layers});
  if (!shape.ok() || (network.head.classifies() && shape->pixels() != 1) ||
      shape->channels !=
          std::max(anchors, 1) * (hls::FirstClass(kind) + std::ssize(network.labels))) {
    return misfit();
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
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckWindow(Op op, const Window& window) {
  const int max_size = op == Op::kConv ? kMaxConvSize : kMaxPoolSize;
  if (window.size < 1 || window.size > max_size) {
    return Invalid("size ", window.size, " is not supported; it can be 1 to ", max_size);
  }
  const int max_stride = op == Op::kConv ? 2 : kMaxPoolSize;
  if (window.stride < 1 || window.stride > max_stride) {
    return Invalid("stride ", window.stride, " is not supported; it can be 1 to ", max_stride);
  }
  if (std::min(window.pad_before, window.pad_after) < 0 ||
      std::max(window.pad_before, window.pad_after) >= window.size) {
    return Invalid("the padding must be from 0 to ", window.size - 1, " for size ", window.size);
  }
  return absl::OkStatus();
}

absl::Status ValidateHead(const Network& network) {
  const int classes = static_cast<int>(network.labels.size());
  if (classes < 1 || classes > hls::kMaxClasses) {
    return Invalid(classes, " classes; a model can have 1 to ", hls::kMaxClasses);
  }
  const Head& head = network.head;
  if (head.kind < hls::HeadKind::kYolo || head.kind > hls::HeadKind::kClassifier) {
    return Invalid("its kind of head is not valid");
  }
  const int most = head.classifies() ? 1 : hls::kMaxGrids;
  if (head.outputs.empty() || std::ssize(head.outputs) > most) {
    return Invalid("its head has ", head.outputs.size(), " outputs; it can have 1 to ", most);
  }
  if (head.top_k < 1 || head.top_k > hls::kMaxTopK) {
    return Invalid("top-K is ", head.top_k, "; it can be 1 to ", hls::kMaxTopK);
  }
  for (const HeadOutput& output : head.outputs) RETURN_IF_ERROR(ValidateOutput(network, output));
  return absl::OkStatus();
}

absl::StatusOr<Shape> OutputShape(std::span<const Layer> earlier, const Layer& layer) {
  const int most = layer.op == Op::kAdd || layer.op == Op::kConcat || layer.op == Op::kAttention
                       ? kMaxInputs
                       : 1;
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
  if (format.fit < image::Fit::kStretch || format.fit > image::Fit::kInnerCrop) {
    return Invalid("the input's fit is not valid");
  }
  if (format.bgr && format.channels == 1) return Invalid("a grey input has no order of colours");
  Layer layer{.name = "input", .shape = {format.channels, format.height, format.width}};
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
  for (int c = 0; c < 3; ++c) {
    const auto& [mean, deviation] = network.normalisation;
    if (!(mean[c] >= 0 && mean[c] <= 255 && deviation[c] > 0 && std::isfinite(deviation[c]))) {
      return Invalid("the input's mean must be from 0 to 255, and its deviation above 0");
    }
  }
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

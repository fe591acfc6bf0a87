// Convolutions, pools, padding and upsampling.
#include <algorithm>
#include <cmath>

#include "model/import/onnx/evaluate.h"
#include "model/import/onnx/lower.h"
#include "model/shapes.h"

namespace yolo::model::onnx {
namespace {

// Size and stride, which do not depend on the input.
Window ReadWindow(const Node& node, const Dims& kernel, Op op) {
  const Dims strides = node.Integers("strides", {1, 1});
  Require(kernel.size() == 2 && kernel[0] == kernel[1], "its window is ", Text(kernel),
          ", but must be a square");
  Require(strides.size() == 2 && strides[0] == strides[1], "its strides must be equal");
  Require(node.Integers("dilations", {1, 1}) == Dims{1, 1}, "dilation is not supported");
  const auto narrow = [](int64_t value) {
    return static_cast<int>(std::clamp<int64_t>(value, -1, 9999));
  };
  const Window window{narrow(kernel[0]), narrow(strides[0])};
  const absl::Status status = CheckWindow(op, window);
  Require(status.ok(), status.message());
  return window;
}

// `window` with the padding that the node asks for along one axis.
Window PaddedAlong(const Node& node, Window window, int axis, int length) {
  const std::string mode = node.Word("auto_pad", "NOTSET");
  if (mode == "SAME_UPPER" || mode == "SAME_LOWER") {
    const int total = std::max(window.size - 1 - (length - 1) % window.stride, 0);
    window.pad_before = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
    window.pad_after = total - window.pad_before;
    return window;
  }
  const Dims pads = node.Integers("pads", Dims(4));
  Require((mode == "NOTSET" || mode == "VALID") && pads.size() == 4 &&
              std::ranges::min(pads) >= 0 && std::ranges::max(pads) < window.size,
          "its padding must be from 0 to ", window.size - 1);
  window.pad_before = static_cast<int>(pads[axis]);
  window.pad_after = static_cast<int>(pads[axis + 2]);
  // Rounding up adds a position only if that starts within the input.
  const int next_start = window.Positions(length) * window.stride - window.pad_before;
  if (node.Integer("ceil_mode", 0) != 0 && next_start < length &&
      next_start - window.stride + window.size < length + window.pad_after) {
    window.pad_after = next_start + window.size - length;
  }
  return window;
}

// One padding for both axes. Padding that no position reaches makes no difference.
Window Padded(const Node& node, const Window& unpadded, const View& view) {
  Require(view.dims.size() == 4, "its input is ", Text(view.dims), ", but must have 4 axes");
  const int height = static_cast<int>(view.dims[2]);
  const int width = static_cast<int>(view.dims[3]);
  const Window down = PaddedAlong(node, unpadded, 0, height);
  const Window across = PaddedAlong(node, unpadded, 1, width);
  const Window& both = down.pad_after > across.pad_after ? down : across;
  Require(down.pad_before == across.pad_before &&
              both.Positions(height) == down.Positions(height) &&
              both.Positions(width) == across.Positions(width),
          "it must pad rows and columns alike");
  return both;
}

// A convolution of the four phases of a layer, as in YOLOX's Focus block, is one of twice the size
// and stride on that layer itself. Returns false unless `picks` are of that kind.
bool FoldPhases(const std::vector<Pick>& picks, const LayerBuilder& builder, Layer& layer,
                std::vector<float>& weights) {
  const int source = picks[0].layer;
  const int channels = builder.shape(source).channels;
  const Window was = layer.window;
  const Window window{2 * was.size, 2 * was.stride, 2 * was.pad_before, 2 * was.pad_after};
  const auto is_phase = [&](const Pick& pick) { return pick.layer == source && pick.step == 2; };
  if (layer.groups != 1 || std::ssize(picks) != 4 * channels ||
      !std::ranges::all_of(picks, is_phase) || !CheckWindow(Op::kConv, window).ok()) {
    return false;
  }
  std::vector<float> folded(weights.size());
  const float* weight = weights.data();
  for (int out = 0; out < layer.shape.channels; ++out) {
    for (const Pick& pick : picks) {
      for (int tap = 0; tap < was.size * was.size; ++tap) {
        const int row = 2 * (tap / was.size) + pick.phase / 2;
        const int column = 2 * (tap % was.size) + pick.phase % 2;
        folded[((out * channels + pick.channel) * window.size + row) * window.size + column] +=
            *weight++;
      }
    }
  }
  layer.inputs = {source};
  layer.window = window;
  weights = std::move(folded);
  return true;
}

bool Covers(const Window& window, const Shape& shape) {
  return window.size == shape.height && window.size == shape.width && window.pad_before == 0 &&
         window.Positions(shape.width) == 1;
}

View Depthwise(LayerBuilder& builder, int input, const Window& window, FloatLayer parameters) {
  const int channels = builder.shape(input).channels;
  return builder.Whole(builder.Append({.op = Op::kConv,
                                       .inputs = {input},
                                       .shape = {channels},
                                       .window = window,
                                       .groups = channels},
                                      std::move(parameters)));
}

// An adaptive average, as exporters write it for a map of any size and shape.
bool AveragesAll(const Lowering& call) {
  const Node& node = call.node;
  if (node.type != "AveragePool" || !call.IsData(0) || call.Data(0).dims.size() != 4) return false;
  const Dims& dims = call.Data(0).dims;
  return node.Integers("kernel_shape", {}) == Dims{dims[2], dims[3]} &&
         node.Integers("pads", Dims(4)) == Dims(4) &&
         node.Integers("dilations", {1, 1}) == Dims{1, 1} &&
         !node.Word("auto_pad", "").starts_with("SAME");
}

View Pool(const Lowering& call) {
  const Node& node = call.node;
  LayerBuilder& builder = call.builder;
  const Window unpadded = ReadWindow(node, node.Integers("kernel_shape", {}), Op::kMaxPool);
  const Window window = Padded(node, unpadded, call.Data(0));
  if (window == Window{}) return call.Data(0);
  const int input = builder.LayerFor(call.Data(0));
  if (node.type == "MaxPool") {
    return builder.Whole(builder.Append({.op = Op::kMaxPool, .inputs = {input}, .window = window}));
  }
  const Shape in = builder.shape(input);
  Require(window == unpadded ||
              (node.Integer("count_include_pad", 0) != 0 && node.Integer("ceil_mode", 0) == 0),
          "an average must count its padding (count_include_pad=1, ceil_mode=0)");
  return Depthwise(builder, input, window, AverageOver(in.channels, window.size * window.size));
}

// Zeros around the image are a convolution with a single tap.
View Pad(const Lowering& call) {
  const Dims pads = call.List("pads", 1).value_or(Dims{});
  if (std::ranges::count(pads, 0) == std::ssize(pads)) return call.Data(0);
  const float value = call.Optional(2) ? OnlyValue(call.Known(2)) : call.node.Real("value", 0);
  Require(call.node.Word("mode", "constant") == "constant" && value == 0 && !call.Optional(3) &&
              pads.size() == 8 && pads == Dims{0, 0, pads[2], pads[2], 0, 0, pads[6], pads[6]} &&
              std::ranges::min(pads) >= 0 && pads[2] + pads[6] < kMaxConvSize,
          "it must add up to ", kMaxConvSize - 1, " rows of zeros, and columns alike");
  const int after = static_cast<int>(pads[6]);
  const int size = static_cast<int>(pads[2]) + after + 1;
  const int input = call.builder.LayerFor(call.Data(0));
  const int channels = call.builder.shape(input).channels;
  FloatLayer parameters{std::vector<float>(channels * size * size), std::vector<float>(channels)};
  for (int c = 0; c < channels; ++c) parameters.weights[(c * size + after) * size + after] = 1;
  return Depthwise(call.builder, input, {size, 1, size - 1, size - 1}, std::move(parameters));
}

// Whether the node's way of rounding simply repeats each pixel.
bool Repeats(const Node& node, int factor) {
  if (node.type == "Upsample" || node.opset < 11 || factor == 1) return true;
  const std::string centres = node.Word("coordinate_transformation_mode", "half_pixel");
  const std::string rounding = node.Word("nearest_mode", "round_prefer_floor");
  if (centres == "asymmetric") {
    return rounding == "floor" || (rounding == "round_prefer_floor" && factor == 2);
  }
  if (centres == "tf_half_pixel_for_nn") return rounding == "floor";
  return centres.find("half_pixel") != std::string::npos && rounding.starts_with("round_");
}

View Resize(const Lowering& call) {
  const Node& node = call.node;
  Require(node.Word("mode", "nearest") == "nearest" &&
              node.Word("keep_aspect_ratio_policy", "stretch") == "stretch",
          "only nearest-neighbour upsampling is supported");
  const View& view = call.Data(0);
  std::vector<float> scales;
  if (node.Has("scales")) {
    scales = node.numbers.at("scales").values;
  } else if (const Numbers* sizes = call.Optional(3); sizes != nullptr && sizes->size() > 0) {
    scales = sizes->values;
    for (size_t i = 0; i < std::min(scales.size(), view.dims.size()); ++i) {
      scales[i] /= static_cast<float>(view.dims[i]);
    }
  } else {
    scales = call.Known(node.type == "Upsample" || node.opset < 11 ? 1 : 2).values;
  }
  const int factor =
      scales.size() == 4 && std::abs(scales[2]) < 9999 ? static_cast<int>(scales[2]) : 0;
  const auto whole = static_cast<float>(factor);
  Require(scales == std::vector{1.0F, 1.0F, whole, whole} && Repeats(node, factor),
          "it must repeat each pixel a whole number of times, alike along both axes");
  return call.builder.Whole(call.builder.Append({.op = Op::kUpsample,
                                                 .inputs = {call.builder.LayerFor(view)},
                                                 .window = {.stride = factor}}));
}

View Mean(const Lowering& call) {
  if (call.node.type == "ReduceMean") {
    Dims axes = call.List("axes", 1).value_or(Dims{});
    for (int64_t& axis : axes) axis = Axis(axis, 4);
    Require(axes == Dims{2, 3} || axes == Dims{3, 2}, "it must be over rows and columns");
  }
  Require(call.Data(0).dims.size() == 4, "its input must have 4 axes");
  View view = call.builder.Whole(call.builder.AppendAverage(call.builder.LayerFor(call.Data(0))));
  if (call.node.Integer("keepdims", 1) == 0) view.dims.resize(2);
  return view;
}

}  // namespace

View LowerConvolution(const Lowering& call) {
  const Node& node = call.node;
  LayerBuilder& builder = call.builder;
  Numbers weights = WeightsOf(call, 0);
  Require(weights.rank() == 4 && weights.size() > 0, "only two-dimensional ones are supported");
  const Window window = ReadWindow(node, {weights.dims[2], weights.dims[3]}, Op::kConv);
  const int channels = static_cast<int>(weights.dims[0]);
  const Numbers* biases = node.type == "Conv" ? call.Optional(2) : nullptr;
  FloatLayer parameters{std::move(weights.values),
                        biases != nullptr ? biases->values : std::vector<float>(channels)};

  const View view = builder.Activated(CentredData(call));
  const int64_t groups = node.Integer("group", 1);
  Layer layer{.op = Op::kConv, .shape = {channels}, .window = Padded(node, window, view)};
  Require(groups >= 1 && groups <= channels && weights.dims[1] * groups == view.dims[1] &&
              std::ssize(parameters.biases) == channels,
          "weights of ", Text(weights.dims), " do not fit its input of ", Text(view.dims));
  layer.groups = static_cast<int>(groups);
  if (!FoldPhases(builder.Picks(view), builder, layer, parameters.weights)) {
    layer.inputs = {builder.LayerFor(view)};
  }
  if (groups == 1 && Covers(layer.window, builder.shape(layer.inputs[0]))) {
    layer.op = Op::kDense;
    layer.window = {};
  }
  return builder.Whole(builder.Append(layer, std::move(parameters)));
}

View LowerResample(const Lowering& call) {
  const std::string& type = call.node.type;
  if (AveragesAll(call)) return Mean(call);
  if (type == "MaxPool" || type == "AveragePool") return Pool(call);
  if (type == "Resize" || type == "Upsample") return Resize(call);
  return type == "Pad" ? Pad(call) : Mean(call);
}

}  // namespace yolo::model::onnx

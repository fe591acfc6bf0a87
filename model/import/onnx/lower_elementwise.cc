// Operators that treat each element alone.
#include <cmath>

#include "model/import/onnx/evaluate.h"
#include "model/import/onnx/lower.h"
#include "model/import/onnx/read_tensor.h"

namespace yolo::model::onnx {
namespace {

View Affine(View view, double gain, double offset) {
  view.gain *= gain;
  view.offset = view.offset * gain + offset;
  return view;
}

// Whether some of the view's values are a weighted layer's sums, without an activation.
bool HoldsSums(const View& view, const std::vector<Layer>& layers) {
  std::vector<bool> drawn_on(layers.size());
  if (view.elements == nullptr) {
    drawn_on[view.layer] = true;
  } else {
    for (const Element element : *view.elements) drawn_on[LayerOf(element)] = true;
  }
  for (size_t i = layers.size(); i-- > 0;) {
    if (!drawn_on[i]) continue;
    if (!layers[i].weighted()) {
      for (const int input : layers[i].inputs) drawn_on[input] = true;
    } else if (layers[i].activation == Activation::kLinear) {
      return true;
    }
  }
  return false;
}

// A quantiser whose lowest code is zero also stands for the ReLU or ReLU6 that its maker removed.
View WithImpliedActivation(const Lowering& call, double scale, double zero_point) {
  const View& view = call.Data(0);
  const bool is_signed = call.Optional(2) != nullptr && call.Known(2).type == Type::kInt8;
  if (zero_point != (is_signed ? -128 : 0) || view.gate != Gate::kNone || view.scores != nullptr ||
      (view.unscaled() && !HoldsSums(view, call.builder.graph().network.layers))) {
    return view;
  }
  const bool capped = std::abs(255 * scale - 6) < 1e-4;
  return call.builder.Activated(view, capped ? Activation::kRelu6 : Activation::kLeaky);
}

// `numbers`, as an operand for `view`, must be the same all over each channel.
std::vector<float> PerChannel(const Numbers& numbers, const View& view) {
  Dims dims(view.dims.size(), 1);
  Require(dims.size() >= 2, "its input has no channels");
  dims[1] = view.dims[1];
  Require(Broadcast(numbers.dims, dims) == dims, "its constant is ", Text(numbers.dims),
          ", but must be one number, or one for each channel");
  return Expanded(numbers, dims).values;
}

View WeightedSum(LayerBuilder& builder, const std::vector<View>& terms, FloatLayer parameters) {
  Layer layer{.op = Op::kAdd};
  for (const View& term : terms) layer.inputs.push_back(builder.LayerFor(term));
  return {.dims = terms[0].dims, .layer = builder.Append(layer, std::move(parameters))};
}

View BatchNorm(const Lowering& call) {
  Require(call.node.Integer("spatial", 1) == 1 && call.node.Integer("training_mode", 0) == 0,
          "it must be per channel and in inference mode");
  const View& view = call.Data(0);
  for (int i = 1; i <= 4; ++i) {
    Require(view.dims.size() >= 2 && call.Known(i).size() == view.dims[1],
            "its statistics do not fit ", Text(view.dims));
  }
  FloatLayer parameters{call.Known(1).values, call.Known(2).values};
  for (size_t c = 0; c < parameters.weights.size(); ++c) {
    parameters.weights[c] /= std::sqrt(call.Known(4).values[c] + call.node.Real("epsilon", 1e-5F));
    parameters.biases[c] -= call.Known(3).values[c] * parameters.weights[c];
  }
  return WeightedSum(call.builder, {view}, std::move(parameters));
}

View WithConstant(const Lowering& call) {
  const std::string& type = call.node.type;
  const bool constant_first = !call.IsData(0);
  const View& view = call.Data(constant_first ? 1 : 0);
  const Numbers& constant = call.Known(constant_first ? 0 : 1);
  Require(type != "Div" || !constant_first, "only a constant can be a divisor");
  Require(constant.type == Type::kReal || (constant.type == Type::kInteger && type != "Div"),
          "its integers would wrap or be rounded. Cast the image to float first.");
  const auto gain_and_offset = [&](double value) -> std::pair<double, double> {
    if (type == "Mul" || type == "Div") return {type == "Mul" ? value : 1 / value, 0};
    if (type == "Add") return {1, value};
    return constant_first ? std::pair(-1.0, value) : std::pair(1.0, -value);
  };
  if (constant.size() == 1 && constant.dims.size() <= view.dims.size()) {
    const auto [gain, offset] = gain_and_offset(constant.values[0]);
    return Affine(view, gain, offset);
  }
  FloatLayer parameters;
  for (const float value : PerChannel(constant, view)) {
    const auto [gain, offset] = gain_and_offset(value);
    parameters.weights.push_back(static_cast<float>(gain));
    parameters.biases.push_back(static_cast<float>(offset));
  }
  return WeightedSum(call.builder, {view}, std::move(parameters));
}

// x * gate(x)
View Gated(LayerBuilder& builder, View x, View gate) {
  if (x.gate != Gate::kNone) std::swap(x, gate);
  const std::map<Gate, Activation> activations = {{Gate::kSigmoid, Activation::kSilu},
                                                  {Gate::kHardSigmoid, Activation::kHardSwish},
                                                  {Gate::kTanhOfSoftplus, Activation::kMish}};
  Require(activations.contains(gate.gate) && gate.unscaled() && x.dims == gate.dims, kOnlyGates);
  x = builder.Activated(x);
  Require(x.elements == nullptr && gate.elements == nullptr
              ? x.layer == gate.layer
              : ElementsOf(x).values == ElementsOf(gate).values,
          kOnlyGates);
  return builder.Activated(x, activations.at(gate.gate));
}

View Clip(const Lowering& call) {
  const auto bound = [&](const char* attribute, int index, float fallback) {
    const Numbers* given = call.Optional(index);
    return given != nullptr ? OnlyValue(*given) : call.node.Real(attribute, fallback);
  };
  const float high = bound("max", 2, INFINITY);
  Require(bound("min", 1, -INFINITY) == 0 && (high == 6 || high > 1e30),
          "it is supported only as ReLU or ReLU6");
  return call.builder.Activated(call.Data(0), high == 6 ? Activation::kRelu6 : Activation::kLeaky);
}

}  // namespace

View LowerCopy(const Lowering& call) {
  const std::string& type = call.node.type;
  if (type == "Cast") {
    Require(TypeOf(static_cast<int>(call.node.Integer("to"))) == Type::kReal,
            "values of the image can be cast only to a float type");
  } else if (type == "Dropout") {
    RequireInference(call);
  }
  if (type != "QuantizeLinear" && type != "DequantizeLinear") return call.Data(0);
  const double scale = OnlyValue(call.Known(1));
  const double zero_point = call.Optional(2) != nullptr ? OnlyValue(call.Known(2)) : 0;
  if (type == "DequantizeLinear") return Affine(call.Data(0), scale, -zero_point * scale);
  return Affine(WithImpliedActivation(call, scale, zero_point), 1 / scale, zero_point);
}

View LowerArithmetic(const Lowering& call) {
  const std::string& type = call.node.type;
  if (type == "BatchNormalization") return BatchNorm(call);
  if (!call.IsData(0) || !call.IsData(1)) return WithConstant(call);
  const View& a = call.Data(0);
  const View& b = call.Data(1);
  if (type == "Mul") return Gated(call.builder, a, b);
  Require(type != "Div", "only a constant can be a divisor");
  Require(a.dims == b.dims && a.dims.size() >= 2, "its inputs differ in shape: ", Text(a.dims),
          " and ", Text(b.dims));
  FloatLayer parameters{.biases = std::vector<float>(a.dims[1])};
  for (int c = 0; c < a.dims[1]; ++c) {
    parameters.weights.insert(parameters.weights.end(), {1, type == "Add" ? 1.0F : -1.0F});
  }
  return WeightedSum(call.builder, {a, b}, std::move(parameters));
}

View LowerActivation(const Lowering& call) {
  const Node& node = call.node;
  LayerBuilder& builder = call.builder;
  if (node.type == "Clip") return Clip(call);
  if (node.type == "Relu" || node.type == "LeakyRelu") {
    const float slope = node.type == "Relu" ? 0 : node.Real("alpha", 0.01F);
    Require(slope >= 0 && slope <= 1, "its slope must be from 0 to 1");
    return builder.Activated(call.Data(0), Activation::kLeaky, slope);
  }
  if (node.type == "HardSwish") return builder.Activated(call.Data(0), Activation::kHardSwish);
  if (node.type == "Mish") return builder.Activated(call.Data(0), Activation::kMish);
  if (node.type == "Tanh") {
    View view = call.Data(0);
    if (view.gate != Gate::kSoftplus || !view.unscaled()) {
      return builder.Activated(view, Activation::kTanh);
    }
    view.gate = Gate::kTanhOfSoftplus;
    return view;
  }
  Require(node.type != "HardSigmoid" ||
              (std::abs(6 * node.Real("alpha", 0.2F) - 1) < 1e-3 && node.Real("beta", 0.5) == 0.5),
          "it is supported only as a part of HardSwish");
  View view = builder.Activated(call.Data(0));
  view.gate = node.type == "Sigmoid"    ? Gate::kSigmoid
              : node.type == "Softplus" ? Gate::kSoftplus
                                        : Gate::kHardSigmoid;
  return view;
}

}  // namespace yolo::model::onnx

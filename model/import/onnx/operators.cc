#include "model/import/onnx/operators.h"

#include <set>

#include "absl/strings/str_split.h"
#include "model/import/text_lines.h"

namespace yolo::model::onnx {
namespace {

struct Operator {
  Role role;
  const char* attributes = "";  // Those that are honoured, or that cannot change a result.
};

constexpr char kConvAttributes[] = "auto_pad dilations group kernel_shape pads strides";

using enum Role;
const std::map<std::string, Operator> kOperators = {
    {"Add", {kArithmetic}},
    {"And", {kDecoding}},
    {"ArgMax", {kDecoding, "axis keepdims select_last_index"}},
    {"AveragePool",
     {kResample, "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides"}},
    {"BatchNormalization", {kArithmetic, "epsilon momentum spatial training_mode"}},
    {"Cast", {kCopy, "to saturate"}},
    {"CastLike", {kDecoding, "saturate"}},
    {"Clip", {kActivation, "min max"}},
    {"Concat", {kRearrange, "axis"}},
    {"Constant", {kDecoding, "value value_float value_floats value_int value_ints"}},
    {"ConstantOfShape", {kDecoding, "value"}},
    {"Conv", {kConvolution, kConvAttributes}},
    {"ConvInteger", {kConvolution, kConvAttributes}},
    {"DequantizeLinear", {kCopy, "axis"}},
    {"Div", {kArithmetic}},
    {"Dropout", {kCopy, "ratio seed"}},
    {"DynamicQuantizeLinear", {kCopy}},
    {"Equal", {kDecoding}},
    {"Exp", {kDecoding}},
    {"Expand", {kRearrange}},
    {"Flatten", {kReshape, "axis"}},
    {"Floor", {kDecoding}},
    {"Gather", {kRearrange, "axis"}},
    {"GatherElements", {kRearrange, "axis"}},
    {"Gemm", {kProduct, "alpha beta transA transB"}},
    {"GlobalAveragePool", {kResample}},
    {"Greater", {kDecoding}},
    {"HardSigmoid", {kGate, "alpha beta"}},
    {"HardSwish", {kActivation}},
    {"Identity", {kCopy}},
    {"LeakyRelu", {kActivation, "alpha"}},
    {"Less", {kDecoding}},
    {"Log", {kDecoding}},
    {"LogSoftmax", {kDecoding, "axis"}},
    {"MatMul", {kProduct}},
    {"MatMulInteger", {kProduct}},
    {"MaxPool",
     {kResample, "auto_pad ceil_mode dilations kernel_shape pads storage_order strides"}},
    {"Mish", {kActivation}},
    {"Mod", {kDecoding, "fmod"}},
    {"Mul", {kArithmetic}},
    {"Neg", {kDecoding}},
    {"Not", {kDecoding}},
    {"Pad", {kResample, "mode pads value"}},
    {"Pow", {kDecoding}},
    {"QuantizeLinear", {kCopy, "axis saturate"}},
    {"Range", {kDecoding}},
    {"ReduceMax", {kDecoding, "axes keepdims noop_with_empty_axes"}},
    {"ReduceMean", {kResample, "axes keepdims noop_with_empty_axes"}},
    {"Relu", {kActivation}},
    {"Reshape", {kReshape, "allowzero"}},
    {"Resize",
     {kResample,
      "antialias coordinate_transformation_mode cubic_coeff_a exclude_outside extrapolation_value "
      "keep_aspect_ratio_policy mode nearest_mode"}},
    {"Shape", {kDecoding, "start end"}},
    {"Sigmoid", {kGate}},
    {"Slice", {kRearrange, "axes ends starts"}},
    {"Softmax", {kSoftmax, "axis"}},
    {"Softplus", {kGate}},
    {"SpaceToDepth", {kRearrange, "blocksize"}},
    {"Split", {kRearrange, "axis num_outputs split"}},
    {"Sqrt", {kDecoding}},
    {"Squeeze", {kReshape, "axes"}},
    {"Sub", {kArithmetic}},
    {"Tanh", {kActivation}},
    {"Tile", {kRearrange}},
    {"TopK", {kDecoding, "axis k largest sorted"}},
    {"Transpose", {kRearrange, "perm"}},
    {"Unsqueeze", {kReshape, "axes"}},
    {"Upsample", {kResample, "mode scales"}},
    {"Where", {kDecoding}},
    {"Xor", {kDecoding}},
};

}  // namespace

Role RoleOf(const Node& node) {
  const auto found = kOperators.find(node.type);
  return found == kOperators.end() ? kUnknown : found->second.role;
}

int DataInputs(const Node& node) {
  return node.type == "Concat" ? static_cast<int>(node.inputs.size()) : 1;
}

void CheckKnown(const Node& node) {
  Require(node.type != "NonMaxSuppression",
          "the server suppresses overlapping boxes itself. Export without NMS.");
  Require(RoleOf(node) != kUnknown, "this operator is not supported");
  const std::set<std::string> known = absl::StrSplit(kOperators.at(node.type).attributes, ' ');
  const auto check = [&](const auto& attributes) {
    for (const auto& [name, value] : attributes) {
      Require(known.contains(name), "the attribute ", Quoted(name), " is not supported");
    }
  };
  check(node.numbers);
  check(node.words);
}

}  // namespace yolo::model::onnx

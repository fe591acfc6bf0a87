#include "model/import/onnx/evaluate.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "model/import/onnx/operators.h"
#include "model/import/onnx/read_tensor.h"
#include "model/import/onnx/rearrange.h"

namespace yolo::model::onnx {
namespace {

using Unary = float (*)(float);
using Binary = float (*)(float, float);

const std::map<std::string, Unary> kUnary = {
    {"Exp", [](float x) { return std::exp(x); }},
    {"Floor", [](float x) { return std::floor(x); }},
    {"Log", [](float x) { return std::log(x); }},
    {"Neg", [](float x) { return -x; }},
    {"Not", [](float x) { return x == 0 ? 1.0F : 0.0F; }},
    {"Sigmoid", [](float x) { return 1 / (1 + std::exp(-x)); }},
    {"Sqrt", [](float x) { return std::sqrt(x); }}};

// With the sign of `b`, as in Python.
float Modulo(float a, float b) {
  const float rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

const std::map<std::string, Binary> kBinary = {
    {"Add", [](float a, float b) { return a + b; }},
    {"And", [](float a, float b) { return a != 0 && b != 0 ? 1.0F : 0.0F; }},
    {"Div", [](float a, float b) { return a / b; }},
    {"Equal", [](float a, float b) { return a == b ? 1.0F : 0.0F; }},
    {"Greater", [](float a, float b) { return a > b ? 1.0F : 0.0F; }},
    {"Less", [](float a, float b) { return a < b ? 1.0F : 0.0F; }},
    {"Mod", Modulo},
    {"Mul", [](float a, float b) { return a * b; }},
    {"Pow", [](float a, float b) { return std::pow(a, b); }},
    {"Sub", [](float a, float b) { return a - b; }},
    {"Xor", [](float a, float b) { return (a != 0) != (b != 0) ? 1.0F : 0.0F; }}};

Numbers Map(Numbers numbers, Unary function) {
  for (float& value : numbers.values) value = function(value);
  return numbers;
}

Numbers Zip(const Numbers& a, const Numbers& b, Binary function) {
  Numbers out = Expanded(a, b.dims);
  const Numbers other = Expanded(b, a.dims);
  std::ranges::transform(out.values, other.values, out.values.begin(), function);
  return out;
}

Numbers WithType(Numbers numbers, Type type) {
  numbers.type = type;
  if (type == Type::kReal) return numbers;
  for (float& value : numbers.values) {
    value = type == Type::kBool ? (value != 0 ? 1.0F : 0.0F) : std::trunc(value);
    const float code = type == Type::kInt8 ? value + 128 : value;
    Require(type == Type::kInteger || (code >= 0 && code <= 255), "a result overflows 8 bits");
  }
  return numbers;
}

Numbers Combine(const Call& call) {
  const Numbers& a = call.Known(0);
  const Numbers& b = call.Known(1);
  const bool truncates = call.node.Integer("fmod", 0) != 0;
  Numbers out = Zip(a, b, truncates ? Binary{std::fmod} : kBinary.at(call.node.type));
  const auto exact = [](const Numbers& numbers) {
    return std::ranges::all_of(numbers.values, [](float x) { return std::abs(x) < 0x1p24F; });
  };
  Require(a.type == Type::kReal || (exact(a) && exact(b) && exact(out)),
          "it divides by zero, or its integers exceed 24 bits");
  return WithType(std::move(out), a.type);
}

// A scale or zero point, as an operand for `x`: one number, or one for each place along an axis.
Numbers Along(const Numbers* numbers, const Numbers& x, int64_t axis) {
  if (numbers == nullptr || numbers->size() == 1) return Scalar(numbers ? numbers->values[0] : 0);
  Numbers shaped = *numbers;
  shaped.dims.assign(x.rank() - Axis(axis, x.rank()), 1);
  shaped.dims[0] = numbers->size();
  return shaped;
}

Numbers Dequantize(const Call& call) {
  const Numbers& x = call.Known(0);
  const int64_t axis = call.node.Integer("axis", 1);
  return WithType(Zip(Zip(x, Along(call.Optional(2), x, axis), kBinary.at("Sub")),
                      Along(&call.Known(1), x, axis), kBinary.at("Mul")),
                  Type::kReal);
}

Numbers Quantize(const Call& call) {
  const Numbers& x = call.Known(0);
  const int64_t axis = call.node.Integer("axis", 1);
  Numbers out = Zip(Map(Zip(x, Along(&call.Known(1), x, axis), kBinary.at("Div")), std::rintf),
                    Along(call.Optional(2), x, axis), kBinary.at("Add"));
  out.type = call.Optional(2) != nullptr ? call.Known(2).type : Type::kUint8;
  const float least = out.type == Type::kInt8 ? -128 : 0;
  for (float& value : out.values) value = std::clamp(value, least, least + 255);
  return out;
}

// Calls body(line, before, after) with a copy of each line of `in` along `around`'s axis.
template <typename Body>
void ForEachLine(const Numbers& in, const Around& around, const Body& body) {
  Require(in.size() > 0, "its input is empty");
  std::vector<float> line(around.length);
  for (int64_t before = 0; before < around.outer; ++before) {
    for (int64_t after = 0; after < around.inner; ++after) {
      for (int64_t i = 0; i < around.length; ++i) line[i] = in.values[around.At(before, i, after)];
      body(line, before, after);
    }
  }
}

Numbers Softmax(const Call& call) {
  const Numbers& in = call.Known(0);
  const bool flattens = call.node.opset < 13;
  Around around(in.dims, Axis(call.node.Integer("axis", flattens ? 1 : -1), in.rank()));
  if (flattens) around.length *= std::exchange(around.inner, 1);
  Numbers out(in.dims);
  ForEachLine(in, around, [&](const std::vector<float>& line, int64_t before, int64_t after) {
    const double largest = std::ranges::max(line);
    double sum = 0;
    for (const float value : line) sum += std::exp(value - largest);
    for (int64_t i = 0; i < around.length; ++i) {
      out.values[around.At(before, i, after)] =
          static_cast<float>(line[i] - largest - std::log(sum));
    }
  });
  return call.node.type == "LogSoftmax" ? out : Map(std::move(out), kUnary.at("Exp"));
}

// The `count` largest values along an axis, and their places.
std::vector<Numbers> Largest(const Numbers& in, int axis, int64_t count) {
  Require(count >= 1 && count <= in.dims[axis], "it takes ", count, " of ", in.dims[axis]);
  Dims dims = in.dims;
  dims[axis] = count;
  std::vector<Numbers> out = {Numbers(dims, in.type), Numbers(dims, Type::kInteger)};
  const Around around(dims, axis);
  std::vector<int> order(in.dims[axis]);
  ForEachLine(in, {in.dims, axis}, [&](const auto& line, int64_t before, int64_t after) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(order, order.begin() + count, [&](int a, int b) {
      return line[a] != line[b] ? line[a] > line[b] : a < b;
    });
    for (int64_t i = 0; i < count; ++i) {
      out[0].values[around.At(before, i, after)] = line[order[i]];
      out[1].values[around.At(before, i, after)] = static_cast<float>(order[i]);
    }
  });
  return out;
}

// ReduceMax and ArgMax.
Numbers Maximum(const Call& call) {
  const Numbers& in = call.Known(0);
  const bool places = call.node.type == "ArgMax";
  const Dims axes =
      places ? Dims{call.node.Integer("axis", 0)} : call.List("axes", 1).value_or(Dims{});
  Require(call.node.Integer("select_last_index", 0) == 0, "ties must go to the first");
  Require(axes.size() == 1, "it is supported along one axis only");
  const int axis = Axis(axes[0], in.rank());
  Numbers out = Largest(in, axis, 1)[places ? 1 : 0];
  if (call.node.Integer("keepdims", 1) == 0) out.dims.erase(out.dims.begin() + axis);
  return out;
}

// The one convolution in box decoding: a weighted sum over all channels.
Numbers SumOverChannels(const Call& call) {
  const Numbers& in = call.Known(0);
  const Numbers weights = WeightsOf(call, 0);
  const Node& node = call.node;
  Require(in.rank() == 4 && weights.dims == Dims{1, in.dims[1], 1, 1} &&
              (node.type == "ConvInteger" || call.Optional(2) == nullptr) &&
              node.Integers("strides", {1, 1}) == Dims{1, 1} &&
              node.Integers("pads", Dims(4)) == Dims(4),
          "it cannot stand outside the network's layers");
  const Numbers* zero_point = call.Optional(2);
  const float zero = zero_point != nullptr ? OnlyValue(*zero_point) : 0;
  Numbers out({in.dims[0], 1, in.dims[2], in.dims[3]});
  const Around around(in.dims, 1);
  ForEachLine(in, around, [&](const auto& line, int64_t before, int64_t after) {
    for (int64_t i = 0; i < around.length; ++i) {
      out.values[before * around.inner + after] += (line[i] - zero) * weights.values[i];
    }
  });
  return out;
}

Numbers Range(const Call& call) {
  const float start = OnlyValue(call.Known(0));
  const float step = OnlyValue(call.Known(2));
  const float count = std::max(std::ceil((OnlyValue(call.Known(1)) - start) / step), 0.0F);
  Numbers out(ToIntegers(Scalar(count)), call.Known(0).type);
  for (int i = 0; i < out.size(); ++i) out.values[i] = start + static_cast<float>(i) * step;
  return out;
}

Numbers Where(const Call& call) {
  const Dims dims =
      Broadcast(Broadcast(call.Known(0).dims, call.Known(1).dims), call.Known(2).dims);
  const Numbers condition = Expanded(call.Known(0), dims);
  const Numbers otherwise = Expanded(call.Known(2), dims);
  Numbers out = Expanded(call.Known(1), dims);
  for (int i = 0; i < out.size(); ++i) {
    if (condition.values[i] == 0) out.values[i] = otherwise.values[i];
  }
  return out;
}

Numbers EvaluateOne(const Call& call) {
  const Node& node = call.node;
  const std::string& type = node.type;
  if (type == "Constant") {
    Require(node.numbers.size() == 1, "it needs one value");
    return node.numbers.begin()->second;
  }
  const Numbers& x = call.Known(0);
  if (kUnary.contains(type)) return Map(x, kUnary.at(type));
  if (kBinary.contains(type)) return Combine(call);
  if (type == "Cast") return WithType(x, TypeOf(static_cast<int>(node.Integer("to"))));
  if (type == "CastLike") return WithType(x, call.Known(1).type);
  if (type == "ConstantOfShape") {
    Numbers value = node.Has("value") ? node.numbers.at("value") : Scalar(0);
    value.values = {OnlyValue(value)};
    value.dims = {};
    return Expanded(value, ToIntegers(x));
  }
  if (type == "Conv" || type == "ConvInteger") return SumOverChannels(call);
  if (type == "DequantizeLinear") return Dequantize(call);
  if (type == "Dropout") RequireInference(call);
  if (type == "Identity" || type == "Dropout") return x;
  if (type == "QuantizeLinear") return Quantize(call);
  if (type == "Range") return Range(call);
  if (type == "ReduceMax" || type == "ArgMax") return Maximum(call);
  if (type == "Shape") return ShapeOf(node, x.dims);
  if (type == "Softmax" || type == "LogSoftmax") return Softmax(call);
  if (type == "Where") return Where(call);
  Require(RoleOf(node) == Role::kReshape, "it cannot stand outside the network's layers");
  Numbers out = x;
  out.dims = ReshapedDims(call, x.dims);
  return out;
}

}  // namespace

std::vector<Numbers> Evaluate(const Call& call) {
  const Node& node = call.node;
  if (RoleOf(node) == Role::kRearrange) {
    std::vector<const Numbers*> data(DataInputs(node));
    for (size_t i = 0; i < data.size(); ++i) data[i] = &call.Known(i);
    return Rearrange(call, data);
  }
  if (node.type == "TopK") {
    Require(node.Integer("largest", 1) == 1, "only the largest values can be taken");
    const Dims count = call.List("k", 1).value_or(Dims{});
    Require(count.size() == 1, "it needs one count");
    return Largest(call.Known(0), Axis(node.Integer("axis", -1), call.Known(0).rank()), count[0]);
  }
  std::vector<Numbers> outputs;
  outputs.push_back(EvaluateOne(call));
  return outputs;
}

void RequireInference(const Call& dropout) {
  Require(dropout.Optional(2) == nullptr || OnlyValue(dropout.Known(2)) == 0,
          "it is in training mode");
}

Numbers ShapeOf(const Node& node, const Dims& dims) {
  const int64_t rank = std::ssize(dims);
  const auto place = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = place(node.Integer("start", 0));
  const int64_t end = std::max(start, place(node.Integer("end", rank)));
  return FromIntegers({dims.begin() + start, dims.begin() + end});
}

Numbers WeightsOf(const Call& call, int channel_axis) {
  const Numbers& weights = call.Known(1);
  if (!call.node.type.ends_with("Integer")) return weights;
  return Zip(weights, Along(call.Optional(3), weights, channel_axis), kBinary.at("Sub"));
}

}  // namespace yolo::model::onnx

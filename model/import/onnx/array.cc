#include "model/import/onnx/array.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "system/status.h"

namespace yolo::model::onnx {
namespace {

// VGG16's first dense layer has 103 million weights.
constexpr int64_t kMaxElements = int64_t{1} << 27;
constexpr size_t kMaxRank = 8;

}  // namespace

int64_t Count(std::span<const int64_t> dims) {
  Require(dims.size() <= 2 * kMaxRank, "a tensor has ", dims.size(), " axes");
  int64_t nonzero = 1;
  for (const int64_t length : dims) {
    if (length < 0 || length > kMaxElements / nonzero) {
      throw Refusal("a tensor of ", absl::StrJoin(dims, "x"), " is beyond the limit of ",
                    WithCommas(kMaxElements), " values");
    }
    nonzero *= std::max<int64_t>(length, 1);
  }
  return std::ranges::count(dims, 0) > 0 ? 0 : nonzero;
}

std::string Text(const Dims& dims) {
  if (dims.size() > kMaxRank) return absl::StrJoin(std::span(dims).first(kMaxRank), "x") + "x...";
  return dims.empty() ? "a scalar" : absl::StrJoin(dims, "x");
}

int Axis(int64_t axis, int64_t rank) {
  Require(axis >= -rank && axis < rank, "there is no axis ", axis, " among ", rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dims Strides(const Dims& dims) {
  Dims strides(dims.size(), 1);
  for (size_t axis = dims.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * dims[axis];
  return strides;
}

Dims Broadcast(Dims a, Dims b) {
  if (a.size() < b.size()) std::swap(a, b);
  for (size_t back = 1; back <= b.size(); ++back) {
    int64_t& length = a[a.size() - back];
    const int64_t other = b[b.size() - back];
    Require(length == other || length == 1 || other == 1, "shapes ", Text(a), " and ", Text(b),
            " do not match");
    if (length == 1) length = other;
  }
  return a;
}

Numbers Scalar(float value) {
  Numbers scalar(Dims{});
  scalar.values[0] = value;
  return scalar;
}

Numbers FromIntegers(const Dims& integers) {
  Numbers numbers({std::ssize(integers)}, Type::kInteger);
  std::ranges::copy(integers, numbers.values.begin());
  return numbers;
}

Dims ToIntegers(const Numbers& numbers) {
  // Exporters write the largest int64 for "to the end". Any huge number serves as well.
  constexpr float kHuge = 0x1p40F;
  Dims integers;
  for (const float value : numbers.values) {
    Require(!std::isnan(value), "an index is not a number");
    integers.push_back(static_cast<int64_t>(std::clamp(value, -kHuge, kHuge)));
  }
  return integers;
}

float OnlyValue(const Numbers& numbers) {
  Require(numbers.size() == 1, "it needs a single number in place of ", Text(numbers.dims));
  return numbers.values[0];
}

}  // namespace yolo::model::onnx

// Arrays of any rank, in ONNX's row-major order. A function that cannot comply throws a Refusal.
#ifndef YOLO_MODEL_IMPORT_ONNX_ARRAY_H_
#define YOLO_MODEL_IMPORT_ONNX_ARRAY_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/import/onnx/refusal.h"

namespace yolo::model::onnx {

using Dims = std::vector<int64_t>;

// The number of elements. Refuses more than any real model has in one tensor.
int64_t Count(std::span<const int64_t> dims);
// "1x3x640x640", cut short if it is absurdly long.
std::string Text(const Dims& dims);
// Resolves an axis that counts from the end.
int Axis(int64_t axis, int64_t rank);
Dims Strides(const Dims& dims);
// What NumPy's broadcasting makes of two shapes.
Dims Broadcast(Dims a, Dims b);

// An array seen as [outer][length][inner], around one axis.
struct Around {
  Around(const Dims& dims, int axis)
      : outer(Count(std::span(dims).first(axis))),
        length(dims[axis]),
        inner(Count(std::span(dims).subspan(axis + 1))) {}

  int64_t At(int64_t before, int64_t along, int64_t after) const {
    return (before * length + along) * inner + after;
  }

  int64_t outer;
  int64_t length;
  int64_t inner;
};

// Of ONNX's element types, the distinctions that change a result.
enum class Type { kReal, kInteger, kUint8, kInt8, kBool };

template <typename T>
struct Array {
  Array() = default;
  explicit Array(Dims of, Type held = Type::kReal)
      : dims(std::move(of)), values(Count(dims)), type(held) {}

  int rank() const { return static_cast<int>(dims.size()); }
  int64_t size() const { return std::ssize(values); }

  Dims dims;
  std::vector<T> values;
  Type type = Type::kReal;
};

// Integers are exact up to 2^24, which is beyond any length that a model may have along an axis.
using Numbers = Array<float>;

Numbers Scalar(float value);
Numbers FromIntegers(const Dims& integers);
Dims ToIntegers(const Numbers& numbers);
// The one value of `numbers`.
float OnlyValue(const Numbers& numbers);

// Element (i, j, ...) of the result is in.values[start + i * strides[0] + j * strides[1] + ...].
template <typename T>
Array<T> Strided(const Array<T>& in, const Dims& dims, const Dims& strides, int64_t start = 0) {
  Array<T> out(dims, in.type);
  Dims index(dims.size());
  for (T& value : out.values) {
    value = in.values[start];
    for (int axis = out.rank() - 1; axis >= 0; --axis) {
      start += strides[axis];
      if (++index[axis] < dims[axis]) break;
      start -= strides[axis] * dims[axis];
      index[axis] = 0;
    }
  }
  return out;
}

template <typename T>
Array<T> Transposed(const Array<T>& in, const Dims& order) {
  Require(std::ssize(order) == in.rank(), "its order of axes does not fit ", Text(in.dims));
  const Dims in_strides = Strides(in.dims);
  Dims dims;
  Dims strides;
  std::vector<bool> seen(order.size());
  for (const int64_t listed : order) {
    const int axis = Axis(listed, in.rank());
    Require(!seen[axis], "it lists an axis twice");
    seen[axis] = true;
    dims.push_back(in.dims[axis]);
    strides.push_back(in_strides[axis]);
  }
  return Strided(in, dims, strides);
}

// Broadcasts `in` against `other`.
template <typename T>
Array<T> Expanded(const Array<T>& in, const Dims& other) {
  const Dims dims = Broadcast(in.dims, other);
  if (dims == in.dims) return in;
  Dims strides = Strides(in.dims);
  for (int axis = 0; axis < in.rank(); ++axis) strides[axis] *= in.dims[axis] == 1 ? 0 : 1;
  strides.insert(strides.begin(), dims.size() - strides.size(), 0);
  return Strided(in, dims, strides);
}

}  // namespace yolo::model::onnx

#endif  // YOLO_MODEL_IMPORT_ONNX_ARRAY_H_

#include "model/import/onnx/rearrange.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace yolo::model::onnx {
namespace {

Dims Reshape(const Call& call, const Dims& in) {
  Dims dims = ToIntegers(call.Known(1));
  for (size_t axis = 0; axis < std::min(dims.size(), in.size()); ++axis) {
    if (dims[axis] == 0 && call.node.Integer("allowzero", 0) == 0) dims[axis] = in[axis];
  }
  const std::string asked = Text(dims);
  if (const auto open = std::ranges::find(dims, -1); open != dims.end()) {
    *open = 1;
    *open = Count(in) / std::max<int64_t>(Count(dims), 1);
  }
  Require(Count(dims) == Count(in), Text(in), " cannot be reshaped to ", asked);
  return dims;
}

std::set<int> AxesAmong(const Dims& listed, int64_t rank) {
  std::set<int> axes;
  for (const int64_t axis : listed) axes.insert(Axis(axis, rank));
  return axes;
}

Dims Squeeze(const std::optional<Dims>& listed, const Dims& in) {
  const std::set<int> axes = AxesAmong(listed.value_or(Dims{}), std::ssize(in));
  Dims dims;
  for (int axis = 0; axis < std::ssize(in); ++axis) {
    Require(!axes.contains(axis) || in[axis] == 1, "it squeezes a long axis of ", Text(in));
    if (listed ? !axes.contains(axis) : in[axis] != 1) dims.push_back(in[axis]);
  }
  return dims;
}

Dims Unsqueeze(const Dims& listed, Dims dims) {
  const std::set<int> axes = AxesAmong(listed, std::ssize(dims) + std::ssize(listed));
  Require(axes.size() == listed.size(), "it lists an axis twice");
  for (const int axis : axes) dims.insert(dims.begin() + axis, 1);
  Count(dims);
  return dims;
}

template <typename T>
Array<T> Concat(const std::vector<const Array<T>*>& parts, int64_t listed_axis) {
  const int axis = Axis(listed_axis, parts[0]->rank());
  Dims dims = parts[0]->dims;
  dims[axis] = 0;
  for (const Array<T>* part : parts) {
    Dims expected = dims;
    if (part->dims.size() == dims.size()) expected[axis] = part->dims[axis];
    Require(part->dims == expected, Text(parts[0]->dims), " and ", Text(part->dims),
            " cannot be joined");
    dims[axis] += part->dims[axis];
  }
  Array<T> out(dims, parts[0]->type);
  const Around around(dims, axis);
  auto next = out.values.begin();
  for (int64_t i = 0; i < around.outer; ++i) {
    for (const Array<T>* part : parts) {
      const int64_t run = part->dims[axis] * around.inner;
      next = std::copy_n(part->values.begin() + i * run, run, next);
    }
  }
  return out;
}

template <typename T>
std::vector<Array<T>> Split(const Call& call, const Array<T>& in) {
  const int axis = Axis(call.node.Integer("axis", 0), in.rank());
  const int64_t count = std::ssize(call.node.outputs);
  const int64_t each = (in.dims[axis] + count - 1) / count;
  Dims even(count, each);
  even.back() = in.dims[axis] - each * (count - 1);
  const Dims lengths = call.List("split", 1).value_or(even);
  Require(std::ssize(lengths) == count && std::ranges::min(lengths) >= 0 &&
              std::reduce(lengths.begin(), lengths.end()) == in.dims[axis],
          "its parts do not add up to ", in.dims[axis]);
  const Dims strides = Strides(in.dims);
  std::vector<Array<T>> parts;
  Dims dims = in.dims;
  int64_t start = 0;
  for (const int64_t length : lengths) {
    dims[axis] = length;
    parts.push_back(Strided(in, dims, strides, start));
    start += length * strides[axis];
  }
  return parts;
}

template <typename T>
Array<T> Slice(const Call& call, const Array<T>& in) {
  const Dims starts = call.List("starts", 1).value_or(Dims{});
  const Dims ends = call.List("ends", 2).value_or(Dims{});
  Dims leading(starts.size());
  std::iota(leading.begin(), leading.end(), 0);
  const Dims axes = call.List("axes", 3).value_or(leading);
  const Dims steps = call.List("steps", 4).value_or(Dims(starts.size(), 1));
  Require(ends.size() == starts.size() && steps.size() == starts.size() &&
              axes.size() == starts.size() && AxesAmong(axes, in.rank()).size() == axes.size() &&
              std::ranges::count(steps, 0) == 0,
          "its starts, ends, axes and steps do not fit together");
  Dims dims = in.dims;
  Dims strides = Strides(in.dims);
  int64_t first = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = Axis(axes[i], in.rank());
    const int64_t length = dims[axis];
    if (length == 0) continue;
    const int64_t step = std::clamp(steps[i], -length, length);
    const auto place = [&](int64_t index, int64_t least) {
      return std::clamp(index < 0 ? index + length : index, least, step > 0 ? length : length - 1);
    };
    const int64_t start = place(starts[i], 0);
    const int64_t distance = (place(ends[i], step > 0 ? 0 : -1) - start) * (step > 0 ? 1 : -1);
    dims[axis] = std::max<int64_t>((distance + std::abs(step) - 1) / std::abs(step), 0);
    first += start * strides[axis];
    strides[axis] *= step;
  }
  return Strided(in, dims, strides, first);
}

template <typename T>
Array<T> Gather(const Call& call, const Array<T>& in) {
  const int axis = Axis(call.node.Integer("axis", 0), in.rank());
  const Numbers& indices = call.Known(1);
  Dims dims = in.dims;
  dims.insert(dims.erase(dims.begin() + axis), indices.dims.begin(), indices.dims.end());
  Array<T> out(dims, in.type);
  if (out.values.empty()) return out;
  const Around around(in.dims, axis);
  const Dims places = ToIntegers(indices);
  auto next = out.values.begin();
  for (int64_t i = 0; i < around.outer; ++i) {
    for (const int64_t place : places) {
      next = std::copy_n(in.values.begin() + around.At(i, Axis(place, around.length), 0),
                         around.inner, next);
    }
  }
  return out;
}

template <typename T>
Array<T> GatherElements(const Call& call, const Array<T>& in) {
  const int axis = Axis(call.node.Integer("axis", 0), in.rank());
  const Numbers& indices = call.Known(1);
  Require(indices.rank() == in.rank(), "its indices do not fit ", Text(in.dims));
  const Dims places = ToIntegers(indices);
  const Dims strides = Strides(in.dims);
  Array<T> out(indices.dims, in.type);
  for (int64_t i = 0; i < out.size(); ++i) {
    int64_t source = 0;
    for (int64_t a = in.rank() - 1, rest = i; a >= 0; rest /= out.dims[a--]) {
      source += strides[a] * Axis(a == axis ? places[i] : rest % out.dims[a], in.dims[a]);
    }
    out.values[i] = in.values[source];
  }
  return out;
}

template <typename T>
Array<T> Tile(const Dims& repeats, const Array<T>& in) {
  Require(std::ssize(repeats) == in.rank(), "its repeats do not fit ", Text(in.dims));
  Dims paired_dims;
  Dims paired_strides;
  for (int axis = 0; axis < in.rank(); ++axis) {
    paired_dims.insert(paired_dims.end(), {repeats[axis], in.dims[axis]});
    paired_strides.insert(paired_strides.end(), {0, Strides(in.dims)[axis]});
  }
  Array<T> out = Strided(in, paired_dims, paired_strides);
  out.dims = in.dims;
  for (int axis = 0; axis < in.rank(); ++axis) out.dims[axis] *= repeats[axis];
  return out;
}

template <typename T>
Array<T> SpaceToDepth(int64_t block, Array<T> in) {
  const Dims was = in.dims;
  Require(
      in.rank() == 4 && block > 0 && block <= was[2] && was[2] % block == 0 && was[3] % block == 0,
      "blocks of ", block, " do not divide ", Text(was));
  in.dims = {was[0], was[1], was[2] / block, block, was[3] / block, block};
  Array<T> out = Transposed(in, {0, 3, 5, 1, 2, 4});
  out.dims = {was[0], was[1] * block * block, was[2] / block, was[3] / block};
  return out;
}

template <typename T>
Array<T> RearrangeOne(const Call& call, const std::vector<const Array<T>*>& data) {
  const Node& node = call.node;
  const Array<T>& in = *data[0];
  if (node.type == "Concat") return Concat(data, node.Integer("axis"));
  if (node.type == "Expand") return Expanded(in, ToIntegers(call.Known(1)));
  if (node.type == "Gather") return Gather(call, in);
  if (node.type == "GatherElements") return GatherElements(call, in);
  if (node.type == "Slice") return Slice(call, in);
  if (node.type == "SpaceToDepth") return SpaceToDepth(node.Integer("blocksize"), in);
  if (node.type == "Tile") return Tile(ToIntegers(call.Known(1)), in);
  Dims reversed(in.dims.size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return Transposed(in, node.Integers("perm", reversed));
}

}  // namespace

Dims ReshapedDims(const Call& call, const Dims& dims) {
  const std::string& type = call.node.type;
  if (type == "Reshape") return Reshape(call, dims);
  if (type == "Squeeze") return Squeeze(call.List("axes", 1), dims);
  if (type == "Unsqueeze") return Unsqueeze(call.List("axes", 1).value_or(Dims{}), dims);
  const int64_t listed = call.node.Integer("axis", 1);
  const size_t axis = listed == std::ssize(dims) ? dims.size() : Axis(listed, std::ssize(dims));
  return {Count(std::span(dims).first(axis)), Count(std::span(dims).subspan(axis))};
}

template <typename T>
std::vector<Array<T>> Rearrange(const Call& call, const std::vector<const Array<T>*>& data) {
  Require(!data.empty(), "it has no input");
  if (call.node.type == "Split") return Split(call, *data[0]);
  std::vector<Array<T>> outputs;
  outputs.push_back(RearrangeOne(call, data));
  return outputs;
}

template std::vector<Array<float>> Rearrange(const Call&, const std::vector<const Array<float>*>&);
template std::vector<Array<int64_t>> Rearrange(const Call&,
                                               const std::vector<const Array<int64_t>*>&);

}  // namespace yolo::model::onnx

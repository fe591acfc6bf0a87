// The plain layout of the reference and float engines, and the operators that only move values.
#ifndef YOLO_MODEL_TENSOR_H_
#define YOLO_MODEL_TENSOR_H_

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "image/frame.h"
#include "model/network.h"

namespace yolo::model {

// [channel][row][column], without gaps.
template <typename T>
struct Tensor {
  Tensor() = default;
  explicit Tensor(const Shape& of) : shape(of), values(of.size()) {}

  T* channel(int c) { return &values[int64_t{c} * shape.pixels()]; }
  const T* channel(int c) const { return &values[int64_t{c} * shape.pixels()]; }
  T& at(int c, int y, int x) { return channel(c)[y * shape.width + x]; }
  T at(int c, int y, int x) const { return channel(c)[y * shape.width + x]; }
  bool operator==(const Tensor&) const = default;

  Shape shape;
  std::vector<T> values;
};

template <typename T>
Tensor<T> FromFrame(const image::Frame& frame, const Shape& shape) {
  Tensor<T> out(shape);
  for (int c = 0; c < shape.channels; ++c) {
    for (int i = 0; i < shape.pixels(); ++i) {
      out.channel(c)[i] = frame.pixels[i * image::Frame::kBytesPerPixel + c];
    }
  }
  return out;
}

template <typename T>
Tensor<T> MaxPool(const Tensor<T>& in, const Window& window) {
  Tensor<T> out(
      {in.shape.channels, window.Positions(in.shape.height), window.Positions(in.shape.width)});
  for (int c = 0; c < out.shape.channels; ++c) {
    for (int y = 0; y < out.shape.height; ++y) {
      for (int x = 0; x < out.shape.width; ++x) {
        const int top = y * window.stride - window.pad_before;
        const int left = x * window.stride - window.pad_before;
        T best = std::numeric_limits<T>::lowest();
        for (int v = std::max(top, 0); v < std::min(top + window.size, in.shape.height); ++v) {
          for (int u = std::max(left, 0); u < std::min(left + window.size, in.shape.width); ++u) {
            best = std::max(best, in.at(c, v, u));
          }
        }
        out.at(c, y, x) = best;
      }
    }
  }
  return out;
}

// The pool of Layer::pooled.
constexpr Window kFusedPool{.size = 2, .stride = 2};

// The output of a layer that is not weighted, not attention and not the input.
template <typename T>
Tensor<T> Move(const Network& network, const Layer& layer, const std::vector<Tensor<T>>& earlier) {
  if (layer.op == Op::kMaxPool) return MaxPool(earlier[layer.inputs[0]], layer.window);
  Tensor<T> out(layer.shape);
  if (layer.op == Op::kSpaceToDepth || layer.op == Op::kReorg) {
    const Tensor<T>& in = earlier[layer.inputs[0]];
    for (int64_t i = 0; i < out.shape.size(); ++i)
      out.values[i] = in.values[SourceIndex(layer.op, in.shape, i)];
    return out;
  }
  const int factor = layer.op == Op::kUpsample ? layer.window.stride : 1;
  for (int c = 0; c < out.shape.channels; ++c) {
    const ChannelRef from = network.MovedFrom(layer, c);
    if (factor == 1) {
      std::copy_n(earlier[from.layer].channel(from.channel), out.shape.pixels(), out.channel(c));
      continue;
    }
    for (int y = 0; y < out.shape.height; ++y) {
      for (int x = 0; x < out.shape.width; ++x) {
        out.at(c, y, x) = earlier[from.layer].at(from.channel, y / factor, x / factor);
      }
    }
  }
  return out;
}

}  // namespace yolo::model

#endif  // YOLO_MODEL_TENSOR_H_

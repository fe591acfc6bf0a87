#include "model/float_kernels.h"

#include <bit>
#include <numbers>

#include "image/vectorized.h"
#include "model/activation.h"

namespace yolo::model {
namespace {

// GCC keeps a vector that is wider than the processor's in memory, so this is as wide as AVX2's.
constexpr int kLanes = 8;
using Lanes = float __attribute__((vector_size(kLanes * sizeof(float)), aligned(4), may_alias));

// A convolution is done for this many pixels and output channels at a time.
constexpr int kTilePixels = 2 * kLanes;
constexpr int kTileChannels = 4;

[[gnu::always_inline]] inline void CopyTile(const float* from, float* to) {
  for (int v = 0; v < 2; ++v)
    reinterpret_cast<Lanes*>(to)[v] = reinterpret_cast<const Lanes*>(from)[v];
}

// out[c][pixel] = biases[c] + the sum over terms of weights[c][term] * patch[term][pixel].
template <int kChannels>
[[gnu::always_inline]] inline void MultiplyRows(const float* patch, const float* weights,
                                                const float* biases, int64_t terms, float* out) {
  Lanes sums[2 * kChannels] = {};
  const auto* values = reinterpret_cast<const Lanes*>(patch);
  for (int64_t term = 0; term < terms; ++term, values += 2) {
#pragma GCC unroll 8
    for (int i = 0; i < 2 * kChannels; ++i)
      sums[i] += values[i % 2] * weights[i / 2 * terms + term];
  }
#pragma GCC unroll 8
  for (int i = 0; i < 2 * kChannels; ++i)
    reinterpret_cast<Lanes*>(out)[i] = sums[i] + biases[i / 2];
}

// The pixels of term t start at in[offsets[t]]. `patch` is room for a copy of them all.
YOLO_VECTORIZED void Multiply(const float* in, std::span<const int64_t> offsets, float* patch,
                              const float* weights, const float* biases, int channels, float* out) {
  const int terms = static_cast<int>(offsets.size());
  for (int term = 0; term < terms; ++term) CopyTile(in + offsets[term], patch + term * kTilePixels);
  int c = 0;
  for (; c + kTileChannels <= channels; c += kTileChannels) {
    MultiplyRows<kTileChannels>(patch, weights + c * terms, biases + c, terms,
                                out + c * kTilePixels);
  }
  for (; c < channels; ++c) {
    MultiplyRows<1>(patch, weights + c * terms, biases + c, terms, out + c * kTilePixels);
  }
}

// Channels padded and split by the stride into phases, so that each tap of a row of windows reads a
// row of values.
struct Phases {
  Phases(const Window& of, const Shape& out, int channels)
      : window(of),
        width(out.width + (window.size - 1) / window.stride),
        pixels(width * (out.height + (window.size - 1) / window.stride)),
        values(Offset(channels, 0, 0) + kTilePixels) {
    for (int c = 0; c < channels; ++c) {
      for (int tap = 0; tap < window.size * window.size; ++tap) {
        terms.push_back(Offset(c, tap / window.size, tap % window.size));
      }
    }
  }

  // Of a pixel of the padded input.
  int64_t Offset(int c, int y, int x) const {
    const int stride = window.stride;
    return (int64_t{c * stride + y % stride} * stride + x % stride) * pixels + y / stride * width +
           x / stride;
  }

  void Fill(int c, const float* channel, const Shape& in) {
    const int stride = window.stride;
    const int pad = window.pad_before;
    const int columns = std::min(in.width, width * stride - pad);
    for (int y = 0; y < std::min(in.height, pixels / width * stride - pad); ++y) {
      for (int first = 0; first < std::min(stride, columns); ++first) {
        float* to = &values[Offset(c, y + pad, first + pad)];
        for (int x = first; x < columns; x += stride) *to++ = channel[y * in.width + x];
      }
    }
  }

  Window window;
  int width;
  int pixels;  // Of one phase.
  std::vector<float> values;
  std::vector<int64_t> terms;  // The offsets of the first window.
};

// Unlike the C library's, it can be vectorised. Arguments are clamped to +-80.
[[gnu::always_inline]] inline float Exp(float x) {
  constexpr float kRounder = 0x1.8p23F;  // Adding it leaves a whole number in the low bits.
  x = std::min(std::max(x, -80.0F), 80.0F);
  const float shifted = x * std::numbers::log2e_v<float> + kRounder;
  const float whole = shifted - kRounder;
  const float r = x - whole * 0x1.62e4p-1F - whole * 0x1.7f7d1cp-20F;  // The two parts of ln 2.
  const float series =
      1 +
      r * (1 + r * (0.5F + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720))))));
  return series * std::bit_cast<float>((std::bit_cast<uint32_t>(shifted) + 127) << 23);
}

}  // namespace

Reals Convolve(const Layer& layer, const FloatLayer& parameters, const Reals& in) {
  const Window& window = layer.window;
  Reals out(
      {layer.shape.channels, window.Positions(in.shape.height), window.Positions(in.shape.width)});
  const int inputs = in.shape.channels / layer.groups;
  const int outputs = out.shape.channels / layer.groups;
  Phases phases(window, out.shape, inputs);
  std::vector<float> patch(phases.terms.size() * kTilePixels);
  // Tiles run on across the ends of the padded rows.
  std::vector<float> tile(outputs * kTilePixels);
  const int end = (out.shape.height - 1) * phases.width + out.shape.width;
  for (int group = 0; group < layer.groups; ++group) {
    for (int c = 0; c < inputs; ++c) phases.Fill(c, in.channel(group * inputs + c), in.shape);
    const int base = group * outputs;
    for (int first = 0; first < end; first += kTilePixels) {
      Multiply(&phases.values[first], phases.terms, patch.data(),
               &parameters.weights[base * phases.terms.size()], &parameters.biases[base], outputs,
               tile.data());
      for (int y = first / phases.width; y * phases.width < std::min(first + kTilePixels, end);
           ++y) {
        const int left = first - y * phases.width;
        const int from = std::max(left, 0);
        const int count = std::min(left + kTilePixels, out.shape.width) - from;
        for (int c = 0; c < outputs && count > 0; ++c) {
          const float* results = &tile[c * kTilePixels + from - left];
          float* to = &out.at(base + c, y, from);
          count == kTilePixels ? CopyTile(results, to) : void(std::copy_n(results, count, to));
        }
      }
    }
  }
  return out;
}

YOLO_VECTORIZED float Dot(const float* a, const float* b, int count) {
  Lanes lanes = {};
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    lanes += *reinterpret_cast<const Lanes*>(a + i) * *reinterpret_cast<const Lanes*>(b + i);
  }
  float sum = 0;
  for (; i < count; ++i) sum += a[i] * b[i];
  for (int lane = 0; lane < kLanes; ++lane) sum += lanes[lane];
  return sum;
}

YOLO_VECTORIZED Spread SpreadOf(std::span<const float> values) {
  Lanes lows = {};
  Lanes highs = {};
  Lanes sums = {};
  for (; values.size() >= kLanes; values = values.subspan(kLanes)) {
    const Lanes next = *reinterpret_cast<const Lanes*>(values.data());
    lows = next < lows ? next : lows;
    highs = next > highs ? next : highs;
    sums += next;
  }
  Spread spread;
  const auto take = [&](float low, float high, float sum) {
    spread = {std::min(spread.low, low), std::max(spread.high, high), spread.sum + sum};
  };
  for (const float value : values) take(value, value, value);
  for (int lane = 0; lane < kLanes; ++lane) take(lows[lane], highs[lane], sums[lane]);
  return spread;
}

YOLO_VECTORIZED void Exponentiate(std::span<float> values) {
  for (float& x : values) x = Exp(x);
}

YOLO_VECTORIZED void ActivateAll(Activation activation, float slope, std::span<float> values) {
  if (activation == Activation::kSilu) {
    for (float& x : values) x /= 1 + Exp(-x);
  } else if (activation == Activation::kLeaky) {
    for (float& x : values) x = Activate(Activation::kLeaky, slope, x);
  } else if (activation != Activation::kLinear) {
    for (float& x : values) x = Activate(activation, slope, x);
  }
}

}  // namespace yolo::model

#include "model/float_engine.h"

#include <array>
#include <cmath>
#include <cstring>

#include "image/vectorized.h"
#include "model/activation.h"
#include "model/head_tables.h"

namespace yolo::model {
namespace {

// A convolution is done for this many pixels and output channels at a time.
constexpr int kTilePixels = 16;
constexpr int kTileChannels = 8;
using Lanes = float __attribute__((vector_size(kTilePixels * sizeof(float)), aligned(4)));

// out[c][pixel] = biases[c] + the sum over terms of weights[c][term] * patch[term][pixel].
template <int kChannels>
[[gnu::always_inline]] inline void MultiplyRows(const float* patch, const float* weights,
                                                const float* biases, int terms, float* out) {
  Lanes sums[kChannels] = {};
  for (int term = 0; term < terms; ++term) {
    Lanes values;
    std::memcpy(&values, patch + term * kTilePixels, sizeof(values));
#pragma GCC unroll 8
    for (int c = 0; c < kChannels; ++c) sums[c] += values * weights[c * terms + term];
  }
#pragma GCC unroll 8
  for (int c = 0; c < kChannels; ++c) {
    const Lanes row = sums[c] + biases[c];
    std::memcpy(out + c * kTilePixels, &row, sizeof(row));
  }
}

YOLO_VECTORIZED void Multiply(const float* patch, const float* weights, const float* biases,
                              int terms, int channels, float* out) {
  int c = 0;
  for (; c + kTileChannels <= channels; c += kTileChannels) {
    MultiplyRows<kTileChannels>(patch, weights + c * terms, biases + c, terms,
                                out + c * kTilePixels);
  }
  for (; c < channels; ++c) {
    MultiplyRows<1>(patch, weights + c * terms, biases + c, terms, out + c * kTilePixels);
  }
}

// For each tap and each pixel of the tile at `first`: the input pixel under it, or -1 for padding.
void LocateTaps(const Shape& in, const Shape& out, const Window& window, int first,
                std::vector<int>& places) {
  for (int lane = 0; lane < kTilePixels; ++lane) {
    const int top = (first + lane) / out.width * window.stride - window.pad_before;
    const int left = (first + lane) % out.width * window.stride - window.pad_before;
    int tap = 0;
    for (int v = top; v < top + window.size; ++v) {
      for (int u = left; u < left + window.size; ++u) {
        const bool inside = v >= 0 && v < in.height && u >= 0 && u < in.width;
        places[tap++ * kTilePixels + lane] = inside ? v * in.width + u : -1;
      }
    }
  }
}

void Gather(const float* channel, const std::vector<int>& places, float* patch) {
  for (size_t row = 0; row < places.size(); row += kTilePixels) {
    const int* place = &places[row];
    if (place[0] >= 0 && place[kTilePixels - 1] == place[0] + kTilePixels - 1 &&
        std::is_sorted(place, place + kTilePixels)) {
      std::copy_n(channel + place[0], kTilePixels, patch + row);
    } else {
      for (int i = 0; i < kTilePixels; ++i) patch[row + i] = place[i] < 0 ? 0 : channel[place[i]];
    }
  }
}

Reals Convolve(const Layer& layer, const FloatLayer& parameters, const Reals& in) {
  const Window& window = layer.window;
  Reals out(
      {layer.shape.channels, window.Positions(in.shape.height), window.Positions(in.shape.width)});
  const int inputs = in.shape.channels / layer.groups;
  const int outputs = out.shape.channels / layer.groups;
  const int terms = inputs * window.size * window.size;
  std::vector<int> places(window.size * window.size * kTilePixels);
  std::vector<float> patch(terms * kTilePixels);
  std::vector<float> tile(outputs * kTilePixels);
  for (int first = 0; first < out.shape.pixels(); first += kTilePixels) {
    LocateTaps(in.shape, out.shape, window, first, places);
    const int lanes = std::min(kTilePixels, out.shape.pixels() - first);
    for (int group = 0; group < layer.groups; ++group) {
      for (int c = 0; c < inputs; ++c) {
        Gather(in.channel(group * inputs + c), places, &patch[c * places.size()]);
      }
      const int base = group * outputs;
      Multiply(patch.data(), &parameters.weights[base * terms], &parameters.biases[base], terms,
               outputs, tile.data());
      for (int c = 0; c < outputs; ++c) {
        std::copy_n(&tile[c * kTilePixels], lanes, out.channel(base + c) + first);
      }
    }
  }
  return out;
}

Reals Add(const Layer& layer, const FloatLayer& parameters, const std::vector<Reals>& earlier) {
  Reals out(layer.shape);
  const float* weight = parameters.weights.data();
  for (int c = 0; c < out.shape.channels; ++c) {
    float* sums = out.channel(c);
    std::fill_n(sums, out.shape.pixels(), parameters.biases[c]);
    for (const int input : layer.inputs) {
      const float* values = earlier[input].channel(c);
      for (int i = 0; i < out.shape.pixels(); ++i) sums[i] += *weight * values[i];
      ++weight;
    }
  }
  return out;
}

YOLO_VECTORIZED float Dot(const float* a, const float* b, int count) {
  Lanes lanes = {};
  int i = 0;
  for (; i + kTilePixels <= count; i += kTilePixels) {
    Lanes x;
    Lanes y;
    std::memcpy(&x, a + i, sizeof(x));
    std::memcpy(&y, b + i, sizeof(y));
    lanes += x * y;
  }
  float sum = 0;
  for (; i < count; ++i) sum += a[i] * b[i];
  for (int lane = 0; lane < kTilePixels; ++lane) sum += lanes[lane];
  return sum;
}

Reals Dense(const Layer& layer, const FloatLayer& parameters, const Reals& in) {
  Reals out(layer.shape);
  const int terms = static_cast<int>(in.shape.size() / layer.groups);
  for (int c = 0; c < out.shape.channels; ++c) {
    out.values[c] = parameters.biases[c] + Dot(&parameters.weights[int64_t{c} * terms],
                                               in.channel(layer.groups > 1 ? c : 0), terms);
  }
  return out;
}

Reals Attend(const Layer& layer, const Reals& queries, const Reals& keys, const Reals& values) {
  const int depth = queries.shape.channels / layer.groups;
  const int value_depth = values.shape.channels / layer.groups;
  const int positions = layer.shape.pixels();
  Reals out(layer.shape);
  for (int head = 0; head < layer.groups; ++head) {
    for (int query = 0; query < positions; ++query) {
      std::vector<float> row(positions);
      for (int c = head * depth; c < (head + 1) * depth; ++c) {
        const float factor = queries.channel(c)[query] * layer.score_scale;
        const float* key = keys.channel(c);
        for (float& score : row) score += factor * *key++;
      }
      const float best = std::ranges::max(row);
      float total = 0;
      for (float& score : row) total += score = std::exp(score - best);
      for (int c = head * value_depth; c < (head + 1) * value_depth; ++c) {
        out.channel(c)[query] = Dot(row.data(), values.channel(c), positions) / total;
      }
    }
  }
  return out;
}

Reals RunLayer(const Graph& graph, int index, const std::vector<Reals>& earlier) {
  const Layer& layer = graph.network.layers[index];
  const FloatLayer& parameters = graph.layers[index];
  const Reals& in = earlier[layer.inputs[0]];
  if (layer.op == Op::kAttention)
    return Attend(layer, in, earlier[layer.inputs[1]], earlier[layer.inputs[2]]);
  if (!layer.weighted()) return Move(graph.network, layer, earlier);
  Reals out = layer.op == Op::kAdd     ? Add(layer, parameters, earlier)
              : layer.op == Op::kDense ? Dense(layer, parameters, in)
                                       : Convolve(layer, parameters, in);
  if (layer.pooled) out = MaxPool(out, kFusedPool);
  for (float& value : out.values) value = Activate(layer.activation, layer.slope, value);
  return out;
}

}  // namespace

std::vector<Reals> RunFloat(const Graph& graph, const image::Frame& frame, LayerObserver observe) {
  Reals input = FromFrame<float>(frame, graph.network.layers[0].shape);
  const auto& [mean, deviation] = graph.network.normalisation;
  for (int c = 0; c < input.shape.channels; ++c) {
    for (float& value : std::span(input.channel(c), input.shape.pixels()))
      value = (value - mean[c]) / deviation[c];
  }
  return RunFloat(graph, std::move(input), observe);
}

std::vector<Reals> RunFloat(const Graph& graph, Reals input, LayerObserver observe) {
  const Network& network = graph.network;
  const std::vector<int> last_readers = LastReaders(network);
  std::vector<Reals> outputs;
  outputs.push_back(std::move(input));
  for (int i = 0; i < std::ssize(network.layers); ++i) {
    if (i > 0) outputs.push_back(RunLayer(graph, i, outputs));
    observe(i, outputs[i]);
    for (const int source : network.layers[i].inputs) {
      if (last_readers[source] == i) outputs[source] = {};
    }
  }
  return outputs;
}

std::vector<hls::Detection> DetectFloat(const Network& network, const std::vector<Reals>& outputs,
                                        const hls::Options& options) {
  HeadTables tables(network);
  tables.scales.assign(tables.sources.size(), {.zero_point = 0, .step = (1 << 24) / hls::kOne});
  const auto code_at = [&](ChannelRef at, int cell) {
    const float code = outputs[at.layer].channel(at.channel)[cell] * hls::kOne;
    return static_cast<int32_t>(code > -0x1p30F ? std::min(code, 0x1p30F) : -0x1p30F);
  };
  return tables.Detect(code_at, options);
}

}  // namespace yolo::model

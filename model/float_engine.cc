#include "model/float_engine.h"

#include <numeric>

#include "model/head_tables.h"

namespace yolo::model {
namespace {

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
      for (float& score : row) score -= best;
      Exponentiate(row);
      const float total = std::accumulate(row.begin(), row.end(), 0.0F);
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
  ActivateAll(layer.activation, layer.slope, out.values);
  return out;
}

}  // namespace

Reals Normalise(const Network& network, const image::Frame& frame) {
  Reals input = FromFrame<float>(frame, network.layers[0].shape);
  const auto& [mean, deviation] = network.normalisation;
  for (int c = 0; c < input.shape.channels; ++c) {
    for (float& value : std::span(input.channel(c), input.shape.pixels()))
      value = (value - mean[c]) / deviation[c];
  }
  return input;
}

FloatRun::FloatRun(const Graph& graph, Reals input)
    : graph_(graph), last_readers_(LastReaders(graph.network)) {
  outputs_.push_back(std::move(input));
}

const Reals& FloatRun::AdvanceTo(int layer) {
  for (int i = static_cast<int>(outputs_.size()); i <= layer; ++i) {
    outputs_.push_back(RunLayer(graph_, i, outputs_));
    for (const int source : graph_.network.layers[i].inputs) {
      if (last_readers_[source] == i) outputs_[source] = {};
    }
  }
  return outputs_[layer];
}

std::vector<Reals> RunFloat(const Graph& graph, const image::Frame& frame, LayerObserver observe) {
  return RunFloat(graph, Normalise(graph.network, frame), observe);
}

std::vector<Reals> RunFloat(const Graph& graph, Reals input, LayerObserver observe) {
  FloatRun run(graph, std::move(input));
  for (int i = 0; i < std::ssize(graph.network.layers); ++i) observe(i, run.AdvanceTo(i));
  return std::move(run).outputs();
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

#include "model/reference.h"

#include <numeric>

#include "kernels/attention.h"
#include "model/head_tables.h"

namespace yolo::model {
namespace {

// Adds one weight's products to the sums of an output channel. `tap` is its place in the window.
void AddTerm(int64_t weight, const Codes& in, int channel, int32_t pad_code, const Window& window,
             int tap, Tensor<int64_t>& sums) {
  for (int y = 0; y < sums.shape.height; ++y) {
    for (int x = 0; x < sums.shape.width; ++x) {
      const int v = y * window.stride + tap / window.size - window.pad_before;
      const int u = x * window.stride + tap % window.size - window.pad_before;
      const bool inside = v >= 0 && v < in.shape.height && u >= 0 && u < in.shape.width;
      sums.at(0, y, x) += weight * (inside ? in.at(channel, v, u) : pad_code);
    }
  }
}

Codes RunWeighted(const Plan& plan, int index, const std::vector<Codes>& earlier) {
  const Layer& layer = plan.network.layers[index];
  const IntegerLayer& integers = plan.layers[index];
  const int terms = plan.network.Terms(layer);
  const int taps = plan.network.Taps(layer);
  const int unpooled = layer.pooled ? 2 : 1;

  Codes out({layer.shape.channels, unpooled * layer.shape.height, unpooled * layer.shape.width});
  for (int c = 0; c < out.shape.channels; ++c) {
    Tensor<int64_t> sums({1, out.shape.height, out.shape.width});
    for (int term = 0; term < terms; ++term) {
      const ChannelRef from = plan.network.TermSource(layer, c, term);
      const int64_t weight = integers.weights[c * terms + term];
      if (layer.op == Op::kDense) {
        sums.values[0] += weight * earlier[from.layer].channel(from.channel)[term % taps];
      } else {
        AddTerm(weight, earlier[from.layer], from.channel,
                plan.layers[from.layer].zero_points[from.channel], layer.window, term % taps, sums);
      }
    }
    for (int i = 0; i < out.shape.pixels(); ++i) {
      out.channel(c)[i] = Requantize(sums.values[i], integers.requantizers[c], integers.curve,
                                     integers.zero_points[c], LimitsOf(plan.precision));
    }
  }
  return layer.pooled ? MaxPool(out, kFusedPool) : out;
}

Codes RunAttention(const Plan& plan, int index, const std::vector<Codes>& earlier) {
  const Layer& layer = plan.network.layers[index];
  const IntegerLayer& integers = plan.layers[index];
  const int channels = plan.network.InputShape(layer).channels;
  const int depth = channels / layer.groups;
  const int value_depth = layer.shape.channels / layer.groups;
  const int positions = layer.shape.pixels();
  const auto operand = [&](int input, int c, int position) {
    return attention::Operand(earlier[layer.inputs[input]].channel(c)[position],
                              plan.layers[layer.inputs[input]].zero_points[c],
                              integers.operand_gains[input * channels + c]);
  };

  Codes out(layer.shape);
  for (int head = 0; head < layer.groups; ++head) {
    for (int query = 0; query < positions; ++query) {
      std::vector<int32_t> row(positions);  // Scores, then masses, then weights.
      for (int c = head * depth; c < (head + 1) * depth; ++c) {
        for (int key = 0; key < positions; ++key)
          row[key] += operand(0, c, query) * operand(1, c, key);
      }
      const int32_t best = std::ranges::max(row);
      for (int32_t& value : row) value = attention::Mass(best - value, integers.score_shift);
      attention::Weigher weigher(std::reduce(row.begin(), row.end()));
      for (int32_t& value : row) value = weigher.Next(value);
      for (int c = head * value_depth; c < (head + 1) * value_depth; ++c) {
        out.channel(c)[query] = attention::Blend(
            std::inner_product(row.begin(), row.end(), earlier[layer.inputs[2]].channel(c), 0));
      }
    }
  }
  return out;
}

}  // namespace

Codes RunReferenceLayer(const Plan& plan, int index, const std::vector<Codes>& earlier) {
  const Layer& layer = plan.network.layers[index];
  if (layer.weighted()) return RunWeighted(plan, index, earlier);
  if (layer.op == Op::kAttention) return RunAttention(plan, index, earlier);
  return Move(plan.network, layer, earlier);
}

std::vector<Codes> RunReference(const Plan& plan, const image::Frame& frame) {
  const std::vector<Layer>& layers = plan.network.layers;
  std::vector<Codes> outputs = {FromFrame<int32_t>(frame, layers[0].shape)};
  for (int i = 1; i < std::ssize(layers); ++i)
    outputs.push_back(RunReferenceLayer(plan, i, outputs));
  return outputs;
}

std::vector<hls::Detection> DetectReference(const Plan& plan, const std::vector<Codes>& outputs,
                                            const image::Frame& frame,
                                            const hls::Options& options) {
  const auto code_at = [&](ChannelRef at, int cell) {
    return outputs[at.layer].channel(at.channel)[cell];
  };
  return HeadTables(plan).Detect(code_at, PlacedOptions(options, frame));
}

}  // namespace yolo::model

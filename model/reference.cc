#include "model/reference.h"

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
  const Window& window = layer.window;
  const Shape& in = plan.network.InputShape(layer);
  const int terms = plan.network.Terms(layer);

  Codes out({layer.shape.channels, window.Positions(in.height), window.Positions(in.width)});
  for (int c = 0; c < out.shape.channels; ++c) {
    Tensor<int64_t> sums({1, out.shape.height, out.shape.width});
    for (int term = 0; term < terms; ++term) {
      const ChannelRef from = plan.network.TermSource(layer, c, term);
      AddTerm(integers.weights[c * terms + term], earlier[from.layer], from.channel,
              plan.layers[from.layer].zero_points[from.channel], window,
              term % (window.size * window.size), sums);
    }
    for (int i = 0; i < out.shape.pixels(); ++i) {
      out.channel(c)[i] = Requantize(sums.values[i], integers.requantizers[c], integers.curve,
                                     integers.zero_points[c], LimitsOf(plan.precision));
    }
  }
  return layer.pooled ? MaxPool(out, kFusedPool) : out;
}

}  // namespace

std::vector<Codes> RunReference(const Plan& plan, const image::Frame& frame) {
  const std::vector<Layer>& layers = plan.network.layers;
  std::vector<Codes> outputs = {FromFrame<int32_t>(frame, layers[0].shape, 1)};
  for (int i = 1; i < std::ssize(layers); ++i) {
    outputs.push_back(layers[i].weighted() ? RunWeighted(plan, i, outputs)
                                           : Move(plan.network, layers[i], outputs));
  }
  return outputs;
}

std::vector<hls::Detection> DetectReference(const Plan& plan, const std::vector<Codes>& outputs,
                                            const image::Frame& frame,
                                            const hls::Options& options) {
  const HeadTables tables(plan);
  const auto codes = [&](int channel, int cell) {
    const ChannelRef& source = tables.sources[channel];
    return outputs[source.layer].channel(source.channel)[cell];
  };
  std::vector<hls::Candidate> candidates(tables.spec.top_k);
  std::vector<hls::Detection> detections(tables.spec.top_k);
  const hls::HeadResult result =
      hls::Head(tables.spec, tables.scales.data(), codes)
          .Run(PlacedOptions(options, frame), candidates.data(), detections.data());
  detections.resize(result.detections);
  return detections;
}

}  // namespace yolo::model

#include "model/quantize/calibrate.h"

#include <cmath>

#include "model/float_engine.h"
#include "system/status.h"

namespace yolo::model {
namespace {

// Images per thread between two merges.
constexpr int kWave = 4;

ChannelStatistics Measure(std::span<const float> values) {
  float low = 0;
  float high = 0;
  double sum = 0;
  for (const float value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
    sum += value;
  }
  return {low, high, sum / static_cast<double>(values.size())};
}

absl::StatusOr<Statistics> MeasureImage(const Graph& graph,
                                        const absl::StatusOr<image::Frame>& frame) {
  RETURN_IF_ERROR(frame.status());
  Statistics statistics(graph.layers.size());
  absl::Status status;
  RunFloat(graph, *frame, [&](int layer, const Reals& output) {
    for (int c = 0; c < output.shape.channels; ++c) {
      statistics[layer].push_back(Measure(std::span(output.channel(c), output.shape.pixels())));
      if (status.ok() && !std::isfinite(statistics[layer].back().mean)) {
        status = Invalid("layer ", graph.network.layers[layer].name,
                         " overflows in float. The weights are damaged, or for another network.");
      }
    }
  });
  RETURN_IF_ERROR(status);
  return statistics;
}

void Merge(const Statistics& image, double share, Statistics& total) {
  total.resize(image.size());
  for (size_t layer = 0; layer < image.size(); ++layer) {
    total[layer].resize(image[layer].size());
    for (size_t c = 0; c < image[layer].size(); ++c) {
      const ChannelStatistics& seen = image[layer][c];
      ChannelStatistics& all = total[layer][c];
      all = {std::min(all.low, seen.low), std::max(all.high, seen.high),
             all.mean + share * seen.mean};
    }
  }
}

}  // namespace

absl::StatusOr<Statistics> Calibrate(const Graph& graph, int count, FrameSource source,
                                     WorkerPool& pool) {
  Statistics total;
  for (int first = 0; first < count; first += kWave * pool.size()) {
    std::vector<absl::StatusOr<Statistics>> wave(std::min(kWave * pool.size(), count - first));
    pool.Run([&] {
      pool.ParallelFor(static_cast<int>(wave.size()),
                       [&](int i) { wave[i] = MeasureImage(graph, source(first + i)); });
    });
    for (const absl::StatusOr<Statistics>& image : wave) {
      RETURN_IF_ERROR(image.status());
      Merge(*image, 1.0 / count, total);
    }
  }
  return total;
}

}  // namespace yolo::model

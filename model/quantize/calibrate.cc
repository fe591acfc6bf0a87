#include "model/quantize/calibrate.h"

#include <array>
#include <cmath>
#include <numeric>

#include "model/float_engine.h"
#include "system/status.h"

namespace yolo::model {
namespace {

// Images per thread between two merges.
constexpr int kWave = 4;

ChannelStatistics Measure(std::span<const float> values) {
  const Spread spread = SpreadOf(values);
  return {spread.low, spread.high, spread.sum / static_cast<double>(values.size())};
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

// The few largest of the images' own extremes, in one direction.
class Peaks {
 public:
  void Add(double peak) {
    largest_[0] = std::max(largest_[0], static_cast<float>(peak));
    std::ranges::sort(largest_);
  }

  // If peaks thin out exponentially, this is how far on average a new record passes the old one.
  double Tail(int images) const {
    const auto known = std::span(largest_).last(std::min<size_t>(images, largest_.size()));
    if (known.size() < 2) return 0;
    return std::accumulate(known.begin() + 1, known.end(), 0.0) /
               static_cast<double>(known.size() - 1) -
           known[0];
  }

  double largest() const { return largest_.back(); }

 private:
  std::array<float, 9> largest_{};  // Rising.
};

struct Tally {
  Peaks lows;  // Negated.
  Peaks highs;
  double sum_of_means = 0;
};

void Merge(const Statistics& image, std::vector<std::vector<Tally>>& tallies) {
  for (size_t layer = 0; layer < image.size(); ++layer) {
    tallies[layer].resize(image[layer].size());
    for (size_t c = 0; c < image[layer].size(); ++c) {
      tallies[layer][c].lows.Add(-image[layer][c].low);
      tallies[layer][c].highs.Add(image[layer][c].high);
      tallies[layer][c].sum_of_means += image[layer][c].mean;
    }
  }
}

}  // namespace

absl::StatusOr<Statistics> Calibrate(const Graph& graph, int count, FrameSource source,
                                     WorkerPool& pool) {
  std::vector<std::vector<Tally>> tallies(graph.layers.size());
  for (int first = 0; first < count; first += kWave * pool.size()) {
    std::vector<absl::StatusOr<Statistics>> wave(std::min(kWave * pool.size(), count - first));
    pool.Run([&] {
      pool.ParallelFor(static_cast<int>(wave.size()),
                       [&](int i) { wave[i] = MeasureImage(graph, source(first + i)); });
    });
    for (const absl::StatusOr<Statistics>& image : wave) {
      RETURN_IF_ERROR(image.status());
      Merge(*image, tallies);
    }
  }
  Statistics total(tallies.size());
  for (size_t layer = 0; layer < tallies.size(); ++layer) {
    for (const auto& [lows, highs, sum_of_means] : tallies[layer]) {
      total[layer].push_back({-lows.largest(), highs.largest(), sum_of_means / count,
                              lows.Tail(count), highs.Tail(count)});
    }
  }
  return total;
}

}  // namespace yolo::model

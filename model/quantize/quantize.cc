#include "model/quantize/quantize.h"

#include <cmath>

#include "model/quantize/filter.h"
#include "model/quantize/fit_curve.h"
#include "model/quantize/ranges.h"
#include "system/status.h"

namespace yolo::model {
namespace {

// The share of output positions at which each tap lies on the input rather than on padding.
std::vector<double> TapCoverage(const Window& window, const Shape& in) {
  const auto along = [&](int tap, int length) {
    int inside = 0;
    for (int i = 0; i < window.Positions(length); ++i) {
      const int at = i * window.stride + tap - window.pad_before;
      inside += at >= 0 && at < length ? 1 : 0;
    }
    return static_cast<double>(inside) / window.Positions(length);
  };
  std::vector<double> coverage(window.size * window.size);
  for (int tap = 0; tap < std::ssize(coverage); ++tap) {
    coverage[tap] = along(tap / window.size, in.height) * along(tap % window.size, in.width);
  }
  return coverage;
}

// Layers are quantised in order, because each one's weights absorb the steps of its inputs.
class Quantizer {
 public:
  Quantizer(const Graph& graph, const Statistics& statistics, Precision precision)
      : graph_(graph),
        network_(graph.network),
        limits_(LimitsOf(precision)),
        ranges_(ChooseRanges(network_, statistics, precision)),
        plan_{network_, precision, std::vector<IntegerLayer>(network_.layers.size())},
        steps_(network_.layers.size()) {}

  Quantized Run() && {
    plan_.layers[0].zero_points.assign(network_.input.channels, 0);
    steps_[0].assign(network_.input.channels, network_.input_scale);
    for (int i = 1; i < std::ssize(network_.layers); ++i) {
      network_.layers[i].weighted() ? QuantizeWeighted(i) : Inherit(i);
    }
    for (const HeadOutput& output : network_.head.outputs) {
      std::vector<int32_t>& logit_steps = plan_.layers[output.layer].logit_steps;
      logit_steps.clear();
      for (const double step : steps_[output.layer]) {
        logit_steps.push_back(
            static_cast<int32_t>(std::clamp(std::round(step * 0x1p24), 1.0, 0x1p30)));
      }
    }
    return {std::move(plan_), std::move(steps_)};
  }

 private:
  void Inherit(int index) {
    const Layer& layer = network_.layers[index];
    for (int c = 0; c < layer.shape.channels; ++c) {
      const ChannelRef from = network_.MovedFrom(layer, c);
      plan_.layers[index].zero_points.push_back(plan_.layers[from.layer].zero_points[from.channel]);
      steps_[index].push_back(steps_[from.layer][from.channel]);
    }
  }

  Filter FilterOf(int index, int channel, const std::vector<double>& coverage) const {
    const Layer& layer = network_.layers[index];
    const int terms = network_.Terms(layer);
    const float* weight = &graph_.layers[index].weights[int64_t{channel} * terms];
    Filter filter{.bias = graph_.layers[index].biases[channel]};
    filter.terms.reserve(terms);
    for (int term = 0; term < terms; term += static_cast<int>(coverage.size())) {
      const ChannelRef from = network_.TermSource(layer, channel, term);
      const double step = steps_[from.layer][from.channel];
      for (const double share : coverage) {
        filter.terms.push_back({*weight++ * step,
                                share * ranges_[from.layer][from.channel].mean / step,
                                plan_.layers[from.layer].zero_points[from.channel]});
      }
    }
    return filter;
  }

  void QuantizeWeighted(int index) {
    const Layer& layer = network_.layers[index];
    IntegerLayer& integers = plan_.layers[index];
    const std::vector<double> coverage = TapCoverage(layer.window, network_.InputShape(layer));

    FittedCurve fitted;
    if (IsCurve(layer.activation)) {
      double highest = 0;
      double min_step = 0;
      for (int c = 0; c < layer.shape.channels; ++c) {
        highest = std::max(highest, ranges_[index][c].high);
        min_step =
            std::max(min_step, FinestStep(FilterOf(index, c, coverage), kCurveShift, limits_));
      }
      fitted = FitCurve(layer.activation, highest, min_step, limits_);
      integers.curve = fitted.curve;
    }

    for (int c = 0; c < layer.shape.channels; ++c) {
      const Filter filter = FilterOf(index, c, coverage);
      const ChannelStatistics& range = ranges_[index][c];
      double step = (range.high - range.low) / (limits_.max_code - limits_.min_code);
      Requantizer requantizer;
      if (IsCurve(layer.activation)) {
        requantizer =
            RoundFilter(filter, fitted.input_step, kCurveShift, limits_, integers.weights);
        const double unit_gain = std::ldexp(fitted.output_step, kCurveShift);
        requantizer.curve_gain =
            static_cast<int32_t>(std::clamp<double>(unit_gain / step, 1, kMaxMultiplier));
        step = unit_gain / requantizer.curve_gain;
      } else {
        const double slope = layer.activation == Activation::kLeaky ? layer.slope : 1;
        // The scaled sum saturates before the slope is applied, which limits how far down it
        // reaches.
        const double reach =
            std::ldexp(slope * kMinMultiplier, limits_.scaled_bits - 1 - kCodeShift);
        step = std::max(
            {step, slope > 0 ? -range.low / reach : 0, FinestStep(filter, kCodeShift, limits_)});
        requantizer = RoundFilter(filter, step, kCodeShift, limits_, integers.weights);
        requantizer.negative_multiplier =
            static_cast<int32_t>(std::lround(requantizer.multiplier * slope));
      }
      integers.requantizers.push_back(requantizer);
      integers.zero_points.push_back(static_cast<int32_t>(
          std::min<double>(limits_.min_code + std::round(-range.low / step), limits_.max_code)));
      steps_[index].push_back(step);
    }
  }

  const Graph& graph_;
  const Network& network_;
  const Limits limits_;
  const Statistics ranges_;
  Plan plan_;
  std::vector<std::vector<double>> steps_;
};

}  // namespace

absl::StatusOr<Quantized> Quantize(const Graph& graph, const Statistics& statistics,
                                   Precision precision) {
  Quantized quantized = Quantizer(graph, statistics, precision).Run();
  RETURN_IF_ERROR(About("cannot be run in " + PrecisionName(precision), Validate(quantized.plan)));
  return quantized;
}

}  // namespace yolo::model

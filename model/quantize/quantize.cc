#include "model/quantize/quantize.h"

#include <cmath>

#include "model/quantize/attention_gains.h"
#include "model/quantize/filter.h"
#include "model/quantize/fit_curve.h"
#include "model/quantize/ranges.h"
#include "system/status.h"

namespace yolo::model {
namespace {

// The share of output positions at which each tap lies on the input rather than on padding.
std::vector<double> TapCoverage(const Network& network, const Layer& layer) {
  std::vector<double> coverage(network.Taps(layer), 1);
  if (layer.op != Op::kConv) return coverage;
  const Window& window = layer.window;
  const Shape& in = network.InputShape(layer);
  const auto along = [&](int tap, int length) {
    int inside = 0;
    for (int i = 0; i < window.Positions(length); ++i) {
      const int at = i * window.stride + tap - window.pad_before;
      inside += at >= 0 && at < length ? 1 : 0;
    }
    return static_cast<double>(inside) / window.Positions(length);
  };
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
        seen_(statistics),
        ranges_(ChooseRanges(network_, statistics, precision)),
        runs_(SharedScaleRuns(network_)),
        plan_{network_, precision, std::vector<IntegerLayer>(network_.layers.size())},
        scales_(network_.layers.size()) {}

  Quantized Run() && {
    const auto& [mean, deviation] = network_.normalisation;
    for (int c = 0; c < network_.input.channels; ++c) SetScale(0, {1.0 / deviation[c], mean[c]});
    for (int i = 1; i < std::ssize(network_.layers); ++i) {
      network_.layers[i].weighted() ? QuantizeWeighted(i) : Inherit(i);
      if (network_.layers[i].op == Op::kAttention) SetAttentionGains(scales_, i, plan_);
    }
    for (const int output : network_.head.Layers()) {
      std::vector<int32_t>& logit_steps = plan_.layers[output].logit_steps;
      logit_steps.clear();
      for (const Scale& scale : scales_[output]) {
        logit_steps.push_back(
            static_cast<int32_t>(std::clamp(std::round(scale.step * 0x1p24), 1.0, 0x1p30)));
      }
    }
    return {std::move(plan_), std::move(scales_)};
  }

 private:
  // For the next channel of layer `index`.
  void SetScale(int index, const Scale& scale) {
    scales_[index].push_back(scale);
    plan_.layers[index].zero_points.push_back(static_cast<int32_t>(std::lround(scale.zero_point)));
  }

  void Inherit(int index) {
    const Layer& layer = network_.layers[index];
    for (int c = 0; c < layer.shape.channels; ++c) {
      const ChannelRef from = network_.MovedFrom(layer, c);
      SetScale(index, scales_[from.layer][from.channel]);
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
      const auto [step, zero_point] = scales_[from.layer][from.channel];
      for (const double share : coverage) {
        filter.terms.push_back(
            {*weight++ * step, share * ranges_[from.layer][from.channel].mean / step, zero_point});
      }
    }
    return filter;
  }

  void QuantizeWeighted(int index) {
    const Layer& layer = network_.layers[index];
    const std::vector<double> coverage = TapCoverage(network_, layer);
    plan_.layers[index].weights.reserve(network_.Weights(layer));

    FittedCurve fitted;
    if (IsCurve(layer.activation)) {
      double min_step = 0;
      for (int c = 0; c < layer.shape.channels; ++c) {
        min_step =
            std::max(min_step, FinestStep(FilterOf(index, c, coverage), kCurveShift, limits_));
      }
      fitted = FitCurve(layer.activation, ChooseCurveReach(seen_[index], plan_.precision), min_step,
                        limits_);
      plan_.layers[index].curve = fitted.curve;
    }

    for (int first = 0; first < layer.shape.channels; first += runs_[index]) {
      std::vector<Filter> run(runs_[index]);
      for (int i = 0; i < std::ssize(run); ++i) run[i] = FilterOf(index, first + i, coverage);
      const ChannelStatistics& range = ranges_[index][first];
      const double wanted = (range.high - range.low) / (limits_.max_code - limits_.min_code);
      const double step = IsCurve(layer.activation) ? AppendCurved(index, run, wanted, fitted)
                                                    : AppendStraight(index, run, wanted, range.low);
      const double zero_point =
          std::min<double>(limits_.min_code + std::round(-range.low / step), limits_.max_code);
      for (size_t i = 0; i < run.size(); ++i) SetScale(index, {step, zero_point});
    }
  }

  // These two append channels that share a step, as near to `step` as can be, and return it.
  double AppendCurved(int index, const std::vector<Filter>& run, double step,
                      const FittedCurve& fitted) {
    IntegerLayer& integers = plan_.layers[index];
    const double unit_gain = std::ldexp(fitted.output_step, kCurveShift);
    const auto gain = static_cast<int32_t>(std::clamp<double>(unit_gain / step, 1, kMaxMultiplier));
    for (const Filter& filter : run) {
      integers.requantizers.push_back(
          RoundFilter(filter, fitted.input_step, kCurveShift, limits_, integers.weights));
      integers.requantizers.back().curve_gain = gain;
    }
    return unit_gain / gain;
  }

  double AppendStraight(int index, const std::vector<Filter>& run, double step, double low) {
    const Layer& layer = network_.layers[index];
    IntegerLayer& integers = plan_.layers[index];
    const double slope = layer.activation == Activation::kLeaky ? layer.slope : 1;
    // The scaled sum saturates before the slope is applied, which limits how far down it reaches.
    const double reach = std::ldexp(slope * kMinMultiplier, limits_.scaled_bits - 1 - kCodeShift);
    if (slope > 0) step = std::max(step, -low / reach);
    for (const Filter& filter : run) step = std::max(step, FinestStep(filter, kCodeShift, limits_));
    for (const Filter& filter : run) {
      Requantizer& channel = integers.requantizers.emplace_back(
          RoundFilter(filter, step, kCodeShift, limits_, integers.weights));
      channel.negative_multiplier = static_cast<int32_t>(std::lround(channel.multiplier * slope));
    }
    return step;
  }

  const Graph& graph_;
  const Network& network_;
  const Limits limits_;
  const Statistics& seen_;
  const Statistics ranges_;
  const std::vector<int> runs_;
  Plan plan_;
  Scales scales_;
};

}  // namespace

absl::StatusOr<Quantized> Quantize(const Graph& graph, const Statistics& statistics,
                                   Precision precision) {
  Quantized quantized = Quantizer(graph, statistics, precision).Run();
  RETURN_IF_ERROR(About("cannot be run in " + PrecisionName(precision), Validate(quantized.plan)));
  return quantized;
}

}  // namespace yolo::model

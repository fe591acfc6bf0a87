#include "model/quantize/fit_curve.h"

#include <cmath>

#include "model/activation.h"

namespace yolo::model {
namespace {

constexpr int kLowestX = -32768;
constexpr int kHighestX = 32767;

// An upper bound of the function's slope.
double Steepest(Activation activation) {
  switch (activation) {
    case Activation::kSigmoid:
      return 0.25;
    case Activation::kTanh:
      return 1;
    case Activation::kHardSwish:
      return 1.5;
    default:
      return 1.125;
  }
}

// Past this distance from 0 the function is as straight as the precision can tell.
double Bend(Activation activation, const Limits& limits) {
  // These two put the function's corners between segments.
  if (activation == Activation::kHardSwish) return 4;
  if (activation == Activation::kRelu6) return 8;
  return (limits.scaled_bits == 16 ? 8.0 : 12.0) / (activation == Activation::kTanh ? 2 : 1);
}

// The least-squares line through the function at every x from `first` to `last`.
Segment FitLine(Activation activation, const FittedCurve& fitted, int first, int last) {
  const double middle = (first + last) / 2.0;
  double mean = 0;
  double covariance = 0;
  double variance = 0;
  for (int x = first; x <= last; ++x) {
    const double y = Activate(activation, 0.0, x * fitted.input_step) / fitted.output_step;
    mean += y / (last - first + 1);
    covariance += (x - middle) * y;
    variance += (x - middle) * (x - middle);
  }
  const auto to_int16 = [](double value) {
    return static_cast<int16_t>(
        std::clamp<double>(std::round(value), -kMaxMultiplier, kMaxMultiplier));
  };
  const int16_t slope = to_int16(variance > 0 ? std::ldexp(covariance / variance, kCurveShift) : 0);
  return {slope, to_int16(mean - std::ldexp(slope * middle, -kCurveShift))};
}

}  // namespace

FittedCurve FitCurve(Activation activation, double highest, double min_step, const Limits& limits) {
  const int half = limits.curve_segments / 2;
  const double bend = Bend(activation, limits);
  // A 16-bit scaled sum, times a multiplier that may be as low as a half, covers half of x's range.
  const double usable_steps = limits.scaled_bits == 16 ? 16384 : 32768;
  // The curves that keep rising approach y = x, so their highest output is their highest input.
  const double step = std::max(std::max(bend, highest) / usable_steps, min_step);

  // Such that segments are a whole power of two wide and end exactly at the bend.
  const int bend_bits = std::ilogb(bend / step);
  FittedCurve fitted{.input_step = std::ldexp(bend, -bend_bits)};
  fitted.output_step = fitted.input_step * Steepest(activation);
  const int bits = std::max(0, bend_bits - std::ilogb(half));
  fitted.curve.segment_bits = bits;
  for (int i = -half; i < half; ++i) {
    fitted.curve.segments.push_back(FitLine(activation, fitted, i == -half ? kLowestX : i << bits,
                                            i == half - 1 ? kHighestX : ((i + 1) << bits) - 1));
  }
  return fitted;
}

}  // namespace yolo::model

#include "model/quantize/filter.h"

#include <cmath>
#include <span>

#include "model/plan.h"

namespace yolo::model {
namespace {

// A short filter has so few weights that some slightly coarser unit often fits them all far better.
constexpr size_t kShortFilterTerms = 25;
constexpr int kUnitsTried = 32;

// The real value of an integer weight of 1 that just lets the largest weight fit.
double FinestUnit(const Filter& filter, const Limits& limits) {
  double largest = 0;
  for (const Filter::Term& term : filter.terms) largest = std::max(largest, std::abs(term.weight));
  return largest / limits.max_weight;
}

double BestUnit(const Filter& filter, const Limits& limits) {
  const double finest = FinestUnit(filter, limits);
  if (finest == 0 || filter.terms.size() > kShortFilterTerms) return finest;
  double best = finest;
  double least_error = INFINITY;
  for (int largest = limits.max_weight; largest > limits.max_weight - kUnitsTried; --largest) {
    const double unit = finest * limits.max_weight / largest;
    double error = 0;
    for (const Filter::Term& term : filter.terms) {
      const double missed = term.weight - unit * std::rint(term.weight / unit);
      error += missed * missed;
    }
    if (error < least_error) std::tie(best, least_error) = std::pair(unit, error);
  }
  return best;
}

}  // namespace

double FinestStep(const Filter& filter, int multiplier_bits, const Limits& limits) {
  return std::ldexp(FinestUnit(filter, limits), multiplier_bits) / kMaxMultiplier;
}

Requantizer RoundFilter(const Filter& filter, double step, int multiplier_bits,
                        const Limits& limits, std::vector<int16_t>& weights) {
  const double gain = std::ldexp(BestUnit(filter, limits) / step, multiplier_bits);
  int shift = 0;
  while (shift < kMaxShift && std::ldexp(gain, shift + 1) <= kMaxMultiplier) ++shift;
  const auto multiplier = static_cast<int32_t>(
      std::clamp<double>(std::ceil(std::ldexp(gain, shift)), kMinMultiplier, kMaxMultiplier));

  weights.resize(weights.size() + filter.terms.size());
  const std::span<int16_t> rounded = std::span(weights).last(filter.terms.size());
  // Each round halves the weights. More than one is needed only where they are tiny beside the
  // bias.
  for (;; --shift) {
    // The unit follows from the rounded multiplier, which therefore adds no error.
    const double unit = std::ldexp(multiplier * step, -shift - multiplier_bits);
    // Half of what the shift drops makes it round to nearest.
    double bias = filter.bias / unit + (std::ldexp(1, shift) - 1) / 2;
    int64_t magnitude = 0;
    for (size_t i = 0; i < rounded.size(); ++i) {
      const Filter::Term& term = filter.terms[i];
      const double exact = term.weight / unit;
      rounded[i] = static_cast<int16_t>(std::rint(exact));
      magnitude += std::abs(rounded[i]);
      // The bias takes back what rounding this weight adds on average.
      bias += (exact - rounded[i]) * term.mean - rounded[i] * term.zero_point;
    }
    const auto room = static_cast<double>(std::max<int64_t>(BiasRoom(magnitude, limits), 0));
    if (std::abs(bias) < room || shift == 0) {
      return {std::llround(std::clamp(bias, -room, room)), shift, multiplier, multiplier};
    }
  }
}

}  // namespace yolo::model

// Rounds one output channel's weights and bias to integers.
#ifndef YOLO_MODEL_QUANTIZE_FILTER_H_
#define YOLO_MODEL_QUANTIZE_FILTER_H_

#include <cstdint>
#include <vector>

#include "kernels/arithmetic.h"

namespace yolo::model {

// Multipliers are kept in the upper half of their range.
constexpr int kMinMultiplier = (kMaxMultiplier + 1) / 2;

// The real sum is `bias` plus, over the terms, weight * (code - zero_point).
struct Filter {
  struct Term {
    double weight = 0;
    double mean = 0;        // Of code - zero_point.
    double zero_point = 0;  // Whole, except that of a pixel with its mean taken off.
  };
  std::vector<Term> terms;
  double bias = 0;
};

// The smallest `step` that RoundFilter accepts.
double FinestStep(const Filter& filter, int multiplier_bits, const Limits& limits);

// Appends the filter's integer weights to `weights`. With the constants returned,
// ((sum + bias) >> shift) * multiplier / 2^multiplier_bits counts the real sum in `step`s.
Requantizer RoundFilter(const Filter& filter, double step, int multiplier_bits,
                        const Limits& limits, std::vector<int16_t>& weights);

}  // namespace yolo::model

#endif  // YOLO_MODEL_QUANTIZE_FILTER_H_

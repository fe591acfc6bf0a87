// The integer model: the one contract between the quantiser and every engine.
// docs/arithmetic.md says what each number means.
#ifndef YOLO_MODEL_PLAN_H_
#define YOLO_MODEL_PLAN_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kernels/arithmetic.h"
#include "model/shapes.h"

namespace yolo::model {

struct IntegerLayer {
  // Per output channel: the code that stands for 0, which is also what a convolution pads with.
  std::vector<int32_t> zero_points;

  // Weighted layers only.
  // [output channel][input channel of its group][row][column], or for kAdd [channel][input].
  std::vector<int16_t> weights;
  std::vector<Requantizer> requantizers;  // Per output channel.
  Curve curve;                            // No segments unless the activation is a curve.

  // Attention only.
  std::vector<int32_t> operand_gains;  // Per channel of the queries, then of the keys.
  int32_t score_shift = 0;

  // Head outputs only. Per channel: the real value of one code, in units of 2^-24.
  std::vector<int32_t> logit_steps;

  bool operator==(const IntegerLayer&) const = default;
};

struct Plan {
  Network network;
  Precision precision = Precision::kInt8;
  std::vector<IntegerLayer> layers;  // Parallel to network.layers.

  bool operator==(const Plan&) const = default;
};

inline constexpr std::array kPrecisions = {Precision::kInt8, Precision::kInt12, Precision::kInt16};

// "int8", "int12" or "int16".
std::string PrecisionName(Precision precision);

// How far a code can be from `zero_point`.
constexpr int32_t CodeReach(int32_t zero_point, const Limits& limits) {
  return std::max(zero_point - limits.min_code, limits.max_code - zero_point);
}

// The largest bias that cannot overflow beside weights whose absolute values add up to
// `weight_magnitude`. Negative if they could overflow alone.
int64_t BiasRoom(int64_t weight_magnitude, const Limits& limits);

// Checks the network and every integer's range, and proves that no sum can overflow on any image.
// Engines run only Plans that pass.
absl::Status Validate(const Plan& plan);

}  // namespace yolo::model

#endif  // YOLO_MODEL_PLAN_H_

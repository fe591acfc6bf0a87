#include "model/plan.h"

#include <cstdlib>

#include "kernels/attention.h"
#include "system/status.h"

namespace yolo::model {
namespace {

constexpr bool Within(int64_t value, int64_t low, int64_t high) {
  return value >= low && value <= high;
}

absl::Status ValidateChannel(const Requantizer& channel, std::span<const int16_t> weights,
                             bool has_curve, const Limits& limits) {
  if (!Within(channel.shift, 0, kMaxShift) || !Within(channel.multiplier, 0, kMaxMultiplier) ||
      !Within(channel.negative_multiplier, has_curve ? channel.multiplier : 0,
              channel.multiplier) ||
      !Within(channel.curve_gain, 0, has_curve ? kMaxMultiplier : 0)) {
    return Invalid("a requantiser constant is out of range");
  }
  int64_t magnitude = 0;
  int largest = 0;
  for (const int weight : weights) {
    magnitude += std::abs(weight);
    largest = std::max(largest, std::abs(weight));
  }
  if (largest > limits.max_weight) return Invalid("a weight is beyond +-", limits.max_weight);
  const int64_t room = BiasRoom(magnitude, limits);
  if (!Within(channel.bias, -room, room)) {
    return Invalid("a sum could overflow ", limits.sum_bits, " bits");
  }
  return absl::OkStatus();
}

absl::Status ValidateWeighted(const Plan& plan, const Layer& layer, const IntegerLayer& integers) {
  const Limits limits = LimitsOf(plan.precision);
  const int64_t terms = plan.network.Terms(layer);
  const bool has_curve = IsCurve(layer.activation);
  if (std::ssize(integers.weights) != terms * layer.shape.channels ||
      std::ssize(integers.requantizers) != layer.shape.channels ||
      std::ssize(integers.curve.segments) != (has_curve ? limits.curve_segments : 0) ||
      !Within(integers.curve.segment_bits, 0, 15)) {
    return Invalid("its weights or tables have the wrong size");
  }
  for (const Segment& segment : integers.curve.segments) {
    if (segment.slope < -kMaxMultiplier) return Invalid("a curve's slope is out of range");
  }
  for (int c = 0; c < layer.shape.channels; ++c) {
    RETURN_IF_ERROR(ValidateChannel(integers.requantizers[c],
                                    std::span(integers.weights).subspan(c * terms, terms),
                                    has_curve, limits));
  }
  return absl::OkStatus();
}

absl::Status ValidateAttention(const Plan& plan, const Layer& layer, const IntegerLayer& integers) {
  const Limits limits = LimitsOf(plan.precision);
  const int channels = plan.network.InputShape(layer).channels;
  if (std::ssize(integers.operand_gains) != 2 * channels ||
      !Within(integers.score_shift, 0, kMaxShift) || std::ranges::min(integers.operand_gains) < 0) {
    return Invalid("its gains are out of range");
  }
  const auto largest_operand = [&](int input, int c) {
    const int64_t reach = CodeReach(plan.layers[layer.inputs[input]].zero_points[c], limits);
    return attention::Operand(reach, 0, integers.operand_gains[input * channels + c]);
  };
  int64_t score = 0;
  for (int c = 0; c < channels; ++c) {
    if (c % (channels / layer.groups) == 0) score = 0;
    const int64_t query = largest_operand(0, c);
    const int64_t key = largest_operand(1, c);
    if (std::max(query, key) > INT16_MAX || score + query * key > attention::kMaxScore) {
      return Invalid("an attention score could overflow");
    }
    score += query * key;
  }
  return absl::OkStatus();
}

absl::Status ValidateLayer(const Plan& plan, const Layer& layer, const IntegerLayer& integers) {
  if (std::ssize(integers.zero_points) != layer.shape.channels) {
    return Invalid("it needs one zero point per channel");
  }
  const Limits limits = LimitsOf(plan.precision);
  for (const int32_t zero_point : integers.zero_points) {
    if (!Within(zero_point, limits.min_code, limits.max_code)) {
      return Invalid("a zero point is not a code");
    }
  }
  if (layer.op == Op::kAttention) return ValidateAttention(plan, layer, integers);
  return layer.weighted() ? ValidateWeighted(plan, layer, integers) : absl::OkStatus();
}

}  // namespace

std::string PrecisionName(Precision precision) {
  return absl::StrCat("int", static_cast<int>(precision));
}

int64_t BiasRoom(int64_t weight_magnitude, const Limits& limits) {
  const int64_t largest_code = std::max(-limits.min_code, limits.max_code);
  return (int64_t{1} << (limits.sum_bits - 1)) - 1 - weight_magnitude * largest_code;
}

absl::Status Validate(const Plan& plan) {
  RETURN_IF_ERROR(Validate(plan.network));
  if (std::ranges::count(kPrecisions, plan.precision) == 0) return Invalid("unknown precision");
  if (plan.layers.size() != plan.network.layers.size())
    return Invalid("layers lack their integers");
  for (size_t i = 0; i < plan.layers.size(); ++i) {
    const Layer& layer = plan.network.layers[i];
    RETURN_IF_ERROR(About("layer " + layer.name, ValidateLayer(plan, layer, plan.layers[i])));
  }
  for (const int output : plan.network.head.Layers()) {
    const IntegerLayer& integers = plan.layers[output];
    if (integers.logit_steps.size() != integers.zero_points.size() ||
        std::ranges::min(integers.logit_steps) < 1) {
      return Invalid("an output of the head needs a positive step per channel");
    }
  }
  return absl::OkStatus();
}

}  // namespace yolo::model

#include "model/quantize/attention_gains.h"

#include <cmath>
#include <numbers>

#include "kernels/attention.h"

namespace yolo::model {

void SetAttentionGains(const Scales& scales, int index, Plan& plan) {
  // The rest is room for rounding the gains.
  constexpr double kUsedScore = 0.9 * attention::kMaxScore;
  const Layer& layer = plan.network.layers[index];
  const int channels = plan.network.InputShape(layer).channels;
  const auto reach = [&](int input, int c) -> double {
    return CodeReach(plan.layers[layer.inputs[input]].zero_points[c], LimitsOf(plan.precision));
  };
  // What one code of a query times one code of a key adds to a shifted score.
  const auto worth = [&](int c) {
    return std::ldexp(scales[layer.inputs[0]][c].step * scales[layer.inputs[1]][c].step *
                          layer.score_scale * std::numbers::log2e,
                      attention::kExponentBits);
  };
  std::vector<double> largest(layer.groups);
  for (int c = 0; c < channels; ++c) {
    largest[c / (channels / layer.groups)] += worth(c) * reach(0, c) * reach(1, c);
  }
  IntegerLayer& integers = plan.layers[index];
  integers.score_shift =
      std::clamp(std::ilogb(kUsedScore / std::ranges::max(largest)), 0, kMaxShift);
  integers.operand_gains.resize(2 * channels);
  const auto whole = [](double gain) {
    return static_cast<int32_t>(std::clamp(std::round(gain), 1.0, 0x1p30));
  };
  for (int c = 0; c < channels; ++c) {
    // A channel's two operands get equally many bits.
    const double product = std::ldexp(worth(c), integers.score_shift + 2 * attention::kGainBits);
    const int32_t key_gain = whole(std::sqrt(product * reach(0, c) / reach(1, c)));
    integers.operand_gains[c] = whole(product / key_gain);
    integers.operand_gains[channels + c] = key_gain;
  }
}

}  // namespace yolo::model

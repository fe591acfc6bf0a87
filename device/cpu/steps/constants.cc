#include "device/cpu/steps/constants.h"

#include <bit>
#include <numeric>

namespace yolo::device::cpu {
namespace {

// Fills in lane `lane` of vector `vector` of the sums.
void SetLane(const Requantizer& channel, int32_t zero_point, bool wide, bool has_curve, int vector,
             int lane, PlaneConstants& out) {
  const auto set_packed = [&](Pattern* patterns, int32_t value) {
    patterns[vector / 2].i16[vector % 2 * 4 + lane] = static_cast<int16_t>(value);
  };
  const auto set = [&](Pattern* patterns, int32_t value) {
    wide ? static_cast<void>(patterns[vector].i32[lane] = value) : set_packed(patterns, value);
  };
  out.bias[vector].i32[lane] = static_cast<int32_t>(wide ? channel.bias & 0xFFFF : channel.bias);
  if (wide) out.bias_high[vector].i32[lane] = static_cast<int32_t>(channel.bias >> 16);
  out.shift[vector].i32[lane] = channel.shift;
  set(out.multiplier, channel.multiplier);
  set(out.negative_multiplier, channel.negative_multiplier);
  set_packed(out.curve_gain, channel.curve_gain);
  if (has_curve) {
    set_packed(out.offset, zero_point);
  } else {
    // Added before the last part of the shift, together with the half that rounds it.
    const int bits_left = kCodeShift - (wide ? 15 : 16);
    set(out.offset, (2 * zero_point + 1) * (1 << (bits_left - 1)));
  }
}

}  // namespace

std::vector<Word> ZeroPointWords(const StepInputs& inputs) {
  const int channels = inputs.kernels.word_channels;
  const std::vector<int32_t>& zero_points =
      inputs.plan.layers[inputs.layer().inputs[0]].zero_points;
  std::vector<Word> words(inputs.in().planes.size());
  for (int c = 0; c < std::ssize(zero_points); ++c) {
    words[c / channels] |= InSlot(zero_points[c], c % channels, channels);
  }
  return words;
}

std::vector<Requantizer> OffsetRequantizers(const StepInputs& inputs) {
  std::vector<Requantizer> requantizers = inputs.integers().requantizers;
  if (inputs.kernels.code_offset == 0) return requantizers;
  const int terms = inputs.plan.network.Terms(inputs.layer());
  const int16_t* weights = inputs.integers().weights.data();
  for (Requantizer& channel : requantizers) {
    // This is the sum on an image of that code, so Validate has proved that it fits.
    channel.bias +=
        inputs.kernels.code_offset * std::accumulate(weights, weights + terms, int64_t{0});
    weights += terms;
  }
  return requantizers;
}

PackedRequantizer::PackedRequantizer(const StepInputs& inputs, Lanes lanes)
    : planes_(inputs.out().planes.size()), segments_(inputs.integers().curve.segments) {
  const model::IntegerLayer& integers = inputs.integers();
  const Limits limits = LimitsOf(inputs.plan.precision);
  const bool wide = inputs.plan.precision != Precision::kInt8;
  layer_ = {segments_.empty() ? nullptr : segments_.data(), integers.curve.segment_bits,
            static_cast<int16_t>(limits.min_code), static_cast<int16_t>(limits.max_code)};
  for (size_t i = 0; !wide && i < segments_.size(); ++i) {
    layer_.slopes[i] = segments_[i].slope;
    layer_.intercepts[i] = segments_[i].intercept;
    const auto bits = [&](size_t index) { return std::bit_cast<uint32_t>(segments_[index]); };
    const uint32_t change = bits(i) ^ (i < 16 ? 0 : bits(i - 16));
    for (size_t byte = 0; byte < sizeof(Segment); ++byte)
      layer_.segment_bytes[byte][i / 16].u8[i % 16] = change >> (8 * byte);
  }

  const int channels = inputs.kernels.word_channels;
  const std::vector<Requantizer> requantizers = OffsetRequantizers(inputs);
  for (int plane = 0; plane < std::ssize(planes_); ++plane) {
    for (int vector = 0; vector < channels; ++vector) {
      for (int lane = 0; lane < 4; ++lane) {
        const int c = plane * channels + (lanes == Lanes::kByChannel ? vector : lane % channels);
        if (c >= inputs.layer().shape.channels) continue;
        SetLane(requantizers[c], integers.zero_points[c], wide, !segments_.empty(), vector, lane,
                planes_[plane]);
      }
    }
  }
}

}  // namespace yolo::device::cpu

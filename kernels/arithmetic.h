// The step from an exact sum to an output code, as every engine must compute it.
// docs/arithmetic.md is the same in prose, with the reasons. Right shifts round down.
#ifndef YOLO_KERNELS_ARITHMETIC_H_
#define YOLO_KERNELS_ARITHMETIC_H_

#include <algorithm>
#include <cstdint>
#include <vector>

namespace yolo {

// Changes whenever the same Plan and image would give other bits.
constexpr int kArithmeticVersion = 1;

// Named by the bits of an activation code. The values are stored in files.
enum class Precision { kInt8 = 8, kInt12 = 12, kInt16 = 16 };

struct Limits {
  int32_t min_code;
  int32_t max_code;
  int32_t max_weight;  // In magnitude.
  int sum_bits;        // Every partial sum, bias included, fits this signed width.
  int scaled_bits;     // The shifted sum saturates to this signed width.
  int curve_segments;
};

constexpr Limits LimitsOf(Precision precision) {
  switch (precision) {
    case Precision::kInt8:
      return {0, 255, 127, 32, 16, 64};
    case Precision::kInt12:
      return {-2048, 2047, 2047, 46, 24, 1024};
    case Precision::kInt16:
      break;
  }
  return {-32768, 32767, 2047, 46, 24, 1024};
}

constexpr int kMaxShift = 31;
constexpr int kMaxMultiplier = 32767;
// A multiplier is a fraction of 2^kCodeShift where it yields a code directly, and of 2^kCurveShift
// on the way into, through and out of a curve.
constexpr int kCodeShift = 17;
constexpr int kCurveShift = 15;

// One output channel's constants.
struct Requantizer {
  int64_t bias = 0;
  int32_t shift = 0;
  int32_t multiplier = 0;
  int32_t negative_multiplier = 0;  // At most `multiplier`; equal to it before a curve.
  int32_t curve_gain = 0;           // From the curve's value to this channel's codes.

  bool operator==(const Requantizer&) const = default;
};

// The line `intercept + slope * x / 2^15`.
struct Segment {
  int16_t slope = 0;
  int16_t intercept = 0;

  bool operator==(const Segment&) const = default;
};

// A function from 16 bits to 16 bits, made of equally wide segments that are centred on x = 0. The
// outer two run on to the ends of the range.
struct Curve {
  int32_t segment_bits = 0;  // A segment spans 2^segment_bits values of x.
  std::vector<Segment> segments;

  bool operator==(const Curve&) const = default;
};

constexpr int64_t Saturate(int64_t value, int bits) {
  return std::clamp(value, -(int64_t{1} << (bits - 1)), (int64_t{1} << (bits - 1)) - 1);
}

// value / 2^bits, to the nearest integer, halves upwards.
constexpr int64_t RoundShift(int64_t value, int bits) {
  return (value + (int64_t{1} << (bits - 1))) >> bits;
}

inline int64_t Evaluate(const Curve& curve, int64_t x) {
  const auto half = static_cast<int64_t>(curve.segments.size() / 2);
  const Segment& segment =
      curve.segments[std::clamp(x >> curve.segment_bits, -half, half - 1) + half];
  return Saturate(segment.intercept + RoundShift(segment.slope * x, kCurveShift), 16);
}

// `sum` is the exact sum of weights times input codes.
inline int32_t Requantize(int64_t sum, const Requantizer& channel, const Curve& curve,
                          int32_t zero_point, const Limits& limits) {
  const int64_t scaled = Saturate((sum + channel.bias) >> channel.shift, limits.scaled_bits);
  const int64_t product = scaled * (scaled < 0 ? channel.negative_multiplier : channel.multiplier);
  int64_t steps = RoundShift(product, kCodeShift);
  if (!curve.segments.empty()) {
    const int64_t x = Saturate(RoundShift(product, kCurveShift), 16);
    steps = RoundShift(Evaluate(curve, x) * channel.curve_gain, kCurveShift);
  }
  return static_cast<int32_t>(
      std::clamp<int64_t>(steps + zero_point, limits.min_code, limits.max_code));
}

}  // namespace yolo

#endif  // YOLO_KERNELS_ARITHMETIC_H_

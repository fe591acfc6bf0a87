// Attention's integer steps, as every engine must compute them. docs/arithmetic.md is the same in
// prose. T is int32_t, or a vector of them: a valid Plan keeps every value within 32 bits.
#ifndef YOLO_KERNELS_ATTENTION_H_
#define YOLO_KERNELS_ATTENTION_H_

#include <cstdint>

namespace yolo::attention {

constexpr int kMaxPositions = 1 << 14;
// A query's or a key's gain is a fraction of 2^kGainBits.
constexpr int kGainBits = 15;
// An operand fits 16 bits, and a score lies within plus and minus this.
constexpr int32_t kMaxScore = (1 << 30) - 1;
// A shifted score is a power of two, as a fraction of 2^kExponentBits.
constexpr int kExponentBits = 10;
// One query's weights add up to exactly 2^kWeightBits.
constexpr int kWeightBits = 14;

// A code of a query or a key, in the unit that all channels share.
template <typename T>
[[gnu::always_inline]] constexpr T Operand(T code, int32_t zero_point, int32_t gain) {
  return ((code - zero_point) * gain + (1 << (kGainBits - 1))) >> kGainBits;
}

// 2^15 for a query's best score, and half as much for each 2^kExponentBits by which the shifted
// score falls short of it.
template <typename T>
[[gnu::always_inline]] constexpr T Mass(T shortfall, int32_t shift) {
  const T least = T{} + (16 << kExponentBits);
  const T exponent = (shortfall >> shift) < least ? shortfall >> shift : least;
  const T f = exponent & ((1 << kExponentBits) - 1);
  const T cubic = 32768 - ((f * (22663 - ((f * (7582 - ((f * 1303) >> 10))) >> 10))) >> 10);
  return cubic >> (exponent >> kExponentBits);
}

// Turns one query's masses into weights. It rounds their running total and not each one, so that
// nothing is lost however thinly they are spread.
template <typename T>
class Weigher {
 public:
  [[gnu::always_inline]] constexpr explicit Weigher(T total_mass) {
    for (int bit = 16; bit < 30; ++bit) shift_ += (total_mass >> bit) > 0 ? T{} + 1 : T{};
    const T divisor = total_mass >> shift_;
    reciprocal_ = ((1 << (16 + kWeightBits)) + divisor - 1) / divisor;
  }

  // For each key in order.
  [[gnu::always_inline]] constexpr T Next(T mass) {
    const T before = given_;
    running_mass_ += mass;
    given_ = ((running_mass_ >> shift_) * reciprocal_) >> 16;
    return given_ - before;
  }

 private:
  T shift_{};
  T reciprocal_{};
  T running_mass_{};
  T given_{};
};

// From the sum of weights times the values' codes to a code of the same scale.
template <typename T>
[[gnu::always_inline]] constexpr T Blend(T sum) {
  return (sum + (1 << (kWeightBits - 1))) >> kWeightBits;
}

}  // namespace yolo::attention

#endif  // YOLO_KERNELS_ATTENTION_H_

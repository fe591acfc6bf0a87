// kernels/arithmetic.h's Requantize, on vectors.
#ifndef YOLO_DEVICE_CPU_SIMD_REQUANTIZE_H_
#define YOLO_DEVICE_CPU_SIMD_REQUANTIZE_H_

#include "device/cpu/simd/vectors.h"

namespace yolo::device::cpu {

// A vector of exact sums. Beyond int8 they outgrow 32 bits, so the kernel calls Carry before `low`
// could overflow.
template <typename F>
struct Sums {
  using I32 = typename F::I32;

  YOLO_INLINE void Start(const PlaneConstants& constants, int index) {
    low = F::Isa::Repeat(constants.bias[index]);
    if constexpr (F::kWide) high = F::Isa::Repeat(constants.bias_high[index]);
  }

  YOLO_INLINE void Carry() {
    high += low >> 16;
    low &= 0xFFFF;
  }

  // The sum shifted right. Saturation is left to the next stage, but it cannot wrap.
  YOLO_INLINE I32 Shifted(const PlaneConstants& constants, int index) {
    const I32 shift = F::Isa::Repeat(constants.shift[index]);
    if constexpr (F::kWide) {
      Carry();
      const I32 up = Max(16 - shift, I32{});
      const I32 bound = F::Splat(1 << 30) >> up;
      return (Min(Max(high, -bound), bound) << up >> Max(shift - 16, I32{})) + (low >> shift);
    } else {
      return low >> shift;
    }
  }

  I32 low;
  I32 high;
};

template <typename F>
class Requantizing {
 public:
  using Isa = typename F::Isa;
  using I32 = typename F::I32;
  using I16 = typename F::I16;

  // From a plane's shifted sums to its words.
  template <Lanes kLanes>
  YOLO_INLINE static I32 ToWords(const I32 (&sums)[F::kChannels], const PlaneConstants& constants,
                                 const LayerConstants& layer) {
    const I16 first = ToCodes(sums[0], sums[1], constants, 0, layer);
    if constexpr (F::kChannels == 4) {
      const I32 bytes =
          As<I32>(Isa::PackToBytes(first, ToCodes(sums[2], sums[3], constants, 1, layer)));
      return kLanes == Lanes::kByPixel ? bytes : F::Transpose(bytes);
    } else {
      const I16 codes = Min(Max(first, I16{} + layer.min_code), I16{} + layer.max_code);
      // Packing leaves four lanes of one vector, then four of the other, in each 16 bytes.
      if constexpr (kLanes == Lanes::kByPixel) {
        return Permute<[](int i) { return i / 4 * 4 + i % 2 * 2 + i % 4 / 2; }>(As<I32>(codes),
                                                                                I32{});
      } else {
        return As<I32>(
            Permute<[](int i) { return i / 8 * 8 + i % 2 * 4 + i % 8 / 2; }>(codes, codes));
      }
    }
  }

 private:
  // Two vectors of sums to 16-bit codes, which the caller clamps.
  YOLO_INLINE static I16 ToCodes(I32 a, I32 b, const PlaneConstants& constants, int pair,
                                 const LayerConstants& layer) {
    if (layer.segments != nullptr) {
      const I16 value = Curve(CurveInput(a, b, constants, pair), layer);
      return Isa::AddSaturating(
          Isa::MultiplyRounding(value, F::Repeat16(constants.curve_gain[pair])),
          F::Repeat16(constants.offset[pair]));
    }
    if constexpr (F::kWide) {
      return Isa::Pack(WideCodes(a, constants, 0), WideCodes(b, constants, 1));
    } else {
      // The negative multiplier is never the larger, so the maximum picks by sign.
      const I16 scaled = Isa::Pack(a, b);
      const I16 halves =
          Max(Isa::MultiplyHigh(scaled, F::Repeat16(constants.multiplier[pair])),
              Isa::MultiplyHigh(scaled, F::Repeat16(constants.negative_multiplier[pair])));
      return (halves + F::Repeat16(constants.offset[pair])) >> (kCodeShift - 16);
    }
  }

  // (saturate24(shifted) * multiplier + rounding) >> 15, in two parts that each fit 32 bits.
  YOLO_INLINE static I32 WideProduct(I32 shifted, I32 multiplier, Word rounding) {
    const I32 scaled = Min(Max(shifted, -F::Splat(1 << 23)), F::Splat((1 << 23) - 1));
    const I32 low = Isa::DotHalves(F::Splat(rounding), scaled & 0x7FFF, multiplier);
    return Isa::DotHalves(low >> 15, scaled >> 15, multiplier);
  }

  YOLO_INLINE static I32 WideCodes(I32 shifted, const PlaneConstants& constants, int index) {
    const I32 multiplier = shifted < 0 ? Isa::Repeat(constants.negative_multiplier[index])
                                       : Isa::Repeat(constants.multiplier[index]);
    return (WideProduct(shifted, multiplier, 0) + Isa::Repeat(constants.offset[index])) >>
           (kCodeShift - 15);
  }

  YOLO_INLINE static I16 CurveInput(I32 a, I32 b, const PlaneConstants& constants, int pair) {
    if constexpr (F::kWide) {
      return Isa::Pack(WideProduct(a, Isa::Repeat(constants.multiplier[0]), 1 << 14),
                       WideProduct(b, Isa::Repeat(constants.multiplier[1]), 1 << 14));
    } else {
      return Isa::MultiplyRounding(Isa::Pack(a, b), F::Repeat16(constants.multiplier[pair]));
    }
  }

  YOLO_INLINE static I16 Curve(I16 x, const LayerConstants& layer) {
    constexpr int16_t kHalf =
        LimitsOf(F::kWide ? Precision::kInt16 : Precision::kInt8).curve_segments / 2;
    const I16 index = Min(Max(x >> layer.segment_bits, I16{} - kHalf), I16{} + (kHalf - 1)) + kHalf;
    I16 slope;
    I16 intercept;
    if constexpr (!F::kWide && Isa::kHasLookup64) {
      slope = Isa::Lookup64(layer.slopes, index);
      intercept = Isa::Lookup64(layer.intercepts, index);
    } else {
      const I32 even = Isa::Gather(layer.segments, As<I32>(index) & 0xFFFF);
      const I32 odd = Isa::Gather(layer.segments, As<I32>(index) >> 16);
      slope = As<I16>((even & 0xFFFF) | odd << 16);
      intercept = As<I16>((even >> 16 & 0xFFFF) | (odd & ~0xFFFF));
    }
    return Isa::AddSaturating(intercept, Isa::MultiplyRounding(slope, x));
  }
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_REQUANTIZE_H_

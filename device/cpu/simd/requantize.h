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

  // From kCount vectors of one plane's shifted sums to their words. Calls put(i, words) in order.
  template <Lanes kLanes, int kCount, typename Put>
  YOLO_INLINE static void ToWords(const I32 (&sums)[kCount][F::kChannels],
                                  const PlaneConstants& constants, const LayerConstants& layer,
                                  const Put& put) {
    // Two vectors of sums give one of 16-bit codes, and a curve takes two of those at a time.
    constexpr int kPairs = F::kChannels / 2;
    constexpr int kAll = kCount * kPairs;
    const auto pair = [&](int i) YOLO_INLINE { return &sums[i / kPairs][i % kPairs * 2]; };
    const auto finish = [&](int first, const I16(&codes)[2]) YOLO_INLINE {
      put(first / kPairs, Arrange<kLanes>(codes, layer));
      if (kPairs == 1 && first + 1 < kAll) put(first + 1, Arrange<kLanes>(codes + 1, layer));
    };
    const auto each_two = [&](const auto& body) YOLO_INLINE {
      Unroll<(kAll + 1) / 2>([&](int i) YOLO_INLINE { body(2 * i, Min(2 * i + 1, kAll - 1)); });
    };
    if (layer.segments == nullptr) {
      return each_two([&](int a, int b) YOLO_INLINE {
        finish(a, {Codes(pair(a), constants, a % kPairs), Codes(pair(b), constants, b % kPairs)});
      });
    }
    each_two([&](int a, int b) YOLO_INLINE {
      const I16 x[2] = {CurveInput(pair(a), constants, a % kPairs),
                        CurveInput(pair(b), constants, b % kPairs)};
      I16 slopes[2];
      I16 intercepts[2];
      FindSegments(layer, {x[0] >> layer.segment_bits, x[1] >> layer.segment_bits}, slopes,
                   intercepts);
      const auto codes = [&](int i, int place) YOLO_INLINE {
        const I16 value = Isa::AddSaturating(intercepts[i], Isa::MultiplyRounding(slopes[i], x[i]));
        return Isa::AddSaturating(
            Isa::MultiplyRounding(value, F::Repeat16(constants.curve_gain[place])),
            F::Repeat16(constants.offset[place]));
      };
      finish(a, {codes(0, a % kPairs), codes(1, b % kPairs)});
    });
  }

 private:
  // Clamps the codes of one vector of words, and puts them in order.
  template <Lanes kLanes>
  YOLO_INLINE static I32 Arrange(const I16* codes, const LayerConstants& layer) {
    if constexpr (F::kChannels == 4) {
      const I32 bytes = As<I32>(Isa::PackToBytes(codes[0], codes[1]));
      return kLanes == Lanes::kByPixel ? bytes : F::Transpose(bytes);
    } else {
      constexpr Limits kBytes = LimitsOf(Precision::kInt8);
      const I16 clamped = F::kWide
                              ? Min(Max(*codes, I16{} + layer.min_code), I16{} + layer.max_code)
                              : Min(Max(*codes, I16{} + kBytes.min_code), I16{} + kBytes.max_code);
      // Packing leaves four lanes of one vector, then four of the other, in each 16 bytes.
      if constexpr (kLanes == Lanes::kByPixel) {
        return Permute<[](int i) { return i / 4 * 4 + i % 2 * 2 + i % 4 / 2; }>(As<I32>(clamped),
                                                                                I32{});
      } else {
        return As<I32>(
            Permute<[](int i) { return i / 8 * 8 + i % 2 * 4 + i % 8 / 2; }>(clamped, clamped));
      }
    }
  }

  // Without a curve.
  YOLO_INLINE static I16 Codes(const I32* two, const PlaneConstants& constants, int pair) {
    if constexpr (F::kWide) {
      return Isa::Pack(WideCodes(two[0], constants, 0), WideCodes(two[1], constants, 1));
    } else {
      // The negative multiplier is never the larger, so the maximum picks by sign.
      const I16 scaled = Isa::Pack(two[0], two[1]);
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

  YOLO_INLINE static I16 CurveInput(const I32* two, const PlaneConstants& constants, int pair) {
    if constexpr (F::kWide) {
      return Isa::Pack(WideProduct(two[0], Isa::Repeat(constants.multiplier[0]), 1 << 14),
                       WideProduct(two[1], Isa::Repeat(constants.multiplier[1]), 1 << 14));
    } else {
      return Isa::MultiplyRounding(Isa::Pack(two[0], two[1]),
                                   F::Repeat16(constants.multiplier[pair]));
    }
  }

  YOLO_INLINE static void FindSegments(const LayerConstants& layer, const I16 (&places)[2],
                                       I16 (&slopes)[2], I16 (&intercepts)[2]) {
    if constexpr (!F::kWide && Isa::kHasLookup64) {
      Isa::Lookup64(layer, places, slopes, intercepts);
    } else {
      constexpr int16_t kHalf =
          LimitsOf(F::kWide ? Precision::kInt16 : Precision::kInt8).curve_segments / 2;
      Unroll<2>([&](int i) YOLO_INLINE {
        const auto index = As<I32>(Min(Max(places[i], I16{} - kHalf), I16{} + (kHalf - 1)) + kHalf);
        const I32 even = Isa::Gather(layer.segments, index & 0xFFFF);
        const I32 odd = Isa::Gather(layer.segments, index >> 16);
        slopes[i] = As<I16>((even & 0xFFFF) | odd << 16);
        intercepts[i] = As<I16>((even >> 16 & 0xFFFF) | (odd & ~0xFFFF));
      });
    }
  }
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_REQUANTIZE_H_

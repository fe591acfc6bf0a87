// The primitives of portable.cc in NEON, for 64-bit ARM and for ARMv7.
#ifndef YOLO_DEVICE_CPU_SIMD_NEON_H_
#define YOLO_DEVICE_CPU_SIMD_NEON_H_

#include <arm_neon.h>

#include "device/cpu/simd/vectors.h"

namespace yolo::device::cpu {

struct Neon {
  using I32 = int32_t __attribute__((vector_size(16)));
  using U32 = uint32_t __attribute__((vector_size(16)));
  using I16 = int16_t __attribute__((vector_size(16)));
  using U8 = uint8_t __attribute__((vector_size(16)));
  using UnalignedI32 = int32_t __attribute__((vector_size(16), aligned(4)));

#if defined(__aarch64__)
  // Of 32 registers: 24 sums, 3 inputs, 2 of weights and the order for Unzip.
  static constexpr int kTileChannels = 8;
  static constexpr int kTileVectors = 3;
#else
  // Of 16 registers: 8 sums, 2 inputs and one of weights.
  static constexpr int kTileChannels = 4;
  static constexpr int kTileVectors = 2;
#endif
  // Multiplying bytes takes three instructions for 16 products, and halves take four. That gains
  // less than Winograd's method, which needs halves.
  static constexpr bool kHasDotBytes = false;
  static constexpr bool kHasLookup64 = false;

  YOLO_INLINE static I32 Repeat(const Pattern& pattern) { return vld1q_s32(pattern.i32); }
  // NEON multiplies lane by lane, so the low halves of the words take one instruction and the high
  // halves another.
  YOLO_INLINE static I32 DotHalves(I32 sums, I32 codes, I32 weights) {
    const I16 left = Unzip(codes);
    const I16 right = Unzip(weights);
    sums = vmlal_s16(sums, vget_low_s16(left), vget_low_s16(right));
#if defined(__aarch64__)
    return vmlal_high_s16(sums, left, right);
#else
    return vmlal_s16(sums, vget_high_s16(left), vget_high_s16(right));
#endif
  }
  template <int kLane>
  YOLO_INLINE static I32 DotLane(I32 sums, I32 codes, I32 weights) {
    const I16 left = Unzip(codes);
    const auto right = As<I16>(weights);
#if defined(__aarch64__)
    sums = vmlal_laneq_s16(sums, vget_low_s16(left), right, 2 * kLane);
    return vmlal_high_laneq_s16(sums, left, right, 2 * kLane + 1);
#else
    const int16x4_t pair = kLane < 2 ? vget_low_s16(right) : vget_high_s16(right);
    sums = vmlal_lane_s16(sums, vget_low_s16(left), pair, kLane % 2 * 2);
    return vmlal_lane_s16(sums, vget_high_s16(left), pair, kLane % 2 * 2 + 1);
#endif
  }
  YOLO_INLINE static I16 Pack(I32 a, I32 b) { return vcombine_s16(vqmovn_s32(a), vqmovn_s32(b)); }
  // These two saturate only for -32768 squared, and a valid Plan has no such multiplier or slope.
  YOLO_INLINE static I16 MultiplyHigh(I16 a, I16 b) { return vshrq_n_s16(vqdmulhq_s16(a, b), 1); }
  YOLO_INLINE static I16 MultiplyRounding(I16 a, I16 b) { return vqrdmulhq_s16(a, b); }
  YOLO_INLINE static I16 AddSaturating(I16 a, I16 b) { return vqaddq_s16(a, b); }
  YOLO_INLINE static uint32_t SignBits(I32 a) {
    const I32 bits = (a >> 31) & I32{1, 2, 4, 8};
    const int32x2_t pairs = vadd_s32(vget_low_s32(bits), vget_high_s32(bits));
    return vget_lane_s32(vpadd_s32(pairs, pairs), 0);
  }
  template <typename Entry>
  YOLO_INLINE static I32 Gather(const Entry* table, I32 indices) {
    const auto word = [&](int lane) YOLO_INLINE { return As<int32_t>(table[indices[lane]]); };
    return I32{word(0), word(1), word(2), word(3)};
  }

 private:
  // The low halves of the words, then the high ones. The compiler does this once for each vector,
  // however many sums use it.
  YOLO_INLINE static I16 Unzip(I32 words) {
#if defined(__aarch64__)
    constexpr U8 kOrder = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
    return As<I16>(vqtbl1q_u8(As<U8>(words), kOrder));
#else
    // With the intrinsic, GCC 12 copies both halves of the register first.
    asm("vuzp.16 %e0, %f0" : "+w"(words));
    return As<I16>(words);
#endif
  }
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_NEON_H_

// The primitives of portable.cc in AVX2.
#ifndef YOLO_DEVICE_CPU_SIMD_AVX2_H_
#define YOLO_DEVICE_CPU_SIMD_AVX2_H_

#include <immintrin.h>

#include "device/cpu/simd/vectors.h"

namespace yolo::device::cpu {

struct Avx2 {
  using I32 = int32_t __attribute__((vector_size(32)));
  using U32 = uint32_t __attribute__((vector_size(32)));
  using I16 = int16_t __attribute__((vector_size(32)));
  using U8 = uint8_t __attribute__((vector_size(32)));
  using UnalignedI32 = int32_t __attribute__((vector_size(32), aligned(4)));

  // Of 16 registers: 12 sums, 2 inputs, a weight and a product.
  static constexpr int kTileChannels = 6;
  static constexpr int kTileVectors = 2;
  // vpmaddubsw saturates, so int8 codes are kept 16 bits wide here. See ByteWeights.
  static constexpr bool kHasDotBytes = false;
  static constexpr bool kHasLookup64 = true;
  static constexpr bool kBytesSaturate = true;
  // It gains a tenth on a Zen 3.
  static constexpr bool kPrefetches = true;

  template <typename V>
  YOLO_INLINE static __m256i Raw(V vector) {
    return As<__m256i>(vector);
  }

  YOLO_INLINE static I32 Repeat(const Pattern& pattern) {
    return As<I32>(_mm256_broadcastsi128_si256(As<__m128i>(pattern)));
  }
  // Assembly keeps each sum in one register. Left to itself, GCC 12 copies and spills them.
  YOLO_INLINE static I32 DotHalves(I32 sums, I32 codes, I32 weights) {
    I32 products;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
        : "+x"(sums), "=&x"(products)
        : "x"(codes), "xm"(weights));
    return sums;
  }
  // The ones stay in memory, as no register is left.
  YOLO_INLINE static I32 DotPackedBytes(I32 sums, I32 codes, I32 weights) {
    static constexpr I16 kOnes = I16{} + 1;
    I32 products;
    asm("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
        : "+x"(sums), "=&x"(products)
        : "x"(codes), "x"(weights), "m"(kOnes));
    return sums;
  }
  YOLO_INLINE static I16 Pack(I32 a, I32 b) { return As<I16>(_mm256_packs_epi32(Raw(a), Raw(b))); }
  YOLO_INLINE static I16 MultiplyHigh(I16 a, I16 b) {
    return As<I16>(_mm256_mulhi_epi16(Raw(a), Raw(b)));
  }
  YOLO_INLINE static I16 MultiplyRounding(I16 a, I16 b) {
    return As<I16>(_mm256_mulhrs_epi16(Raw(a), Raw(b)));
  }
  YOLO_INLINE static I16 AddSaturating(I16 a, I16 b) {
    return As<I16>(_mm256_adds_epi16(Raw(a), Raw(b)));
  }
  YOLO_INLINE static uint32_t SignBits(I32 a) { return _mm256_movemask_ps(As<__m256>(a)); }
  YOLO_INLINE static I32 Gather(const void* table, I32 indices) {
    return As<I32>(_mm256_i32gather_epi32(static_cast<const int*>(table), Raw(indices), 4));
  }
  // A negative index finds zeros, so the XOR runs up to the index's own 16.
  YOLO_INLINE static void Lookup64(const LayerConstants& layer, const I16 (&places)[2],
                                   I16 (&slopes)[2], I16 (&intercepts)[2]) {
    using I8 = int8_t __attribute__((vector_size(32)));
    const auto packed = As<I8>(_mm256_packs_epi16(Raw(places[0]), Raw(places[1])));
    const I8 index = Min(Max(packed, I8{} - 32), I8{} + 31);
    __m256i bytes[sizeof(Segment)] = {};
    Unroll<16>([&](auto i) YOLO_INLINE {
      constexpr int8_t kOffset = 32 - decltype(i)::value / 4 * 16;
      bytes[i % 4] ^=
          _mm256_shuffle_epi8(Raw(Repeat(layer.segment_bytes[i % 4][i / 4])), Raw(index + kOffset));
    });
    slopes[0] = As<I16>(_mm256_unpacklo_epi8(bytes[0], bytes[1]));
    slopes[1] = As<I16>(_mm256_unpackhi_epi8(bytes[0], bytes[1]));
    intercepts[0] = As<I16>(_mm256_unpacklo_epi8(bytes[2], bytes[3]));
    intercepts[1] = As<I16>(_mm256_unpackhi_epi8(bytes[2], bytes[3]));
  }
  // AMD's processors do this in the load alone, and vpbroadcastd in a vector unit too.
  YOLO_INLINE static I32 Broadcast(const Word* word) {
    I32 lanes;
    asm("vbroadcastss %1, %0" : "=x"(lanes) : "m"(*word));
    return lanes;
  }
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_AVX2_H_

// The primitives of portable.cc in AVX-512 with VNNI.
#include <immintrin.h>

#include "device/cpu/simd/instantiate.h"

namespace yolo::device::cpu {
namespace {

struct Avx512Vnni {
  using I32 = int32_t __attribute__((vector_size(64)));
  using U32 = uint32_t __attribute__((vector_size(64)));
  using I16 = int16_t __attribute__((vector_size(64)));
  using U8 = uint8_t __attribute__((vector_size(64)));
  using UnalignedI32 = int32_t __attribute__((vector_size(64), aligned(4)));

  // Of 32 registers: 24 sums, 3 inputs and the weights on their way.
  static constexpr int kTileChannels = 8;
  static constexpr int kTileVectors = 3;
  static constexpr bool kHasDotBytes = true;
  static constexpr bool kHasLookup64 = true;

  template <typename V>
  YOLO_INLINE static __m512i Raw(V vector) {
    return As<__m512i>(vector);
  }

  // The form with a mask avoids a false warning from GCC 12's own header.
  YOLO_INLINE static I32 Repeat(const Pattern& pattern) {
    return As<I32>(_mm512_maskz_broadcast_i32x4(0xFFFF, As<__m128i>(pattern)));
  }
  // Assembly keeps each sum in one register. Left to itself, GCC 12 copies and spills them.
  YOLO_INLINE static I32 DotBytes(I32 sums, I32 codes, I32 weights) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(codes), "v"(weights));
    return sums;
  }
  YOLO_INLINE static I32 DotHalves(I32 sums, I32 codes, I32 weights) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(codes), "v"(weights));
    return sums;
  }
  YOLO_INLINE static I16 Pack(I32 a, I32 b) { return As<I16>(_mm512_packs_epi32(Raw(a), Raw(b))); }
  YOLO_INLINE static U8 PackToBytes(I16 a, I16 b) {
    return As<U8>(_mm512_packus_epi16(Raw(a), Raw(b)));
  }
  YOLO_INLINE static I16 MultiplyHigh(I16 a, I16 b) {
    return As<I16>(_mm512_mulhi_epi16(Raw(a), Raw(b)));
  }
  YOLO_INLINE static I16 MultiplyRounding(I16 a, I16 b) {
    return As<I16>(_mm512_mulhrs_epi16(Raw(a), Raw(b)));
  }
  YOLO_INLINE static I16 AddSaturating(I16 a, I16 b) {
    return As<I16>(_mm512_adds_epi16(Raw(a), Raw(b)));
  }
  YOLO_INLINE static uint32_t SignBits(I32 a) { return _mm512_movepi32_mask(Raw(a)); }
  // "x" keeps the indices in the first 16 registers. Bochs 3.0, which tests this file, wrongly
  // refuses the others. The last operand tells the compiler that the table is read.
  YOLO_INLINE static I32 Gather(const void* table, I32 indices) {
    I32 found{};
    __mmask16 lanes = 0xFFFF;
    asm("vpgatherdd (%2,%3,4), %0%{%1%}"
        : "+&v"(found), "+Yk"(lanes)
        : "r"(table), "x"(indices), "m"(*static_cast<const char(*)[INT32_MAX]>(table)));
    return found;
  }
  YOLO_INLINE static void Lookup64(const LayerConstants& layer, const I16 (&places)[2],
                                   I16 (&slopes)[2], I16 (&intercepts)[2]) {
    Unroll<2>([&](int i) YOLO_INLINE {
      const __m512i index = Raw(Min(Max(places[i], I16{} - 32), I16{} + 31) + 32);
      const auto from = [&](const int16_t* table) YOLO_INLINE {
        return As<I16>(_mm512_permutex2var_epi16(_mm512_load_si512(table), index,
                                                 _mm512_load_si512(table + 32)));
      };
      slopes[i] = from(layer.slopes);
      intercepts[i] = from(layer.intercepts);
    });
  }
};

}  // namespace

KernelSet Avx512VnniKernels(Precision precision) { return Instantiate<Avx512Vnni>(precision); }

}  // namespace yolo::device::cpu

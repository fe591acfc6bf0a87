// Vector operations that the compiler can derive for any instruction set, on top of the few
// primitives that each one supplies (see portable.cc for their meaning).
#ifndef YOLO_DEVICE_CPU_SIMD_VECTORS_H_
#define YOLO_DEVICE_CPU_SIMD_VECTORS_H_

#include <cstring>
#include <type_traits>
#include <utility>

#include "device/cpu/simd/kernel_set.h"

// For the small functions and lambdas of a kernel. One left out of line puts the sums in memory.
#define YOLO_INLINE __attribute__((always_inline))

namespace yolo::device::cpu {

// Calls body(std::integral_constant<int, i>) for i below kCount, unrolled.
template <int kCount, typename Body>
YOLO_INLINE inline void Unroll(const Body& body) {
  [&]<int... kI>(std::integer_sequence<int, kI...>) YOLO_INLINE {
    (body(std::integral_constant<int, kI>{}), ...);
  }(std::make_integer_sequence<int, kCount>{});
}

// Lane i of the result is lane kFrom(i) of `a` followed by `b`.
template <auto kFrom, typename V>
YOLO_INLINE inline V Permute(V a, V b) {
  return [&]<int... kI>(std::integer_sequence<int, kI...>) YOLO_INLINE {
    return __builtin_shufflevector(a, b, kFrom(kI)...);
  }(std::make_integer_sequence<int, sizeof(V) / sizeof(a[0])>{});
}

template <typename V>
YOLO_INLINE inline V Max(V a, V b) {
  return a > b ? a : b;
}

template <typename V>
YOLO_INLINE inline V Min(V a, V b) {
  return a < b ? a : b;
}

template <typename To, typename From>
YOLO_INLINE inline To As(From bits) {
  return __builtin_bit_cast(To, bits);
}

// Isa: the primitives. kChannels: codes to a word, 4 or 2. kWide: int12 or int16, rather than int8.
template <typename Primitives, int kWordChannels, bool kIsWide>
struct Format {
  using Isa = Primitives;
  using I32 = typename Isa::I32;
  using I16 = typename Isa::I16;
  using U8 = typename Isa::U8;
  using Codes = std::conditional_t<kWordChannels == 4, U8, I16>;

  static constexpr int kChannels = kWordChannels;
  static constexpr bool kWide = kIsWide;
  static constexpr int kWords = sizeof(I32) / sizeof(Word);
  static constexpr bool kPacksBytes = !kWide && requires { &Isa::DotPackedBytes; };
  static constexpr bool kBytesSaturate = requires { requires Isa::kBytesSaturate; };
  static constexpr int kCodeOffset = [] {
    if constexpr (requires { Isa::kCodeOffset; }) return Isa::kCodeOffset;
    return 0;
  }();

  YOLO_INLINE static I32 Load(const void* from) {
    I32 words;
    std::memcpy(&words, from, sizeof(words));
    return words;
  }
  YOLO_INLINE static void Store(I32 words, Word* to) {
    // Stored as words, not bytes, so that the compiler need not reload every pointer afterwards.
    *reinterpret_cast<typename Isa::UnalignedI32*>(to) = words;
  }
  YOLO_INLINE static I32 Splat(Word word) { return I32{} + static_cast<int32_t>(word); }
  YOLO_INLINE static I32 LaneNumbers() {
    static constexpr int32_t kNumbers[kMaxVectorWords] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                          8, 9, 10, 11, 12, 13, 14, 15};
    return Load(kNumbers);
  }
  YOLO_INLINE static I16 Repeat16(const Pattern& pattern) { return As<I16>(Isa::Repeat(pattern)); }

  // Each word of the result is `sums` plus the dot product of the words of `codes` and `weights`.
  YOLO_INLINE static I32 Dot(I32 sums, I32 codes, I32 weights) {
    if constexpr (kChannels == 4) {
      return Isa::DotBytes(sums, codes, weights);
    } else {
      return Isa::DotHalves(sums, codes, weights);
    }
  }

  // Dot, with word `index` of the kCount at `weights` in every lane. `index` must fold to a
  // constant.
  template <int kCount>
  YOLO_INLINE static I32 DotWord(I32 sums, I32 codes, const Word* weights, int index) {
    if constexpr (kCount % kWords == 0 &&
                  requires { Isa::template DotLane<0>(sums, codes, codes); }) {
      const I32 lanes = Load(weights + index / kWords * kWords);
      Unroll<kWords>([&](auto lane) YOLO_INLINE {
        if (lane == index % kWords) sums = Isa::template DotLane<lane>(sums, codes, lanes);
      });
      return sums;
    } else if constexpr (requires { Isa::Broadcast(weights); }) {
      return Dot(sums, codes, Isa::Broadcast(weights + index));
    } else {
      return Dot(sums, codes, Splat(weights[index]));
    }
  }

  // The code in position `slot` of each word.
  YOLO_INLINE static I32 CodesIn(I32 words, int slot) {
    if constexpr (kChannels == 4) {
      return words >> (8 * slot) & 0xFF;
    } else {
      return words << (16 - 16 * slot) >> 16;
    }
  }
  YOLO_INLINE static I32 Pair(I32 low, I32 high) { return (low & 0xFFFF) | high << 16; }

  // Every kStep-th run of kRun words of two vectors.
  template <int kStep, int kRun = 1>
  YOLO_INLINE static I32 Every(I32 first, I32 second) {
    return Permute<[](int i) { return i / kRun * kStep * kRun + i % kRun; }>(first, second);
  }
  template <int kStep, int kRun = 1>
  YOLO_INLINE static I32 LoadEvery(const Word* from) {
    return Every<kStep, kRun>(Load(from), Load(from + (kStep - 1) * kWords));
  }

  // In each run of kChannels words, swaps the roles of word and position within the word.
  YOLO_INLINE static I32 Transpose(I32 words) {
    constexpr auto kFrom = [](int i) {
      constexpr int kSquare = kChannels * kChannels;
      return i / kSquare * kSquare + i % kChannels * kChannels + i % kSquare / kChannels;
    };
    return As<I32>(Permute<kFrom>(As<Codes>(words), As<Codes>(words)));
  }

  // Four neighbouring words from each of `places[0]`, `places[4]` and so on.
  template <int kCount = kWords>
  YOLO_INLINE static auto LoadQuads(const Word* from, const int32_t* places) {
    if constexpr (kCount == 4) {
      int32_t __attribute__((vector_size(16))) quad;
      std::memcpy(&quad, from + *places, sizeof(quad));
      return quad;
    } else {
      const auto low = LoadQuads<kCount / 2>(from, places);
      const auto high = LoadQuads<kCount / 2>(from, places + kCount / 2);
      return [&]<int... kI>(std::integer_sequence<int, kI...>) YOLO_INLINE {
        return __builtin_shufflevector(low, high, kI...);
      }(std::make_integer_sequence<int, kCount>{});
    }
  }

  // In each 16 bytes, word i of vector j changes places with word j of vector i.
  YOLO_INLINE static void TransposeQuads(I32* four) {
    I32 pairs[4];
    Unroll<4>([&](auto n) YOLO_INLINE {
      constexpr int kN = decltype(n)::value;
      pairs[kN] =
          Permute<[](int i) { return i / 4 * 4 + kN % 2 * 2 + i % 4 / 2 + i % 2 * kWords; }>(
              four[kN / 2 * 2], four[kN / 2 * 2 + 1]);
    });
    Unroll<4>([&](auto n) YOLO_INLINE {
      constexpr int kN = decltype(n)::value;
      four[kN] = Permute<[](int i) { return i / 4 * 4 + kN % 2 * 2 + i % 2 + i % 4 / 2 * kWords; }>(
          pairs[kN / 2], pairs[kN / 2 + 2]);
    });
  }

  // Calls body(x) for vectors that cover a row. The last overlaps the one before it rather than
  // the next row, which another thread may own.
  template <typename Body>
  YOLO_INLINE static void AcrossRow(int width, const Body& body) {
    const int last = Max(width - kWords, 0);
    for (int x = 0;; x = Min(x + kWords, last)) {
      body(x);
      if (x == last) return;
    }
  }
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_VECTORS_H_

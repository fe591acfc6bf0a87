// The one kernel behind dense and grouped convolutions and sums. See Product.
#ifndef YOLO_DEVICE_CPU_SIMD_MULTIPLY_H_
#define YOLO_DEVICE_CPU_SIMD_MULTIPLY_H_

#include "device/cpu/simd/requantize.h"

namespace yolo::device::cpu {

enum class Walk { kPlain, kPooled, kScattered };

template <typename F>
constexpr bool kPrefetches = requires { F::Isa::kPrefetches; };

// kPlanes output planes by kVectors vectors of pixels, held in registers throughout.
template <typename F, int kPlanes, int kVectors, Walk kWalk, bool kBytes>
class Tile {
 public:
  YOLO_INLINE static void Run(const Product& product, int first_word) {
    I32 shifted[kPlanes][kVectors][F::kChannels];
    Accumulate(product, product.input + first_word, product.offsets,
               [&](int p, int v, int c, I32 sums) YOLO_INLINE { shifted[p][v][c] = sums; });
    // The requantiser never falls, so pooling before it gives the same codes for a quarter of the
    // work.
    for (int position = 1; kWalk == Walk::kPooled && position < 4; ++position) {
      Accumulate(
          product, product.input + first_word,
          product.offsets + position * (product.steps + (kBytes ? product.repairs * kOutputs : 0)),
          [&](int p, int v, int c, I32 sums)
              YOLO_INLINE { shifted[p][v][c] = Max(shifted[p][v][c], sums); });
    }
    Word* const out = product.out + first_word;
    const int plane_words = product.out_plane_words;
    Unroll<kPlanes>([&](int p) YOLO_INLINE {
      Requantizing<F>::template ToWords<Lanes::kByChannel>(
          shifted[p], product.constants[p], *product.layer, [&](int v, I32 words) YOLO_INLINE {
            F::Store(words, out + p * plane_words + v * F::kWords);
          });
    });
  }

 private:
  using I32 = typename F::I32;
  static constexpr int kOutputs = kPlanes * F::kChannels;

  template <typename Body>
  YOLO_INLINE static void ForEachSum(const Body& body) {
    Unroll<kOutputs>([&](int o)
                         YOLO_INLINE { Unroll<kVectors>([&](int v) YOLO_INLINE { body(o, v); }); });
  }

  template <typename Take>
  YOLO_INLINE static void Accumulate(const Product& product, const Word* input,
                                     const int32_t* offsets, const Take& take) {
    Sums<F> sums[kOutputs][kVectors];
    ForEachSum([&](int o, int v) YOLO_INLINE {
      sums[o][v].Start(product.constants[o / F::kChannels], o % F::kChannels);
    });
    const Word* weights = product.weights;
    const int32_t* offset = offsets;
    for (const int32_t* run_end = product.run_ends;; ++run_end) {
      const int32_t* const stop = offsets + (F::kWide ? *run_end : product.steps);
      do {
        if (kWalk != Walk::kPlain && kPrefetches<F>)
          __builtin_prefetch(input + offset[kPrefetchSteps] + F::kWords);
        I32 codes[kVectors];
        Unroll<kVectors>([&](int v)
                             YOLO_INLINE { codes[v] = F::Load(input + *offset + v * F::kWords); });
        ForEachSum([&](int o, int v) YOLO_INLINE {
          I32& sum = sums[o][v].low;
          if constexpr (kBytes) {
            sum = F::Isa::DotPackedBytes(sum, codes[v], F::Isa::Broadcast(weights + o));
          } else {
            sum = F::template DotWord<kOutputs>(sum, codes[v], weights, o);
          }
        });
        weights += kOutputs;
      } while (++offset != stop);
      if (!F::kWide || *run_end == product.steps) break;
      ForEachSum([&](int o, int v) YOLO_INLINE { sums[o][v].Carry(); });
    }
    if constexpr (kBytes) {
      for (int i = 0; i < product.repairs; ++i, offset += kOutputs, weights += kOutputs) {
        ForEachSum([&](int o, int v) YOLO_INLINE {
          I32& sum = sums[o][v].low;
          sum = F::Isa::DotPackedBytes(sum, F::Load(input + offset[o] + v * F::kWords),
                                       F::Isa::Broadcast(weights + o));
        });
      }
    }
    ForEachSum([&](int o, int v) YOLO_INLINE {
      const int p = o / F::kChannels;
      const int c = o % F::kChannels;
      take(p, v, c, sums[o][v].Shifted(product.constants[p], c));
    });
  }
};

// Whole tiles from vector `first` on, then what is left in narrower ones.
template <typename F, int kPlanes, int kVectors, Walk kWalk, bool kBytes>
__attribute__((noinline)) void MultiplyTiles(const Product& product, int first) {
  for (; first + kVectors <= product.vectors; first += kVectors) {
    Tile<F, kPlanes, kVectors, kWalk, kBytes>::Run(product, first * F::kWords);
  }
  if constexpr (kVectors > 1) {
    if (first < product.vectors)
      MultiplyTiles<F, kPlanes, kVectors - 1, kWalk, kBytes>(product, first);
  }
}

template <typename F>
constexpr int kBlockPlanes = F::Isa::kTileChannels / F::kChannels;

template <typename F, bool kBytes>
void Multiply(const Product& product) {
  constexpr int kVectors = F::Isa::kTileVectors;
  Unroll<3>([&](auto index) {
    constexpr int kPlanes = index < 2 ? index + 1 : kBlockPlanes<F>;
    if (product.planes != kPlanes || kPlanes <= index) return;
    if (product.pooled)
      return MultiplyTiles<F, kPlanes, kVectors, Walk::kPooled, kBytes>(product, 0);
    if constexpr (kPrefetches<F>) {
      if (product.scattered)
        return MultiplyTiles<F, kPlanes, kVectors, Walk::kScattered, kBytes>(product, 0);
    }
    MultiplyTiles<F, kPlanes, kVectors, Walk::kPlain, kBytes>(product, 0);
  });
}

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_MULTIPLY_H_

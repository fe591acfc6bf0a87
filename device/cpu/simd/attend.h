// Attention. A vector's lanes are queries, so every softmax runs down the rows and none across
// lanes. Both products are in 16 bits at any precision.
#ifndef YOLO_DEVICE_CPU_SIMD_ATTEND_H_
#define YOLO_DEVICE_CPU_SIMD_ATTEND_H_

#include "device/cpu/simd/vectors.h"
#include "kernels/attention.h"

namespace yolo::device::cpu {

template <typename F>
void PairChannels(const Operand* two, int positions, int pitch, Word* out) {
  for (int at = 0; at < pitch; at += F::kWords) {
    const auto half = [&](const Operand& operand) YOLO_INLINE {
      const auto codes =
          F::CodesIn(F::Load(operand.slot.plane + Min(at, positions)), operand.slot.index);
      const auto inside = F::LaneNumbers() < positions - at;
      return attention::Operand(inside ? codes : F::Splat(operand.zero_point), operand.zero_point,
                                operand.gain);
    };
    F::Store(F::Pair(half(two[0]), half(two[1])), out + at);
  }
}

template <typename F>
void PairPositions(Slot channel, int positions, int pitch, Word* out) {
  for (int at = 0; at < pitch; at += 2 * F::kWords) {
    const auto half = [&](int first) YOLO_INLINE {
      const auto words = F::template LoadEvery<2>(channel.plane + Min(first, positions));
      return F::CodesIn(words, channel.index) & (2 * F::LaneNumbers() < positions - first);
    };
    F::Store(F::Pair(half(at), half(at + 1)), out + at / 2);
  }
}

// For rows up to `rows` and a few beyond: out[row] = finish(the sum over steps of
// tile[step * tile_pitch] . factors[row * row_pitch + step * step_pitch]).
template <typename F, typename Finish>
YOLO_INLINE inline void MultiplyPairs(const Word* tile, int tile_pitch, const Word* factors,
                                      int row_pitch, int step_pitch, int rows, int steps, Word* out,
                                      const Finish& finish) {
  using I32 = typename F::I32;
  constexpr int kRows = F::Isa::kTileChannels;
  static_assert(kRows <= kAttentionRows);
  for (int row = 0; row < rows; row += kRows, factors += kRows * row_pitch) {
    I32 sums[kRows * kAttentionVectors] = {};
    for (int step = 0; step < steps; ++step) {
      Unroll<kRows * kAttentionVectors>([&](int i) YOLO_INLINE {
        sums[i] = F::Isa::DotHalves(
            sums[i], F::Load(tile + step * tile_pitch + i % kAttentionVectors * F::kWords),
            F::Splat(factors[i / kAttentionVectors * row_pitch + step * step_pitch]));
      });
    }
    Unroll<kRows * kAttentionVectors>([&](int i) YOLO_INLINE {
      F::Store(finish(sums[i]), out + (row * kAttentionVectors + i) * F::kWords);
    });
  }
}

// From one vector's column of scores to its weights, in place, two keys to a row.
template <typename F>
YOLO_INLINE inline void Weigh(Word* column, int positions, int32_t shift) {
  using I32 = typename F::I32;
  const auto row = [column](int key) { return column + key * kAttentionVectors * F::kWords; };
  I32 best = F::Load(column);
  for (int key = 1; key < positions; ++key) best = Max(best, F::Load(row(key)));
  I32 total{};
  for (int key = 0; key < positions; ++key) {
    const I32 mass = attention::Mass(best - F::Load(row(key)), shift);
    F::Store(mass, row(key));
    total += mass;
  }
  F::Store(I32{}, row(positions));
  attention::Weigher<I32> weigher(total);
  for (int key = 0; key < positions; key += 2) {
    const I32 first = weigher.Next(F::Load(row(key)));
    F::Store(F::Pair(first, weigher.Next(F::Load(row(key + 1)))), row(key / 2));
  }
}

template <typename F>
void Attend(const Attention& given) {
  using I32 = typename F::I32;
  const Attention a = given;  // A copy that no store can change.
  MultiplyPairs<F>(a.queries, a.pitch, a.keys, 1, a.pitch, a.positions, a.channel_pairs, a.scores,
                   [](I32 sum) YOLO_INLINE { return sum; });
  for (int v = 0; v < kAttentionVectors; ++v)
    Weigh<F>(a.scores + v * F::kWords, a.positions, a.score_shift);
  MultiplyPairs<F>(a.scores, kAttentionVectors * F::kWords, a.values, a.pitch / 2, 1,
                   a.value_channels, (a.positions + 1) / 2, a.out,
                   [](I32 sum) YOLO_INLINE { return attention::Blend(sum); });
}

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_ATTEND_H_

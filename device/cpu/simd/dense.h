// The kernel of layers with one output pixel. Its vectors run along the input.
#ifndef YOLO_DEVICE_CPU_SIMD_DENSE_H_
#define YOLO_DEVICE_CPU_SIMD_DENSE_H_

#include "device/cpu/simd/requantize.h"

namespace yolo::device::cpu {

template <typename F>
void DotRows(const Word* input, const Word* weights, int vectors, int64_t* totals) {
  // A lane gains two products of a 16-bit code and a 12-bit weight with each vector.
  constexpr int kVectorsPerCarry = 8;
  Sums<F> sums[F::kChannels] = {};
  for (int v = 0; v < vectors; ++v, input += F::kWords) {
    const auto codes = F::Load(input);
    Unroll<F::kChannels>([&](int row) YOLO_INLINE {
      sums[row].low = F::Dot(sums[row].low, codes, F::Load(weights));
      weights += F::kWords;
      if (F::kWide && v % kVectorsPerCarry == 0) sums[row].Carry();
    });
  }
  Unroll<F::kChannels>([&](int row) YOLO_INLINE {
    int64_t total = 0;
    for (int lane = 0; lane < F::kWords; ++lane) {
      total += int64_t{sums[row].high[lane]} * 0x10000 + sums[row].low[lane];
    }
    totals[row] += total;
  });
}

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_DENSE_H_

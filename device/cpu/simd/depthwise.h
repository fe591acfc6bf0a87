// Depthwise convolution of one plane. depthwise_layout.h explains the method.
#ifndef YOLO_DEVICE_CPU_SIMD_DEPTHWISE_H_
#define YOLO_DEVICE_CPU_SIMD_DEPTHWISE_H_

#include "device/cpu/simd/depthwise_layout.h"
#include "device/cpu/simd/requantize.h"

namespace yolo::device::cpu {

template <typename F, int kSize, int kStride>
__attribute__((noinline)) void DepthwiseOf(const Slide& slide) {
  using I32 = typename F::I32;
  static constexpr DepthwiseLayout kLayout{F::kChannels, kSize, kStride};
  // Local copies, which the compiler knows that no store changes and so keeps in registers.
  const PlaneConstants constants = *slide.constants;
  const int padded_width = slide.padded_width;
  I32 weights[kSize][kLayout.patterns_per_row()];
  Unroll<kSize * kLayout.patterns_per_row()>([&](int i) YOLO_INLINE {
    weights[i / kLayout.patterns_per_row()][i % kLayout.patterns_per_row()] =
        F::Isa::Repeat(slide.weights[i]);
  });

  for (int y = 0; y < slide.height; ++y) {
    const Word* const top = slide.padded + y * kStride * padded_width;
    Word* const out = slide.out + y * slide.width;
    F::AcrossRow(slide.width, [&](int x) YOLO_INLINE {
      Sums<F> sums[F::kChannels];
      Unroll<F::kChannels>([&](int output) YOLO_INLINE { sums[output].Start(constants, output); });
      Unroll<kSize>([&](int row) YOLO_INLINE {
        Unroll<kLayout.spans()>([&](auto span) YOLO_INLINE {
          const I32 codes = F::Transpose(F::template LoadEvery<kStride, F::kChannels>(
              top + row * padded_width + x * kStride + kLayout.SpanStart(span)));
          Unroll<F::kChannels>([&](auto output) YOLO_INLINE {
            constexpr int kSpan = decltype(span)::value;
            if constexpr (kLayout.Uses(output, kSpan)) {
              constexpr int kIndex = kLayout.PatternIndex(output, kSpan);
              sums[output].low = F::Dot(sums[output].low, codes, weights[row][kIndex]);
            }
          });
        });
        // 32 bits hold any 31 products of a 16-bit code and a 12-bit weight.
        if (F::kWide && kSize * kSize > 31) {
          Unroll<F::kChannels>([&](int output) YOLO_INLINE { sums[output].Carry(); });
        }
      });
      I32 shifted[F::kChannels];
      Unroll<F::kChannels>([&](int i) YOLO_INLINE { shifted[i] = sums[i].Shifted(constants, i); });
      F::Store(Requantizing<F>::template ToWords<Lanes::kByPixel>(shifted, constants, *slide.layer),
               out + x);
    });
  }
}

template <typename F>
void Depthwise(const Slide& slide) {
  Unroll<3>([&](auto index) {
    constexpr int kSize = 3 + 2 * index;
    if (slide.size != kSize) return;
    slide.stride == 1 ? DepthwiseOf<F, kSize, 1>(slide) : DepthwiseOf<F, kSize, 2>(slide);
  });
}

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_DEPTHWISE_H_

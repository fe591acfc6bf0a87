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
  const int width = slide.width;
  I32 weights[kSize][kLayout.patterns_per_row()];
  Unroll<kSize * kLayout.patterns_per_row()>([&](int i) YOLO_INLINE {
    weights[i / kLayout.patterns_per_row()][i % kLayout.patterns_per_row()] =
        F::Isa::Repeat(slide.weights[i]);
  });

  // Rows that are made together share the spans that they both read.
  const auto rows_from = [&](auto rows, int y) YOLO_INLINE {
    constexpr int kRows = decltype(rows)::value;
    const Word* const top = slide.padded + y * kStride * padded_width;
    Word* const out = slide.out + y * width;
    F::AcrossRow(width, [&](int x) YOLO_INLINE {
      Sums<F> sums[kRows][F::kChannels];
      const auto each_sum = [&](const auto& body) YOLO_INLINE {
        Unroll<kRows>([&](auto r) YOLO_INLINE {
          Unroll<F::kChannels>([&](auto output) YOLO_INLINE { body(r, output); });
        });
      };
      each_sum([&](int r, int output) YOLO_INLINE { sums[r][output].Start(constants, output); });
      Unroll<kSize + (kRows - 1) * kStride>([&](auto row) YOLO_INLINE {
        Unroll<kLayout.spans()>([&](auto span) YOLO_INLINE {
          const I32 codes = F::Transpose(F::template LoadEvery<kStride, F::kChannels>(
              top + row * padded_width + x * kStride + kLayout.SpanStart(span)));
          each_sum([&](auto r, auto output) YOLO_INLINE {
            constexpr int kSpan = decltype(span)::value;
            constexpr int kRow = decltype(row)::value - r * kStride;
            if constexpr (kRow >= 0 && kRow < kSize && kLayout.Uses(output, kSpan)) {
              constexpr int kIndex = kLayout.PatternIndex(output, kSpan);
              sums[r][output].low = F::Dot(sums[r][output].low, codes, weights[kRow][kIndex]);
            }
          });
        });
        // 32 bits hold any 31 products of a 16-bit code and a 12-bit weight.
        if (F::kWide && kSize * kSize > 31)
          each_sum([&](int r, int output) YOLO_INLINE { sums[r][output].Carry(); });
      });
      I32 shifted[kRows][F::kChannels];
      each_sum([&](int r, int i) YOLO_INLINE { shifted[r][i] = sums[r][i].Shifted(constants, i); });
      Requantizing<F>::template ToWords<Lanes::kByPixel>(
          shifted, constants, *slide.layer,
          [&](int r, I32 words) YOLO_INLINE { F::Store(words, out + r * width + x); });
    });
  };
  int y = 0;
  if constexpr (kSize == 3) {
    for (; y + 2 <= slide.height; y += 2) rows_from(std::integral_constant<int, 2>{}, y);
  }
  for (; y < slide.height; ++y) rows_from(std::integral_constant<int, 1>{}, y);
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

// The kernels that move or find codes without changing them. KernelSet describes each.
#ifndef YOLO_DEVICE_CPU_SIMD_MOVE_H_
#define YOLO_DEVICE_CPU_SIMD_MOVE_H_

#include "device/cpu/simd/vectors.h"

namespace yolo::device::cpu {

template <typename F>
void LoadFrame(const uint8_t* pixels, int count, Word* out, int plane_words, int planes) {
  if constexpr (F::kChannels == 4) {
    std::memcpy(out, pixels, count * sizeof(Word));
  } else {
    const auto spread = [&](typename F::I32 bytes, int at) YOLO_INLINE {
      F::Store((bytes & 0xFF) | (bytes & 0xFF00) << 8, out + at);
      if (planes > 1) F::Store(bytes >> 16 & 0xFF, out + plane_words + at);
    };
    int at = 0;
    for (; at + F::kWords <= count; at += F::kWords)
      spread(F::Load(pixels + at * sizeof(Word)), at);
    if (at == count) return;
    Word rest[F::kWords] = {};
    std::memcpy(rest, pixels + at * sizeof(Word), (count - at) * sizeof(Word));
    spread(F::Load(rest), at);
  }
}

template <typename F, int kStep, bool kBytes>
void CropEvery(const Crop crop) {
  using I32 = typename F::I32;
  const I32 padding = F::Splat(crop.padding);
  const I32 lane_columns = F::LaneNumbers() * kStep + crop.left;
  const auto words = [&](const Word* at) YOLO_INLINE {
    return kBytes ? F::Load(at) | F::Load(at + (crop.second - crop.plane)) << 8 : F::Load(at);
  };
  const auto load = [&](const Word* at) YOLO_INLINE {
    return F::template Every<kStep>(words(at), words(at + (kStep - 1) * F::kWords));
  };
  // Only the vectors at the two ends of a row can reach outside the plane.
  const auto at_edge = [&](const Word* row, int x) YOLO_INLINE {
    const I32 columns = lane_columns + x * kStep;
    return ((columns >= 0) & (columns < crop.plane_width)) ? load(row + x * kStep) : padding;
  };
  const int inner_end = Min(crop.width, (crop.plane_width - crop.left) / kStep - F::kWords + 1);
  Word* out = crop.out;
  for (int y = 0; y < crop.height; ++y, out += crop.width) {
    const int source_y = crop.top + y * kStep;
    int x = 0;
    if (source_y < 0 || source_y >= crop.plane_height) {
      for (; x < crop.width; x += F::kWords) F::Store(padding, out + x);
      continue;
    }
    const Word* const row = crop.plane + source_y * crop.plane_width + crop.left;
    for (; x * kStep + crop.left < 0 && x < crop.width; x += F::kWords)
      F::Store(at_edge(row, x), out + x);
    for (; x < inner_end; x += F::kWords) F::Store(load(row + x * kStep), out + x);
    for (; x < crop.width; x += F::kWords) F::Store(at_edge(row, x), out + x);
  }
}

template <typename F, bool kBytes>
void CropPlane(const Crop& crop) {
  crop.step == 1 ? CropEvery<F, 1, kBytes>(crop) : CropEvery<F, 2, kBytes>(crop);
}

// kStride is 0 for any stride above 2.
template <typename F, int kStride>
void MaxPoolEvery(const Slide slide, Word* column_maxima) {
  const auto largest = [&](auto step, const Word* first, int pitch) YOLO_INLINE {
    auto best = As<typename F::Codes>(F::template LoadEvery<step>(first));
    for (int i = 1; i < slide.size; ++i) {
      best = Max(best, As<typename F::Codes>(F::template LoadEvery<step>(first + i * pitch)));
    }
    return As<typename F::I32>(best);
  };
  for (int y = 0; y < slide.height; ++y) {
    const Word* const top = slide.padded + y * slide.stride * slide.padded_width;
    for (int x = 0; x < slide.padded_width; x += F::kWords) {
      F::Store(largest(std::integral_constant<int, 1>{}, top + x, slide.padded_width),
               column_maxima + x);
    }
    F::AcrossRow(slide.width, [&](int x) YOLO_INLINE {
      Word* const out = slide.out + y * slide.width + x;
      if constexpr (kStride > 0) {
        F::Store(largest(std::integral_constant<int, kStride>{}, column_maxima + x * kStride, 1),
                 out);
      } else {
        const auto starts = Min(F::LaneNumbers() + x, F::Splat(slide.width - 1)) * slide.stride;
        const auto tap = [&](int i) {
          return As<typename F::Codes>(F::Isa::Gather(column_maxima + i, starts));
        };
        auto best = tap(0);
        for (int i = 1; i < slide.size; ++i) best = Max(best, tap(i));
        F::Store(As<typename F::I32>(best), out);
      }
    });
  }
}

template <typename F>
void MaxPool(const Slide& slide, Word* scratch) {
  if (slide.stride > 2) return MaxPoolEvery<F, 0>(slide, scratch);
  slide.stride == 1 ? MaxPoolEvery<F, 1>(slide, scratch) : MaxPoolEvery<F, 2>(slide, scratch);
}

template <typename F>
void Upsample(const Word* plane, int width, int height, int factor, Word* out) {
  const int out_width = width * factor;
  for (int y = 0; y < height * factor; ++y, out += out_width) {
    const Word* const row = plane + y / factor * width;
    if (factor != 2) {
      for (int x = 0; x < out_width; ++x) out[x] = row[x / factor];
      continue;
    }
    for (int x = 0; x < out_width; x += F::kWords) {
      F::Store(Permute<[](int i) { return i / 2; }>(F::Load(row + x / 2), typename F::I32{}),
               out + x);
    }
  }
}

template <typename F>
void Regroup(const Slot* sources, int pixels, Word* out) {
  constexpr int kBits = 32 / F::kChannels;
  for (int at = 0; at < pixels; at += F::kWords) {
    typename F::I32 words{};
    for (int c = 0; c < F::kChannels; ++c) {
      const auto code =
          F::Load(sources[c].plane + at) >> (sources[c].index * kBits) & ((1 << kBits) - 1);
      words |= code << (c * kBits);
    }
    F::Store(words, out + at);
  }
}

template <typename F>
void Gather(const Word* const* bases, const int32_t* places, int pitch, Word* out) {
  constexpr int kBits = 32 / F::kChannels;
  for (int at = 0; at < pitch; at += F::kWords) {
    typename F::I32 words{};
    for (int c = 0; c < F::kChannels; ++c) {
      const auto place = F::Load(places + c * pitch + at);
      const auto word = F::Isa::Gather(bases[c], place / F::kChannels);
      words |= (word >> (place % F::kChannels * kBits) & ((1 << kBits) - 1)) << (c * kBits);
    }
    F::Store(words, out + at);
  }
}

template <typename F>
int Find(Slot channel, int begin, int end, int32_t least) {
  for (; begin < end; begin += F::kWords) {
    const uint32_t lanes =
        F::Isa::SignBits(F::CodesIn(F::Load(channel.plane + begin), channel.index) >= least);
    if (lanes != 0) return Min(begin + __builtin_ctz(lanes), end);
  }
  return end;
}

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_MOVE_H_

// 3x3 convolutions by the method of winograd_form.h. Each lane works on one square of outputs.
#ifndef YOLO_DEVICE_CPU_SIMD_WINOGRAD_H_
#define YOLO_DEVICE_CPU_SIMD_WINOGRAD_H_

#include "device/cpu/simd/requantize.h"
#include "device/cpu/simd/winograd_form.h"

namespace yolo::device::cpu {

template <typename F, int kOutputs>
class WinogradKernel {
 public:
  static void TransformFilters(const Word* taps, int pitch, Word* out) {
    for (int i = 0; i < pitch; i += F::kWords) {
      Sandwich<Form::kFilter, I16>(
          [&](int row, int column)
              YOLO_INLINE { return As<I16>(F::Load(taps + (row * 3 + column) * pitch + i)); },
          [&](int row, int column, I16 value) YOLO_INLINE {
            F::Store(As<I32>(value), out + (row * kInputs + column) * pitch + i);
          });
    }
  }

  static void TransformPlane(const WinogradInput job) {
    for (int v = 0; v < job.vectors; ++v) {
      I32 inputs[kInputs][kInputs];
      for (int row = 0; row < kInputs; ++row) {
        Unroll<(kInputs + 3) / 4>([&](int quad) YOLO_INLINE {
          I32 four[4];
          Unroll<4>([&](int i) YOLO_INLINE {
            four[i] = F::LoadQuads(job.padded + row * job.padded_width + 4 * quad,
                                   job.corners + v * F::kWords + i);
          });
          F::TransposeQuads(four);
          Unroll<4>([&](int i) YOLO_INLINE {
            if (4 * quad + i < kInputs) inputs[row][4 * quad + i] = four[i];
          });
        });
      }
      Word* const out = job.out + v / kTileVectors * job.tile_pitch + v % kTileVectors * F::kWords;
      Sandwich<Form::kInput, I16>(
          [&](int row, int column) YOLO_INLINE { return As<I16>(inputs[row][column]); },
          [&](int row, int column, I16 value) YOLO_INLINE {
            F::Store(As<I32>(value), out + (row * kInputs + column) * job.position_pitch);
          });
    }
  }

  static void Convolve(const WinogradBlock& job) {
    int begin = 0;
    for (const int32_t* end = job.run_ends; begin < job.planes_in; begin = *end++) {
      Unroll<kChannels / F::kChannels>([&](auto i) {
        if (job.planes_out == i + 1) MultiplyRun<(i + 1) * F::kChannels>(job, begin, *end);
      });
      for (int v = 0; v < job.vectors; ++v) {
        for (int plane = 0; plane < job.planes_out; ++plane) {
          if (*end < job.planes_in) {
            Carry(job, v, plane, begin == 0);
          } else {
            job.pooled ? Finish<2>(job, v, plane, begin == 0)
                       : Finish<1>(job, v, plane, begin == 0);
          }
        }
      }
    }
  }

 private:
  using Form = WinogradForm<kOutputs>;
  using I16 = typename F::I16;
  using I32 = typename F::I32;
  using U32 = typename F::Isa::U32;
  static constexpr int kInputs = kOutputs + 2;
  static constexpr int kPositions = kInputs * kInputs;
  static constexpr int kChannels = F::Isa::kTileChannels;
  static constexpr int kTileVectors = F::Isa::kTileVectors;
  static constexpr int kTileWords = kTileVectors * F::kWords;

  // Calls put(row, column, value) with kMatrix times get(row, column) times its transpose.
  template <const auto& kMatrix, typename V, typename Get, typename Put>
  YOLO_INLINE static void Sandwich(const Get& get, const Put& put) {
    constexpr int kRows = sizeof(kMatrix) / sizeof(kMatrix[0]);
    constexpr int kColumns = sizeof(kMatrix[0]) / sizeof(kMatrix[0][0]);
    const auto mix = [](auto row, const V(&values)[kColumns]) YOLO_INLINE {
      V sum{};
      Unroll<kColumns>([&](auto i) YOLO_INLINE {
        constexpr int kFactor = kMatrix[decltype(row)::value][decltype(i)::value];
        sum = kFactor < 0 ? sum - values[i] * (kFactor < 0 ? -kFactor : 0)
                          : sum + values[i] * (kFactor < 0 ? 0 : kFactor);
      });
      return sum;
    };
    V halfway[kRows][kColumns];
    for (int column = 0; column < kColumns; ++column) {
      V values[kColumns];
      Unroll<kColumns>([&](int row) YOLO_INLINE { values[row] = get(row, column); });
      Unroll<kRows>([&](auto row) YOLO_INLINE { halfway[row][column] = mix(row, values); });
    }
    for (int row = 0; row < kRows; ++row) {
      Unroll<kRows>([&](auto column) YOLO_INLINE { put(row, column, mix(column, halfway[row])); });
    }
  }

  // For the first kUsed channels of the block, and the input planes from `begin` to before `end`.
  template <int kUsed>
  __attribute__((noinline)) static void MultiplyRun(const WinogradBlock& job, int begin, int end) {
    const int tiles = (job.vectors + kTileVectors - 1) / kTileVectors;
    for (int64_t position = 0; position < kPositions; ++position) {
      const Word* weights = job.weights + position * job.weight_pitch + begin * kChannels;
      if (job.upcoming != nullptr && begin == 0) {
        const int words = 9 * job.weight_pitch / kPositions;
        for (int i = 0; i < words; i += kMaxVectorWords)
          __builtin_prefetch(job.upcoming + position * words + i, /*write=*/0, /*locality=*/2);
      }
      for (int tile = 0; tile < tiles; ++tile) {
        const Word* input =
            job.input + position * job.position_pitch + (tile * job.planes_in + begin) * kTileWords;
        Word* out =
            job.sums + (tile * kTileVectors * kChannels * kPositions + position) * F::kWords;
        const int vectors = job.vectors - tile * kTileVectors;
        vectors >= kTileVectors ? Multiply<kUsed, kTileVectors>(input, weights, end - begin, out)
        : vectors > 1           ? Multiply<kUsed, 2>(input, weights, end - begin, out)
                                : Multiply<kUsed, 1>(input, weights, end - begin, out);
      }
    }
  }

  // `out` is laid out [vector][channel][position].
  template <int kUsed, int kVectors>
  YOLO_INLINE static void Multiply(const Word* input, const Word* weights, int planes, Word* out) {
    I32 sums[kUsed * kVectors] = {};
    do {
      I32 codes[kVectors];
      Unroll<kVectors>([&](int v) YOLO_INLINE { codes[v] = F::Load(input + v * F::kWords); });
      Unroll<kUsed * kVectors>([&](int i) YOLO_INLINE {
        sums[i] =
            F::template DotWord<kChannels>(sums[i], codes[i % kVectors], weights, i / kVectors);
      });
      input += kTileWords;
      weights += kChannels;
    } while (--planes > 0);
    Unroll<kUsed * kVectors>([&](int i) YOLO_INLINE {
      F::Store(sums[i], out + (i % kVectors * kChannels + i / kVectors) * kPositions * F::kWords);
    });
  }

  // Calls take(channel, row, column, sums, place) with each of the plane's sums so far, and the
  // place of the two vectors that keep it from one run to the next.
  template <typename Take>
  YOLO_INLINE static void AddRun(const WinogradBlock& job, int vector, int plane, bool first_run,
                                 const Take& take) {
    for (int c = 0; c < F::kChannels; ++c) {
      const int start = (vector * kChannels + plane * F::kChannels + c) * kPositions * F::kWords;
      const Word* const products = job.sums + start;
      Sandwich<Form::kOutput, U32>(
          [&](int row, int column) YOLO_INLINE {
            return As<U32>(F::Load(products + (row * kInputs + column) * F::kWords));
          },
          [&](int row, int column, U32 scaled) YOLO_INLINE {
            Word* const place = job.carried + start + (row * kOutputs + column) * 2 * F::kWords;
            Sums<F> sums;
            sums.Start(job.constants[plane], c);
            if (!first_run) sums = {F::Load(place), F::Load(place + F::kWords)};
            sums.low = As<I32>(As<U32>(sums.low) +
                               As<U32>(As<I32>(scaled * Form::kOddInverse) >> Form::kScaleBits));
            take(c, row, column, sums, place);
          });
    }
  }

  static void Carry(const WinogradBlock& job, int vector, int plane, bool first_run) {
    AddRun(job, vector, plane, first_run,
           [](int, int, int, Sums<F>& sums, Word* place) YOLO_INLINE {
             if constexpr (F::kWide) {
               sums.Carry();
               F::Store(sums.high, place + F::kWords);
             }
             F::Store(sums.low, place);
           });
  }

  template <int kPool>
  static void Finish(const WinogradBlock& job, int vector, int plane, bool first_run) {
    constexpr int kSide = kOutputs / kPool;
    const PlaneConstants& constants = job.constants[plane];
    I32 shifted[kSide][kSide][F::kChannels];
    AddRun(job, vector, plane, first_run,
           [&](int c, int row, int column, Sums<F>& sums, Word*) YOLO_INLINE {
             I32& best = shifted[row / kPool][column / kPool][c];
             const bool first = row % kPool == 0 && column % kPool == 0;
             best = first ? sums.Shifted(constants, c) : Max(best, sums.Shifted(constants, c));
           });
    I32 words[(kSide * kSide + 3) / 4 * 4] = {};
    Unroll<kSide>([&](int y) YOLO_INLINE {
      Requantizing<F>::template ToWords<Lanes::kByChannel>(
          shifted[y], constants, *job.layer,
          [&](int x, I32 codes) YOLO_INLINE { words[y * kSide + x] = codes; });
    });
    // This makes each row of a square lie together.
    Unroll<(kSide * kSide + 3) / 4>([&](int i) YOLO_INLINE { F::TransposeQuads(words + 4 * i); });
    const int width = job.out_width;
    Word* const out = job.out + plane * job.out_plane_words;
    for (int lane = 0; lane < F::kWords; ++lane) {
      const OutputSquare square = job.squares[vector * F::kWords + lane];
      const auto* const own = reinterpret_cast<const uint8_t*>(words + lane % 4) + lane / 4 * 16;
      const auto copy = [&](int y, int x, int count) YOLO_INLINE {
        std::memcpy(out + square.first_pixel + y * width + x,
                    own + y * kSide / 4 * 4 * sizeof(I32) + (y * kSide % 4 + x) * kWordBytes,
                    count * kWordBytes);
      };
      if (square.rows == kSide && square.columns == kSide) {
        Unroll<kSide>([&](int y) YOLO_INLINE { copy(y, 0, kSide); });
        continue;
      }
      for (int y = 0; y < square.rows; ++y) {
        Unroll<kSide>([&](int x) YOLO_INLINE {
          if (x < square.columns) copy(y, x, 1);
        });
      }
    }
  }
};

// Where bytes can be multiplied, they are nearly as fast as halves are with this method. Beyond
// int8, only the small squares' factors can fit 16 bits.
template <typename F, int kOutputs>
constexpr WinogradKernels WinogradKernelsFor() {
  if constexpr ((F::kWide && kOutputs > 2) || F::kChannels == 4) {
    return {};
  } else {
    static_assert(F::Isa::kTileVectors <= 3);
    using Kernel = WinogradKernel<F, kOutputs>;
    return {Kernel::TransformFilters, Kernel::TransformPlane, Kernel::Convolve};
  }
}

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_WINOGRAD_H_

// The primitives in plain C++, for any processor. They also define what the others must do.
#include "device/cpu/simd/instantiate.h"

namespace yolo::device::cpu {
namespace {

struct Portable {
  using I32 = int32_t __attribute__((vector_size(16)));
  using U32 = uint32_t __attribute__((vector_size(16)));
  using I16 = int16_t __attribute__((vector_size(16)));
  using U8 = uint8_t __attribute__((vector_size(16)));
  using UnalignedI32 = int32_t __attribute__((vector_size(16), aligned(4)));

  static constexpr int kTileChannels = 4;
  static constexpr int kTileVectors = 2;
  // With this come DotBytes (unsigned codes, signed weights) and PackToBytes.
  static constexpr bool kHasDotBytes = false;
  // With this comes Lookup64, which finds an int8 curve's segments for two vectors at once by
  // shuffling registers. It takes their places, counted from the middle and not yet clamped.
  static constexpr bool kHasLookup64 = false;
  // Five more are optional. DotPackedBytes is DotBytes for ByteWeights only, and comes with
  // kBytesSaturate. kPrefetches asks for scattered input early. Broadcast loads a word into every
  // lane. DotBytes takes kCodeOffset from each code. DotLane<kLane> is the dot product that the
  // format uses, with that one word of `weights` for every lane.

  template <typename Lane>
  static I16 EachHalf(const Lane& lane) {
    I16 result;
    for (int i = 0; i < 8; ++i) result[i] = static_cast<int16_t>(lane(i));
    return result;
  }

  static I32 Repeat(const Pattern& pattern) { return As<I32>(pattern); }
  // Wraps on overflow, which happens only in lanes past the end of a plane.
  static I32 DotHalves(I32 sums, I32 codes, I32 weights) {
    return As<I32>(As<U32>(sums) + As<U32>((codes << 16 >> 16) * (weights << 16 >> 16)) +
                   As<U32>((codes >> 16) * (weights >> 16)));
  }
  // In each 16 bytes: the lanes of `a`, then those of `b`, saturated.
  static I16 Pack(I32 a, I32 b) {
    return EachHalf([&](int i) { return Saturate(i < 4 ? a[i] : b[i - 4], 16); });
  }
  static I16 MultiplyHigh(I16 a, I16 b) {
    return EachHalf([&](int i) { return (a[i] * b[i]) >> 16; });
  }
  static I16 MultiplyRounding(I16 a, I16 b) {
    return EachHalf([&](int i) { return (a[i] * b[i] + (1 << 14)) >> 15; });
  }
  static I16 AddSaturating(I16 a, I16 b) {
    return EachHalf([&](int i) { return Saturate(a[i] + b[i], 16); });
  }
  // Bit i is the sign of lane i.
  static uint32_t SignBits(I32 a) {
    uint32_t bits = 0;
    for (int i = 0; i < 4; ++i) bits |= (a[i] < 0 ? 1 : 0) << i;
    return bits;
  }
  // From a table of words.
  template <typename Entry>
  static I32 Gather(const Entry* table, I32 indices) {
    I32 result;
    for (int i = 0; i < 4; ++i) result[i] = As<int32_t>(table[indices[i]]);
    return result;
  }
};

}  // namespace

KernelSet PortableKernels(Precision precision) { return Instantiate<Portable>(precision); }

}  // namespace yolo::device::cpu

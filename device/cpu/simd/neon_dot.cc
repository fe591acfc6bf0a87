// What the dot-product instructions of ARMv8.2 add to neon.h. They multiply only bytes, so they
// serve only int8, four channels to a word.
#include "device/cpu/simd/instantiate.h"
#include "device/cpu/simd/neon.h"

namespace yolo::device::cpu {
namespace {

struct NeonDot : Neon {
  // sdot wants both sides signed.
  static constexpr int kCodeOffset = 128;

  YOLO_INLINE static int8x16_t Signed(I32 codes) {
    return As<int8x16_t>(As<U8>(codes) ^ kCodeOffset);
  }
  YOLO_INLINE static I32 DotBytes(I32 sums, I32 codes, I32 weights) {
    return vdotq_s32(sums, Signed(codes), As<int8x16_t>(weights));
  }
  template <int kLane>
  YOLO_INLINE static I32 DotLane(I32 sums, I32 codes, I32 weights) {
    return vdotq_laneq_s32(sums, Signed(codes), As<int8x16_t>(weights), kLane);
  }
  YOLO_INLINE static U8 PackToBytes(I16 a, I16 b) { return vqmovun_high_s16(vqmovun_s16(a), b); }
};

}  // namespace

KernelSet NeonDotKernels(Precision precision) {
  return precision == Precision::kInt8 ? kKernels<Format<NeonDot, 4, false>>
                                       : NeonKernels(precision);
}

}  // namespace yolo::device::cpu

// What AVX-VNNI adds to avx2.h: each dot product is one instruction, and none saturates. Tensors
// still hold halves, so that Winograd's method applies.
#include "device/cpu/simd/avx2.h"
#include "device/cpu/simd/instantiate.h"

namespace yolo::device::cpu {
namespace {

struct AvxVnni : Avx2 {
  static constexpr bool kBytesSaturate = false;

  // Without the prefix, the assembler would take these for AVX-512's.
  YOLO_INLINE static I32 DotHalves(I32 sums, I32 codes, I32 weights) {
    asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sums) : "x"(codes), "xm"(weights));
    return sums;
  }
  YOLO_INLINE static I32 DotPackedBytes(I32 sums, I32 codes, I32 weights) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(codes), "x"(weights));
    return sums;
  }
};

}  // namespace

KernelSet AvxVnniKernels(Precision precision) { return Instantiate<AvxVnni>(precision); }

}  // namespace yolo::device::cpu

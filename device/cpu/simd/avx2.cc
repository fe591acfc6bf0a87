#include "device/cpu/simd/avx2.h"

#include "device/cpu/simd/instantiate.h"

namespace yolo::device::cpu {

KernelSet Avx2Kernels(Precision precision) { return Instantiate<Avx2>(precision); }

}  // namespace yolo::device::cpu

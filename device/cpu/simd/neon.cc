#include "device/cpu/simd/neon.h"

#include "device/cpu/simd/instantiate.h"

namespace yolo::device::cpu {

KernelSet NeonKernels(Precision precision) { return Instantiate<Neon>(precision); }

}  // namespace yolo::device::cpu

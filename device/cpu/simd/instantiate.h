// Builds a KernelSet from an instruction set's primitives. Included once per instruction set.
#ifndef YOLO_DEVICE_CPU_SIMD_INSTANTIATE_H_
#define YOLO_DEVICE_CPU_SIMD_INSTANTIATE_H_

#include "device/cpu/simd/attend.h"
#include "device/cpu/simd/dense.h"
#include "device/cpu/simd/depthwise.h"
#include "device/cpu/simd/move.h"
#include "device/cpu/simd/multiply.h"
#include "device/cpu/simd/winograd.h"

namespace yolo::device::cpu {

template <typename F>
constexpr KernelSet kKernels = {F::kChannels,
                                F::kWords,
                                F::kCodeOffset,
                                kBlockPlanes<F>,
                                F::Isa::kTileVectors,
                                F::kBytesSaturate,
                                LoadFrame<F>,
                                CropPlane<F, false>,
                                Multiply<F, false>,
                                F::kPacksBytes ? CropPlane<F, F::kPacksBytes> : nullptr,
                                F::kPacksBytes ? Multiply<F, F::kPacksBytes> : nullptr,
                                Depthwise<F>,
                                MaxPool<F>,
                                Upsample<F>,
                                Regroup<F>,
                                Gather<F>,
                                DotRows<F>,
                                PairChannels<F>,
                                PairPositions<F>,
                                Attend<F>,
                                Find<F>,
                                WinogradKernelsFor<F, 2>(),
                                WinogradKernelsFor<F, 4>()};

template <typename Isa>
KernelSet Instantiate(Precision precision) {
  return precision == Precision::kInt8 ? kKernels<Format<Isa, Isa::kHasDotBytes ? 4 : 2, false>>
                                       : kKernels<Format<Isa, 2, true>>;
}

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_INSTANTIATE_H_

// The instruction sets that the CPU engine has kernels for. All give the same bits.
#ifndef YOLO_DEVICE_CPU_ISA_H_
#define YOLO_DEVICE_CPU_ISA_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "device/cpu/simd/kernel_set.h"

namespace yolo::device::cpu {

enum class Isa { kPortable, kAvx2, kAvxVnni, kAvx512Vnni, kNeon, kNeonDot };

// "portable", "avx2", "avx-vnni", "avx512-vnni", "neon" or "neon-dot".
std::string IsaName(Isa isa);

// Those that this processor can run, slowest first. Never empty.
std::vector<Isa> SupportedIsas();

// The one called `name`, or the fastest for "auto". Fails if this processor lacks it.
absl::StatusOr<Isa> ChooseIsa(const std::string& name);

// `isa` must be supported.
KernelSet KernelsFor(Isa isa, Precision precision);

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_ISA_H_

#include "device/cpu/isa.h"

#include <sys/auxv.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "absl/strings/str_join.h"
#include "system/status.h"

namespace yolo::device::cpu {

std::string IsaName(Isa isa) {
  switch (isa) {
    case Isa::kAvx2:
      return "avx2";
    case Isa::kAvxVnni:
      return "avx-vnni";
    case Isa::kAvx512Vnni:
      return "avx512-vnni";
    case Isa::kNeon:
      return "neon";
    case Isa::kNeonDot:
      return "neon-dot";
    case Isa::kPortable:
      break;
  }
  return "portable";
}

std::vector<Isa> SupportedIsas() {
  std::vector<Isa> isas = {Isa::kPortable};
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) {
    isas.push_back(Isa::kAvx2);
    // Clang 16's __builtin_cpu_supports does not know this one.
    unsigned features = 0;
    unsigned others = 0;
    __get_cpuid_count(7, 1, &features, &others, &others, &others);
    if ((features & bit_AVXVNNI) != 0) isas.push_back(Isa::kAvxVnni);
  }
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni")) {
    isas.push_back(Isa::kAvx512Vnni);
  }
#elif defined(__aarch64__)
  isas.push_back(Isa::kNeon);
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) isas.push_back(Isa::kNeonDot);
#elif defined(__arm__)
  if ((getauxval(AT_HWCAP) & HWCAP_ARM_NEON) != 0) isas.push_back(Isa::kNeon);
#endif
  return isas;
}

absl::StatusOr<Isa> ChooseIsa(const std::string& name) {
  if (name == "auto") return SupportedIsas().back();
  std::vector<std::string> names;
  for (const Isa isa : SupportedIsas()) {
    if (IsaName(isa) == name) return isa;
    names.push_back(IsaName(isa));
  }
  return Invalid("this processor cannot run \"", name, "\". Choose from: auto, ",
                 absl::StrJoin(names, ", "));
}

KernelSet KernelsFor([[maybe_unused]] Isa isa, Precision precision) {
#if defined(__x86_64__)
  if (isa == Isa::kAvx512Vnni) return Avx512VnniKernels(precision);
  if (isa == Isa::kAvxVnni) return AvxVnniKernels(precision);
  if (isa == Isa::kAvx2) return Avx2Kernels(precision);
#elif defined(__aarch64__)
  if (isa == Isa::kNeonDot) return NeonDotKernels(precision);
  if (isa == Isa::kNeon) return NeonKernels(precision);
#elif defined(__arm__)
  if (isa == Isa::kNeon) return NeonKernels(precision);
#endif
  return PortableKernels(precision);
}

}  // namespace yolo::device::cpu

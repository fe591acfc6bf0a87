#include "device/cpu/isa.h"

#include "absl/strings/str_join.h"
#include "system/status.h"

namespace yolo::device::cpu {

std::string IsaName(Isa isa) {
  return isa == Isa::kAvx512Vnni ? "avx512-vnni" : isa == Isa::kAvx2 ? "avx2" : "portable";
}

std::vector<Isa> SupportedIsas() {
  std::vector<Isa> isas = {Isa::kPortable};
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) isas.push_back(Isa::kAvx2);
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni")) {
    isas.push_back(Isa::kAvx512Vnni);
  }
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
  if (isa == Isa::kAvx2) return Avx2Kernels(precision);
#endif
  return PortableKernels(precision);
}

}  // namespace yolo::device::cpu

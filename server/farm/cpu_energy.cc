#include "server/farm/cpu_energy.h"

#include <utility>

#include "system/sysfs.h"

namespace yolo::server {

CpuEnergy::CpuEnergy(const std::filesystem::path& powercap) {
  for (const std::filesystem::path& zone : sysfs::List(powercap)) {
    // AMD's have Intel's name. Other zones are parts of a package, or the same one seen another
    // way.
    if (zone.filename().string().starts_with("intel-rapl:") &&
        sysfs::Word(zone / "name").starts_with("package")) {
      packages_.push_back(
          {zone / "energy_uj", sysfs::Number(zone / "max_energy_range_uj").value_or(0)});
    }
  }
}

void CpuEnergy::Sample(Clock::time_point now) {
  const Seconds span = now - std::exchange(sampled_, now);
  bool complete = !packages_.empty();
  double joules = 0;
  for (Package& package : packages_) {
    const std::optional<double> before =
        std::exchange(package.last_microjoules, sysfs::Number(package.counter));
    complete &= before && package.last_microjoules;
    if (!complete) continue;
    const double step = *package.last_microjoules - *before;
    joules += std::max(step < 0 ? step + package.range_microjoules : step, 0.0) / 1e6;
  }
  watts_ = complete ? std::optional(joules / span.count()) : std::nullopt;
  if (complete) joules_ = joules_.value_or(0) + joules;
}

}  // namespace yolo::server

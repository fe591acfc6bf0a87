#ifndef YOLO_SERVER_FARM_CPU_ENERGY_H_
#define YOLO_SERVER_FARM_CPU_ENERGY_H_

#include <filesystem>
#include <optional>
#include <vector>

#include "system/clock.h"

namespace yolo::server {

// The energy of the machine's processor packages, from RAPL, which most kernels let only root read.
// It counts every program's use, not only this one's.
class CpuEnergy {
 public:
  explicit CpuEnergy(const std::filesystem::path& powercap = "/sys/class/powercap");

  // Call it every few seconds: the counters wrap within minutes.
  void Sample(Clock::time_point now);

  // Both are unset until two samples have been read.
  std::optional<double> joules() const { return joules_; }
  std::optional<double> watts() const { return watts_; }

 private:
  struct Package {
    std::filesystem::path counter;
    double range_microjoules;
    std::optional<double> last_microjoules;
  };

  std::vector<Package> packages_;
  Clock::time_point sampled_;
  std::optional<double> joules_;
  std::optional<double> watts_;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_FARM_CPU_ENERGY_H_

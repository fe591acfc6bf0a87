#ifndef YOLO_DEVICE_VIRTUAL_CARDS_SYSFS_ENTRY_H_
#define YOLO_DEVICE_VIRTUAL_CARDS_SYSFS_ENTRY_H_

#include <filesystem>
#include <string>

#include "device/virtual/cards/floorplan.h"

namespace yolo::device::cards {

// What /sys and /dev show of one card. Files are replaced whole, so a reader never sees half of
// one. Throws std::filesystem::filesystem_error if the folder cannot be written.
class SysfsEntry {
 public:
  // `floorplan` must outlive it.
  SysfsEntry(const std::filesystem::path& folder, int card, const Floorplan& floorplan);

  void SetPresence(bool on_bus, bool has_driver);
  void ShowXclbin() const;
  // An Alveo's sensors are XRT's to read, and a Zynq's are in hwmon. NaN removes the sensor.
  void SetWatts(double watts) const;
  void SetCelsius(double celsius) const;

 private:
  const std::filesystem::path folder_;
  const int card_;
  const Floorplan& floorplan_;
  const std::filesystem::path own_;
  const std::filesystem::path device_;
};

}  // namespace yolo::device::cards

#endif  // YOLO_DEVICE_VIRTUAL_CARDS_SYSFS_ENTRY_H_

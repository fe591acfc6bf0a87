#ifndef YOLO_SERVER_FARM_DEVICE_STATUS_H_
#define YOLO_SERVER_FARM_DEVICE_STATUS_H_

#include <optional>
#include <string>
#include <vector>

#include "device/card/card.h"
#include "server/farm/health.h"
#include "server/scheduler/device_slot.h"

namespace yolo::server {

// All that is shown of one device. The texts may hold any bytes.
struct DeviceStatus {
  DeviceLoad load;
  DeviceState state = DeviceState::kAbsent;
  std::string reason;              // Why it takes no work, or less.
  std::vector<std::string> unfit;  // The models that it cannot run, each with the cause.
  device::card::Readings readings;
  std::optional<double> energy_joules;
  // A card's.
  int64_t quarantines = 0;
  int64_t audit_matches = 0;
  int64_t audit_mismatches = 0;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_FARM_DEVICE_STATUS_H_

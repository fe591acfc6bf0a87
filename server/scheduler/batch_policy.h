// Which decoded frames run next, and where.
#ifndef YOLO_SERVER_SCHEDULER_BATCH_POLICY_H_
#define YOLO_SERVER_SCHEDULER_BATCH_POLICY_H_

#include <optional>
#include <span>
#include <vector>

#include "device/device.h"
#include "server/scheduler/request.h"

namespace yolo::server {

struct DeviceLoad {
  device::DeviceInfo info;
  int busy_lanes = 0;
};

struct BatchChoice {
  int device = 0;                  // Index in `devices`.
  std::vector<Request*> requests;  // Oldest first, all of one model.
};

// The batch to start now, if any. `ready` is oldest first, and `devices` in order of preference.
//
// A free lane never waits for a batch to fill: batches grow only from what gathers while every lane
// is busy. The oldest frame always goes, so no model can starve another.
std::optional<BatchChoice> ChooseBatch(std::span<Request* const> ready,
                                       std::span<const DeviceLoad> devices);

}  // namespace yolo::server

#endif  // YOLO_SERVER_SCHEDULER_BATCH_POLICY_H_

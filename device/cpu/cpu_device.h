#ifndef YOLO_DEVICE_CPU_CPU_DEVICE_H_
#define YOLO_DEVICE_CPU_CPU_DEVICE_H_

#include <memory>

#include "device/cpu/isa.h"
#include "device/device.h"
#include "model/plan.h"
#include "system/worker_pool.h"

namespace yolo::device::cpu {

// The CPU engine as a device. Each image is an urgent task on `pool`, which must outlive its
// Programs, and is split over whichever workers are idle.
class CpuDevice {
 public:
  CpuDevice(WorkerPool& pool, Isa isa) : pool_(pool), isa_(isa) {}

  DeviceInfo info() const;
  // `plan` must be valid. The Program keeps no reference to it, and never fails.
  absl::StatusOr<std::unique_ptr<Program>> Load(const model::Plan& plan) const;

 private:
  WorkerPool& pool_;
  const Isa isa_;
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_CPU_DEVICE_H_

#ifndef YOLO_DEVICE_CPU_CPU_DEVICE_H_
#define YOLO_DEVICE_CPU_CPU_DEVICE_H_

#include <memory>

#include "device/cpu/isa.h"
#include "device/device.h"
#include "system/worker_pool.h"

namespace yolo::device::cpu {

// The CPU engine as a Device. Each image is an urgent task on `pool`, which must outlive it, and
// is split over whichever workers are idle.
std::unique_ptr<Device> MakeCpuDevice(WorkerPool& pool, Isa isa);

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_CPU_DEVICE_H_

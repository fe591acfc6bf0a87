#ifndef YOLO_SERVER_SCHEDULER_DEVICE_SLOT_H_
#define YOLO_SERVER_SCHEDULER_DEVICE_SLOT_H_

#include <memory>

#include "server/scheduler/batch_policy.h"
#include "server/scheduler/workload.h"

namespace yolo::server {

struct DeviceLoad {
  device::DeviceInfo info;
  int busy_lanes = 0;
  double load = 0;      // From 0 to 1, lately.
  int64_t images = 0;   // That it has answered.
  int64_t retries = 0;  // Images that it failed, and that went back to the queue.
};

// What the Scheduler knows of one device.
class DeviceSlot {
 public:
  DeviceSlot(int index, device::DeviceInfo info)
      : index_(index), info_(std::make_shared<device::DeviceInfo>(std::move(info))) {}

  // Begins a tenure.
  void Enlist(device::DeviceInfo info);
  void Withdraw() { working_ = false; }
  // Below 1, it gets one batch at a time, and rests after each.
  void SetDuty(double duty) { duty_ = duty; }

  const std::shared_ptr<const device::DeviceInfo>& info() const { return info_; }
  // 0 once it is withdrawn.
  uint64_t tenure() const { return working_ ? tenures_ : 0; }
  DeviceView View(Clock::time_point now);
  DeviceLoad Load(Clock::time_point now);
  bool Stuck(Clock::time_point now, Seconds patience) const {
    return working_ && workload_.Stuck(now, patience);
  }
  bool idle() const { return workload_.batches() == 0; }
  Clock::time_point last_used() const { return last_used_; }

  void NoteUse(Clock::time_point now) { last_used_ = now; }
  void Start(Clock::time_point now, const BatchChoice& batch);
  // Updates the model's route. A failure withdraws the device, unless that tenure is already over.
  void Finish(Clock::time_point now, const BatchChoice& batch, uint64_t tenure, bool ok);

 private:
  int index_;
  std::shared_ptr<const device::DeviceInfo> info_;
  uint64_t tenures_ = kFirstTenure - 1;
  bool working_ = false;
  double duty_ = 1;
  Clock::time_point rested_;
  Clock::time_point last_used_;
  bool taken_whole_ = false;
  int bulk_batches_ = 0;
  Workload workload_;
  int64_t images_ = 0;
  int64_t retries_ = 0;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_SCHEDULER_DEVICE_SLOT_H_

#ifndef YOLO_SERVER_SCHEDULER_REQUEST_H_
#define YOLO_SERVER_SCHEDULER_REQUEST_H_

#include <chrono>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "device/device.h"
#include "server/models/served_model.h"

namespace yolo::server {

using Clock = std::chrono::steady_clock;

struct StageTimes {
  Clock::duration queue{};  // All the time that the other stages do not account for.
  Clock::duration decode{};
  Clock::duration network{};
  Clock::duration head{};

  Clock::duration total() const { return queue + decode + network + head; }
};

// One image's way through the Scheduler. A transport derives from this to supply the image and to
// carry the answer back.
class Request {
 public:
  virtual ~Request() = default;

  // Makes the model's input from the image. Called at most once, on a worker.
  virtual absl::StatusOr<image::Frame> Decode() = 0;

  // Called exactly once per Submit, on any thread, possibly from within Submit or Cancel. It must
  // not block. The Scheduler does not touch the request afterwards.
  virtual void Complete(const absl::Status& status) = 0;

  // The transport fills these in, and `job.options`.
  std::shared_ptr<const ServedModel> model;
  int64_t bytes = 0;  // What it counts for in the queue.
  Clock::time_point received;
  Clock::time_point deadline = Clock::time_point::max();

  // These hold the answer once the request has completed successfully.
  device::Job job;
  const device::DeviceInfo* served_by = nullptr;  // Lives as long as the Scheduler.
  StageTimes times;

 private:
  friend class Scheduler;

  bool cancelled_ = false;  // Guarded by the Scheduler's mutex.
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_SCHEDULER_REQUEST_H_

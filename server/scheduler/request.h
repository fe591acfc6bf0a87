#ifndef YOLO_SERVER_SCHEDULER_REQUEST_H_
#define YOLO_SERVER_SCHEDULER_REQUEST_H_

#include <cstdint>
#include <memory>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "device/device.h"
#include "server/models/served_model.h"

namespace yolo::server {

// Live requests go before all bulk ones.
enum Priority { kLive, kBulk, kPriorities };

struct StageTimes {
  Clock::duration queue{};  // All the time that the other stages do not account for.
  Clock::duration decode{};
  Clock::duration network{};
  Clock::duration head{};

  Clock::duration total() const { return queue + decode + network + head; }
};

// After this many cards have failed while they had an image, it is confined: see ChooseBatch.
constexpr size_t kMaxStruck = 2;

// What speaks against an image, or against others with the same pixels.
struct Record {
  absl::InlinedVector<int, kMaxStruck> struck;  // Those cards.
  Clock::time_point since;
  bool on_trial = false;  // This copy is to show whether they fail with it again.
  bool guilty = false;    // It has failed a card that had nothing else.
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
  Priority priority = kLive;
  int64_t bytes = 0;  // What it counts for in the queue.
  Clock::time_point received;
  Clock::time_point deadline = Clock::time_point::max();

  // These hold the answer once the request has completed successfully.
  device::Job job;
  std::shared_ptr<const device::DeviceInfo> served_by;
  StageTimes times;

  // The rest is the Scheduler's, under its mutex.
  Record record;

 private:
  friend class Scheduler;

  bool cancelled_ = false;
  Clock::time_point had_device_;
  Seconds cost_{};  // What it adds to the wait of later requests.
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_SCHEDULER_REQUEST_H_

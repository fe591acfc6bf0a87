// The Scheduler's inner workings.
#ifndef YOLO_SERVER_SCHEDULER_STEP_H_
#define YOLO_SERVER_SCHEDULER_STEP_H_

#include <memory>
#include <mutex>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "server/scheduler/scheduler.h"

namespace yolo::server {

struct Scheduler::Batch : BatchChoice {
  uint64_t tenure;
  std::shared_ptr<const device::DeviceInfo> info;
  std::shared_ptr<device::Program> program;
  std::vector<device::Job*> jobs;
};

// One change of the Scheduler's state. It holds the mutex while it lives. At its end it works out
// what can start now, lets go of the mutex, and only then calls devices, threads and requests, any
// of which may call back.
class Scheduler::Step {
 public:
  explicit Step(Scheduler& scheduler)
      : s_(scheduler), lock_(scheduler.mutex_), now(scheduler.options_.now()) {}
  ~Step();

  std::span<const DeviceView> Views();

  void Accept(Request& request, Seconds cost);
  void Refuse(Request& request, absl::Status status);
  void MakeReady(Request& request);
  // Its room is free before its client hears, so a client that sends the next at once finds it.
  void Complete(Request& request, absl::Status status);
  // Completes `request`, and says so, if there is no point in going on with it.
  bool DropIfUnwanted(Request& request);
  void NoteWhoHasDevice();
  void DropUnwantedWaiting();
  // The first in line, if it may be decoded now.
  Request* TakeWaiting();

 private:
  absl::InlinedVector<std::shared_ptr<Batch>, 1> TakeBatches();
  int RoomToDecode(Priority priority) const;
  int ReserveDecodes();

  Scheduler& s_;
  std::unique_lock<std::mutex> lock_;
  absl::InlinedVector<std::pair<Request*, absl::Status>, 1> completions_;

 public:
  const Clock::time_point now;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_SCHEDULER_STEP_H_

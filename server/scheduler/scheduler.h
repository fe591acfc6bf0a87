#ifndef YOLO_SERVER_SCHEDULER_SCHEDULER_H_
#define YOLO_SERVER_SCHEDULER_SCHEDULER_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "server/scheduler/admission.h"
#include "server/scheduler/batch_policy.h"
#include "server/scheduler/request.h"

namespace yolo::server {

// Takes each request through these states, and completes it exactly once:
//
//   Submit -> waiting -> decoding -> ready -> running -> Complete
//
// One that is cancelled or past its deadline goes no further than the state it is in. Decoding runs
// only a little ahead of the devices, so a backlog waits in the form in which it arrived.
//
// It has no thread of its own: whichever thread brings news also starts what the news makes
// possible. Thread-safe. Only WaitUntilEmpty and the destructor block.
class Scheduler {
 public:
  struct Options {
    std::vector<device::DeviceInfo> devices;  // Parallel to each model's programs.
    QueueSize limit;

    // Runs a task later, on one of `threads` threads.
    std::function<void(std::function<void()>)> post;
    int threads = 1;

    std::function<Clock::time_point()> now = Clock::now;

    // Sees each batch that succeeded, before its requests complete. Must not block.
    std::function<void(const ServedModel&, int device, std::span<device::Job* const>)> on_batch;
  };

  struct Snapshot {
    QueueSize queued;
    QueueSize limit;
    std::vector<DeviceLoad> devices;
  };

  explicit Scheduler(Options options);
  // Waits for its tasks and batches to end.
  ~Scheduler();

  // `request` must live until its Complete is called. A refusal calls that at once.
  void Submit(Request& request);
  // Drops a submitted request unless it is running. Harmless if it has completed.
  void Cancel(Request& request);

  Snapshot snapshot() const;

  // Refuses new requests from now on, with UNAVAILABLE.
  void Close();
  // Returns whether every accepted request was answered within `timeout`.
  bool WaitUntilEmpty(Clock::duration timeout);
  // Closes, and fails with UNAVAILABLE every request that is not yet running.
  void Abort();

 private:
  enum class Phase { kOpen, kClosed, kAborted };
  struct Batch;
  class Step;

  void DecodeNext();
  void FinishBatch(const Batch& batch, const absl::Status& status);
  void EndCallback();

  const Options options_;
  const int max_frames_;  // Decoding or ready.

  mutable std::mutex mutex_;  // Guards the fields below.
  std::condition_variable settled_;
  Phase phase_ = Phase::kOpen;
  QueueSize queued_;
  std::deque<Request*> waiting_;
  int decodes_posted_ = 0;  // Tasks that have not yet taken a request.
  int decoding_ = 0;
  std::vector<Request*> ready_;
  std::vector<DeviceLoad> devices_;
  int callbacks_ = 0;  // Tasks and batches that will still use `this`.
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_SCHEDULER_SCHEDULER_H_

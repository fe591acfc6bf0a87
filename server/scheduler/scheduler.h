#ifndef YOLO_SERVER_SCHEDULER_SCHEDULER_H_
#define YOLO_SERVER_SCHEDULER_SCHEDULER_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "server/scheduler/admission.h"
#include "server/scheduler/device_slot.h"
#include "server/scheduler/suspects.h"

namespace yolo::server {

inline absl::Status Stopping() {
  return absl::UnavailableError("The server is stopping. Retry, on another server if possible.");
}

// Takes each request through these states, and completes it exactly once:
//
//   Submit -> waiting -> decoding -> ready <-> running -> Complete
//
// The way back is for a batch whose card has failed. A request that is cancelled or past its
// deadline goes no further than the state it is in. Decoding runs only a little ahead of the
// devices, so a backlog waits in the form in which it arrived.
//
// It has no thread of its own: whichever thread brings news also starts what the news makes
// possible. Thread-safe. Only ClaimToDecode, WaitUntilEmpty and the destructor block.
class Scheduler {
 public:
  // How long an accepted request waits when no device may take it.
  static constexpr std::chrono::seconds kWaitForDevice{30};

  struct Options {
    device::DeviceInfo cpu;  // It has a core for each thread.
    bool cpu_serves = true;
    QueueSize limit;
    Seconds max_queue_delay{};
    Seconds card_timeout{};

    // Runs a task later, on one of the CPU's threads.
    std::function<void(std::function<void()>)> post;
    std::function<Clock::time_point()> now = Clock::now;

    // Sees each batch that succeeded, before its requests complete. Must not block.
    std::function<void(const ServedModel&, const device::DeviceInfo&,
                       std::span<device::Job* const>)>
        on_batch;
  };

  struct Snapshot {
    Backlogs backlogs;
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

  // Counts other memory against the queue's limit on bytes, for as long as the result lives.
  using Claim = std::unique_ptr<Scheduler, std::function<void(Scheduler*)>>;
  // Null if there is no room.
  Claim ClaimIfRoom(Priority priority, int64_t bytes);
  // Within Request::Decode. Blocks until there is room, or until no other decoder has a claim.
  Claim ClaimToDecode(Priority priority, int64_t bytes);

  // Returns its index. It takes no work before Enlist.
  int AddCard(const std::string& name);
  // Begins a tenure, which lasts until Withdraw or until one of its batches fails.
  void Enlist(int card, device::DeviceInfo info);
  // For this tenure. `per_image` is a measurement.
  void Offer(int card, const ServedModel& model, std::shared_ptr<device::Program> program,
             Seconds per_image);
  // Whether others have been given work for `span` since its last batch or Offer.
  bool PassedOver(int card, Seconds span) const;
  // Whether it has had no work for `span`.
  bool Idle(int card, Seconds span) const;
  void SetDuty(int card, double duty);
  void Withdraw(int card);

  // For what only time brings about; call it every few hundredths of a second. Returns the cards
  // whose batches are overdue, and which the caller must make fail them.
  std::vector<int> Tick();

  bool AnyDeviceWorks() const;
  bool CanRun(const ServedModel& model);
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
  Claim MakeClaim(Priority priority, int64_t bytes, int decoders);

  const Options options_;
  Suspects suspects_;

  mutable std::mutex mutex_;  // Guards the fields below.
  std::condition_variable settled_;
  Phase phase_ = Phase::kOpen;
  Backlogs backlogs_;  // Their bytes include claims.
  int decoders_with_claims_ = 0;
  std::condition_variable claim_ended_;
  std::array<std::deque<Request*>, kPriorities> waiting_;
  int decodes_posted_ = 0;  // Tasks that have not yet taken a request.
  std::array<int, kPriorities> decoding_{};
  std::vector<Request*> ready_;  // By priority, and then by age.
  mutable std::vector<DeviceSlot> devices_;
  std::vector<DeviceView> views_;  // Of devices_, within one Step.
  int callbacks_ = 0;              // Tasks and batches that will still use `this`.
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_SCHEDULER_SCHEDULER_H_

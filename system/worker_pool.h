#ifndef YOLO_SYSTEM_WORKER_POOL_H_
#define YOLO_SYSTEM_WORKER_POOL_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"

namespace yolo {

// The threads that do a process's computing, so that it never has more busy threads than cores.
//
// A worker takes a posted task if there is one, and otherwise helps with another worker's
// ParallelFor. So under load each core has an image to itself, and an image that arrives alone is
// split over all of them, with no policy to tune.
class WorkerPool {
 public:
  enum class Priority { kNormal, kUrgent };

  explicit WorkerPool(int threads);
  // Finishes every task, also those that tasks post meanwhile.
  ~WorkerPool();

  int size() const { return size_; }

  // Tasks of one priority start in order. Any thread may post.
  void Post(std::function<void()> task, Priority priority = Priority::kNormal);
  // Runs `task` on a worker and waits for it. Not for workers.
  void Run(absl::FunctionRef<void()> task);

  // Calls `body` once for each index below `count`, sharing them with idle workers, and returns
  // when all are done. Allocates nothing. For workers only; `body` may not call it again.
  void ParallelFor(int count, absl::FunctionRef<void(int)> body);

  // Whether every worker has a posted task just now, so that none would help with a loop.
  bool AllBusy() const { return busy_.load(std::memory_order_relaxed) == size_; }

  // The calling worker's number, below size().
  static int CurrentWorker();

 private:
  // A ParallelFor is cut into a run of indices for each worker, which it claims from the front.
  // Only then does it take from the back of the others'. So from one loop to the next each keeps
  // the data that is in its cache, and workers rarely touch each other's Part.
  struct alignas(64) Part {
    std::atomic<uint64_t> unclaimed{0};  // First index in the low half, end in the high half.
    std::atomic<int> unfinished{0};
    std::atomic<bool> unseen{false};  // By the worker that it is meant for.
    std::optional<absl::FunctionRef<void(int)>> body;
  };

  // Of worker `owner`'s loop, the part for the worker that is `distance` places after it.
  Part& PartOf(int owner, int distance) { return parts_[owner * size_ + distance % size_]; }
  // Works on a loop until nothing is left to claim, or a helper has a posted task to run instead.
  void Join(int owner, int distance);
  void Work(int worker);
  bool RunOneTask();
  // The distance back to a worker whose loop this one has not seen, or 0.
  int Invitation(int worker);
  bool HelpOnce(int worker);
  bool Sleep(int worker);

  const int size_;
  std::vector<Part> parts_;
  alignas(64) std::atomic<int> queued_{0};
  std::atomic<int> sleeping_{0};
  std::atomic<int> busy_{0};

  alignas(64) std::mutex mutex_;  // Guards the four fields below.
  std::deque<std::function<void()>> urgent_;
  std::deque<std::function<void()>> normal_;
  int wake_calls_ = 0;
  bool stopping_ = false;
  std::condition_variable wake_;

  std::vector<std::jthread> threads_;
};

}  // namespace yolo

#endif  // YOLO_SYSTEM_WORKER_POOL_H_

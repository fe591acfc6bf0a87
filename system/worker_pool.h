#ifndef YOLO_SYSTEM_WORKER_POOL_H_
#define YOLO_SYSTEM_WORKER_POOL_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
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

  int size() const { return static_cast<int>(loops_.size()); }

  // Tasks of one priority start in order. Any thread may post.
  void Post(std::function<void()> task, Priority priority = Priority::kNormal);
  // Runs `task` on a worker and waits for it. Not for workers.
  void Run(absl::FunctionRef<void()> task);

  // Calls `body` once for each index below `count`, sharing them with idle workers, and returns
  // when all are done. Allocates nothing. For workers only; `body` may not call it again.
  void ParallelFor(int count, absl::FunctionRef<void(int)> body);

  // The calling worker's number, below size().
  static int CurrentWorker();

 private:
  // One worker's ParallelFor. The owner claims indices from the front and helpers from the back,
  // so from one loop to the next each tends to keep the data that is in its cache.
  struct alignas(64) Loop {
    std::atomic<uint64_t> unclaimed{0};  // First index in the low half, end in the high half.
    std::atomic<int> helped{0};          // Indices that helpers have finished.
    const absl::FunctionRef<void(int)>* body = nullptr;
  };

  void Work(int worker);
  bool RunOneTask();
  bool HelpOnce(int worker);
  bool Sleep();

  std::vector<Loop> loops_;
  alignas(64) std::atomic<int> queued_{0};
  std::atomic<int> sleeping_{0};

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

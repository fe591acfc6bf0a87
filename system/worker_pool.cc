#include "system/worker_pool.h"

#include <algorithm>
#include <chrono>
#include <future>

namespace yolo {
namespace {

// A layer can take less time than waking a thread, so a worker that has helped keeps looking for
// this long before it sleeps.
constexpr std::chrono::microseconds kLinger(300);
// After this many spins the helper being waited for has probably lost its core.
constexpr int kSpinsBeforeYield = 4096;

constexpr uint64_t kOneAtEnd = uint64_t{1} << 32;
constexpr int First(uint64_t range) { return static_cast<int>(range % kOneAtEnd); }
constexpr int End(uint64_t range) { return static_cast<int>(range / kOneAtEnd); }

thread_local int current_worker = -1;

void Pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

}  // namespace

WorkerPool::WorkerPool(int threads) : loops_(threads) {
  for (int i = 0; i < threads; ++i) threads_.emplace_back([this, i] { Work(i); });
}

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  threads_.clear();
}

int WorkerPool::CurrentWorker() { return current_worker; }

void WorkerPool::Post(std::function<void()> task, Priority priority) {
  const std::lock_guard lock(mutex_);
  (priority == Priority::kUrgent ? urgent_ : normal_).push_back(std::move(task));
  ++queued_;
  wake_.notify_one();
}

void WorkerPool::Run(absl::FunctionRef<void()> task) {
  const auto shared = std::make_shared<std::packaged_task<void()>>(task);
  auto done = shared->get_future();
  Post([shared] { (*shared)(); });
  done.get();
}

void WorkerPool::ParallelFor(int count, absl::FunctionRef<void(int)> body) {
  if (count == 1 || size() == 1) {
    for (int i = 0; i < count; ++i) body(i);
    return;
  }
  Loop& loop = loops_[current_worker];
  loop.body = &body;
  loop.helped.store(0, std::memory_order_relaxed);
  uint64_t range = count * kOneAtEnd;
  loop.unclaimed.store(range, std::memory_order_release);
  if (sleeping_.load(std::memory_order_relaxed) > 0) {
    const std::lock_guard lock(mutex_);
    for (const int wanted = std::min(count - 1, sleeping_.load()); wake_calls_ < wanted;) {
      ++wake_calls_;
      wake_.notify_one();
    }
  }

  while (First(range) < End(range)) {
    if (loop.unclaimed.compare_exchange_weak(range, range + 1)) body(First(range++));
  }
  const int taken_by_helpers = count - End(range);
  for (int spins = 0; loop.helped.load(std::memory_order_acquire) < taken_by_helpers; ++spins) {
    spins < kSpinsBeforeYield ? Pause() : std::this_thread::yield();
  }
}

void WorkerPool::Work(int worker) {
  using Clock = std::chrono::steady_clock;
  current_worker = worker;
  do {
    for (auto deadline = Clock::now() + kLinger;;) {
      if (RunOneTask()) {
        deadline = {};
      } else if (HelpOnce(worker)) {
        deadline = Clock::now() + kLinger;
      } else if (Clock::now() > deadline) {
        break;
      } else {
        Pause();
      }
    }
  } while (Sleep());
}

bool WorkerPool::RunOneTask() {
  if (queued_.load(std::memory_order_relaxed) == 0) return false;
  std::function<void()> task;
  {
    const std::lock_guard lock(mutex_);
    auto& queue = urgent_.empty() ? normal_ : urgent_;
    if (queue.empty()) return false;
    task = std::move(queue.front());
    queue.pop_front();
    --queued_;
  }
  task();
  return true;
}

bool WorkerPool::HelpOnce(int worker) {
  for (int step = 1; step < size(); ++step) {
    Loop& loop = loops_[(worker + step) % size()];
    uint64_t range = loop.unclaimed.load(std::memory_order_relaxed);
    while (First(range) < End(range)) {
      if (!loop.unclaimed.compare_exchange_weak(range, range - kOneAtEnd)) continue;
      // The owner cannot leave the loop while this claim is unfinished, so `body` is alive.
      (*loop.body)(End(range) - 1);
      loop.helped.fetch_add(1, std::memory_order_release);
      return true;
    }
  }
  return false;
}

// Returns false when the pool is stopping and has nothing left to do.
bool WorkerPool::Sleep() {
  std::unique_lock lock(mutex_);
  ++sleeping_;
  wake_.wait(lock, [this] { return queued_ > 0 || wake_calls_ > 0 || stopping_; });
  --sleeping_;
  if (wake_calls_ > 0) --wake_calls_;
  return !stopping_ || queued_ > 0;
}

}  // namespace yolo

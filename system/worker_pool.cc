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

WorkerPool::WorkerPool(int threads) : size_(threads), parts_(threads * threads) {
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
  if (count <= 1 || size() == 1) {
    for (int i = 0; i < count; ++i) body(i);
    return;
  }
  const auto start = [&](int64_t part) {
    return static_cast<int>((part * count + size_ - 1) / size_);
  };
  for (int distance = size_ - 1; distance >= 0; --distance) {
    Part& part = PartOf(current_worker, distance);
    part.body.emplace(body);
    part.unfinished.store(start(distance + 1) - start(distance), std::memory_order_relaxed);
    part.unclaimed.store(start(distance) + start(distance + 1) * kOneAtEnd,
                         std::memory_order_release);
    // The last store orders all of them before the look at `sleeping_`.
    distance > 0 ? part.unseen.store(true, std::memory_order_release) : part.unseen.store(true);
  }
  if (sleeping_ > 0) {
    const std::lock_guard lock(mutex_);
    for (const int wanted = std::min(count - 1, sleeping_.load()); wake_calls_ < wanted;) {
      ++wake_calls_;
      wake_.notify_one();
    }
  }

  Join(current_worker, 0);
  for (int distance = 0; distance < size_; ++distance) {
    const Part& part = PartOf(current_worker, distance);
    for (int spins = 0; part.unfinished.load(std::memory_order_acquire) > 0; ++spins) {
      spins < kSpinsBeforeYield ? Pause() : std::this_thread::yield();
    }
  }
}

void WorkerPool::Join(int owner, int distance) {
  for (int step = 0; step < size_; ++step) {
    Part& part = PartOf(owner, distance + step);
    uint64_t range = part.unclaimed.load(std::memory_order_relaxed);
    while (First(range) < End(range)) {
      if (distance > 0 && queued_.load(std::memory_order_relaxed) > 0) return;
      const uint64_t rest = step == 0 ? range + 1 : range - kOneAtEnd;
      if (!part.unclaimed.compare_exchange_weak(range, rest)) continue;
      // The owner cannot leave the loop while this claim is unfinished, so `body` is alive.
      (*part.body)(step == 0 ? First(range) : End(rest));
      part.unfinished.fetch_sub(1, std::memory_order_release);
      range = rest;
    }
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
  } while (Sleep(worker));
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
  ++busy_;
  task();
  --busy_;
  return true;
}

int WorkerPool::Invitation(int worker) {
  for (int distance = 1; distance < size_; ++distance) {
    if (PartOf((worker + size_ - distance) % size_, distance).unseen) return distance;
  }
  return 0;
}

bool WorkerPool::HelpOnce(int worker) {
  const int distance = Invitation(worker);
  if (distance == 0) return false;
  const int owner = (worker + size_ - distance) % size_;
  PartOf(owner, distance).unseen.exchange(false);
  Join(owner, distance);
  return true;
}

// Returns false when the pool is stopping and has nothing left to do.
bool WorkerPool::Sleep(int worker) {
  std::unique_lock lock(mutex_);
  ++sleeping_;
  // A loop may have begun too early to see this worker asleep, or another may have used its call.
  wake_.wait(lock,
             [&] { return queued_ > 0 || wake_calls_ > 0 || stopping_ || Invitation(worker) > 0; });
  --sleeping_;
  if (wake_calls_ > 0) --wake_calls_;
  return !stopping_ || queued_ > 0;
}

}  // namespace yolo

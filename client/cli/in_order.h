#ifndef YOLO_CLIENT_CLI_IN_ORDER_H_
#define YOLO_CLIENT_CLI_IN_ORDER_H_

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace yolo::client {

// Calls `produce(i)` for each i below `count` on `threads` threads, and `consume(i, product)` on
// the calling thread in order of i. Producers get only so far ahead, which bounds the memory. A
// failure of `consume` is returned as soon as the calls under way have ended.
template <typename Produce, typename Consume>
absl::Status ForEachInOrder(size_t count, size_t threads, Produce produce, Consume consume) {
  using Product = decltype(produce(count));
  // Several slots a thread, so that one slow item does not leave the others idle.
  std::vector<std::optional<Product>> slots(8 * threads);
  size_t started = 0;
  size_t taken = 0;
  size_t end = count;
  std::mutex mutex;  // Guards the four above.
  std::condition_variable changed;

  const auto work = [&] {
    for (std::unique_lock lock(mutex);;) {
      changed.wait(lock, [&] { return started == end || started < taken + slots.size(); });
      if (started == end) return;
      const size_t index = started++;
      lock.unlock();
      Product product = produce(index);
      lock.lock();
      slots[index % slots.size()] = std::move(product);
      changed.notify_all();
    }
  };
  std::vector<std::jthread> workers(std::min(threads, count));
  for (std::jthread& worker : workers) worker = std::jthread(work);

  for (size_t index = 0; index < count; ++index) {
    std::optional<Product>& slot = slots[index % slots.size()];
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return slot.has_value(); });
    Product product = *std::exchange(slot, std::nullopt);
    ++taken;
    changed.notify_all();
    lock.unlock();
    if (absl::Status status = consume(index, std::move(product)); !status.ok()) {
      lock.lock();
      end = started;
      changed.notify_all();
      return status;
    }
  }
  return absl::OkStatus();
}

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_IN_ORDER_H_

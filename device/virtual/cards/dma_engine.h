#ifndef YOLO_DEVICE_VIRTUAL_CARDS_DMA_ENGINE_H_
#define YOLO_DEVICE_VIRTUAL_CARDS_DMA_ENGINE_H_

#include <pthread.h>

#include <cstring>
#include <mutex>
#include <thread>

#include "system/semaphore.h"

namespace yolo::device::cards {

// Copies while its caller sleeps, as a card's would. It is a thread of the process that holds the
// card, named "virtual-dma", since only there can the host's pages be reached. Thread-safe.
class DmaEngine {
 public:
  ~DmaEngine() { Hand({}); }

  void Copy(void* to, const void* from, size_t bytes) {
    // Below this, waking the thread would take longer than the copy.
    constexpr size_t kLeastBytes = 64 << 10;
    bytes < kLeastBytes ? void(std::memcpy(to, from, bytes)) : Hand({to, from, bytes});
  }

 private:
  struct Transfer {
    void* to = nullptr;  // Null ends the thread.
    const void* from = nullptr;
    size_t bytes = 0;
  };

  void Hand(const Transfer& transfer) {
    const std::lock_guard lock(mutex_);
    transfer_ = transfer;
    handed_.Post();
    done_.Wait();
  }

  void Run() {
    pthread_setname_np(pthread_self(), "virtual-dma");
    for (handed_.Wait(); transfer_.to != nullptr; handed_.Wait()) {
      std::memcpy(transfer_.to, transfer_.from, transfer_.bytes);
      done_.Post();
    }
    done_.Post();
  }

  std::mutex mutex_;  // Held by the caller whose transfer it is.
  Transfer transfer_;
  Semaphore handed_;
  Semaphore done_;
  std::jthread thread_{[this] { Run(); }};
};

}  // namespace yolo::device::cards

#endif  // YOLO_DEVICE_VIRTUAL_CARDS_DMA_ENGINE_H_

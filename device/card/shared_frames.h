#ifndef YOLO_DEVICE_CARD_SHARED_FRAMES_H_
#define YOLO_DEVICE_CARD_SHARED_FRAMES_H_

#include <atomic>
#include <map>
#include <memory_resource>
#include <mutex>
#include <vector>

#include "system/shared_memory.h"

namespace yolo::device::card {

// Memory for frames that every local card's process can read, so that an image is resized straight
// into the place that the card takes it from. It gives ordinary memory before the first Share, and
// when it is full. It must outlive its frames. Thread-safe.
class SharedFrames final : public std::pmr::memory_resource {
 public:
  explicit SharedFrames(size_t capacity = size_t{1} << 30) : capacity_(capacity) {}

  // The same each time.
  absl::StatusOr<const SharedMemory*> Share();

 private:
  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* start, size_t bytes, size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  const size_t capacity_;
  std::mutex mutex_;  // Guards the fields below.
  std::unique_ptr<SharedMemory> memory_;
  size_t used_ = 0;
  // By size, of which there is one for each model. The last is the likeliest to be in a cache.
  std::map<size_t, std::vector<void*>> free_;
};

}  // namespace yolo::device::card

#endif  // YOLO_DEVICE_CARD_SHARED_FRAMES_H_

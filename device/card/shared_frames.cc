#include "device/card/shared_frames.h"

#include "system/status.h"

namespace yolo::device::card {

absl::StatusOr<const SharedMemory*> SharedFrames::Share() {
  const std::lock_guard lock(mutex_);
  if (memory_ == nullptr) {
    ASSIGN_OR_RETURN(memory_, SharedMemory::Create("yolo-frames", capacity_));
  }
  return memory_.get();
}

void* SharedFrames::do_allocate(size_t bytes, size_t alignment) {
  constexpr size_t kCacheLine = 64;
  std::unique_lock lock(mutex_);
  if (std::vector<void*>& free = free_[bytes]; !free.empty()) {
    void* const start = free.back();
    free.pop_back();
    return start;
  }
  if (const size_t size = (bytes / kCacheLine + 1) * kCacheLine;
      memory_ != nullptr && size <= capacity_ - used_) {
    return &memory_->bytes()[std::exchange(used_, used_ + size)];
  }
  lock.unlock();
  return std::pmr::new_delete_resource()->allocate(bytes, alignment);
}

void SharedFrames::do_deallocate(void* start, size_t bytes, size_t alignment) {
  std::unique_lock lock(mutex_);
  if (memory_ != nullptr &&
      reinterpret_cast<uintptr_t>(start) - reinterpret_cast<uintptr_t>(memory_->bytes().data()) <
          capacity_) {
    return free_[bytes].push_back(start);
  }
  lock.unlock();
  std::pmr::new_delete_resource()->deallocate(start, bytes, alignment);
}

}  // namespace yolo::device::card

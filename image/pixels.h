#ifndef YOLO_IMAGE_PIXELS_H_
#define YOLO_IMAGE_PIXELS_H_

#include <cstdint>
#include <memory_resource>
#include <vector>

namespace yolo::image {

// Unlike std::pmr's, it moves with its vector, and leaves the bytes that resize() adds unset.
template <typename T>
struct PixelAllocator {
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  T* allocate(size_t count) { return static_cast<T*>(memory->allocate(count * sizeof(T))); }
  void deallocate(T* start, size_t count) { memory->deallocate(start, count * sizeof(T)); }
  void construct(T* /*place*/) {}
  // A copy may outlive `memory`.
  PixelAllocator select_on_container_copy_construction() const { return {}; }
  bool operator==(const PixelAllocator&) const = default;

  std::pmr::memory_resource* memory = std::pmr::new_delete_resource();
};

// Bytes that may lie in a particular memory, such as one shared with a card's process.
using Pixels = std::vector<uint8_t, PixelAllocator<uint8_t>>;

}  // namespace yolo::image

#endif  // YOLO_IMAGE_PIXELS_H_

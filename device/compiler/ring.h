#ifndef YOLO_DEVICE_COMPILER_RING_H_
#define YOLO_DEVICE_COMPILER_RING_H_

#include <cstdint>
#include <map>
#include <unordered_map>

namespace yolo::device::compiler {

// How far the Computes must have got.
struct Wait {
  int64_t read = 0;
  int64_t stored = 0;
};

// Keeps track of what one of the core's buffers holds. Blocks are placed one after another and push
// the oldest out. One that fits half the buffer never straddles the middle, so the next can always
// be loaded while it is in use.
class Ring {
 public:
  struct Block {
    int64_t key = 0;
    int at = 0;
    int size = 0;
    int64_t loaded = 0;  // The count of loads at which it is complete.
    Wait last_use;
  };

  explicit Ring(int capacity) : capacity_(capacity) {}

  // Null if it is not there.
  Block* Find(int64_t key);
  // `size` is at most the capacity. Sets `wait` to when the room is free.
  Block& Place(int64_t key, int size, Wait& wait);

 private:
  int capacity_;
  int next_ = 0;
  std::map<int, Block> blocks_;  // By start.
  std::unordered_map<int64_t, int> starts_;
};

}  // namespace yolo::device::compiler

#endif  // YOLO_DEVICE_COMPILER_RING_H_

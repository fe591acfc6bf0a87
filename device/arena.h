#ifndef YOLO_DEVICE_ARENA_H_
#define YOLO_DEVICE_ARENA_H_

#include <algorithm>
#include <cstdint>
#include <map>

namespace yolo::device {

// Finds room for one layer's output after another, in the first gap that is large enough.
class Arena {
 public:
  explicit Arena(int64_t first = 0) : first_(first) {}

  // For layer `now`, until layer `last_reader` has run.
  int64_t Take(int64_t size, int now, int last_reader) {
    std::erase_if(taken_, [&](const auto& entry) { return entry.second.last_reader < now; });
    int64_t start = first_;
    for (const auto& [begin, block] : taken_) {
      if (begin - start >= size) break;
      start = block.end;
    }
    taken_[start] = {start + size, last_reader};
    end_ = std::max(end_, start + size);
    return start;
  }

  // Past all that was ever taken.
  int64_t end() const { return end_; }

 private:
  struct Block {
    int64_t end;
    int last_reader;
  };

  const int64_t first_;
  int64_t end_ = 0;
  std::map<int64_t, Block> taken_;  // By start.
};

}  // namespace yolo::device

#endif  // YOLO_DEVICE_ARENA_H_

#include "device/compiler/ring.h"

#include <algorithm>

namespace yolo::device::compiler {

Ring::Block* Ring::Find(int64_t key) {
  const auto start = starts_.find(key);
  return start == starts_.end() ? nullptr : &blocks_.at(start->second);
}

Ring::Block& Ring::Place(int64_t key, int size, Wait& wait) {
  const int middle = capacity_ / 2;
  if (size <= middle && next_ < middle && next_ + size > middle) next_ = middle;
  if (next_ + size > capacity_) next_ = 0;
  const int at = next_;
  next_ += size;

  // Loads run in order, so what an earlier one waited for need not be remembered.
  auto old = blocks_.lower_bound(at);
  if (old != blocks_.begin() && std::prev(old)->first + std::prev(old)->second.size > at) --old;
  wait = {};
  for (; old != blocks_.end() && old->first < next_; old = blocks_.erase(old)) {
    wait = {std::max(wait.read, old->second.last_use.read),
            std::max(wait.stored, old->second.last_use.stored)};
    starts_.erase(old->second.key);
  }
  starts_[key] = at;
  return blocks_[at] = {key, at, size};
}

}  // namespace yolo::device::compiler

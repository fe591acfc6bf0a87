#include "device/virtual/cards/bank.h"

#include <sys/mman.h>

#include <algorithm>

namespace yolo::device::cards {

std::shared_ptr<const Block> Bank::Allocate(uint64_t size, uint8_t fill) {
  if (size == 0 || size > bytes_.size()) return nullptr;
  size = (size + kPageBytes - 1) / kPageBytes * kPageBytes;
  const std::lock_guard lock(mutex_);
  uint64_t start = 0;
  for (const auto& [offset, taken] : taken_) {
    if (offset - start >= size) break;
    start = offset + taken.size;
  }
  if (size > bytes_.size() - start) return nullptr;

  const auto free = [this, start](const Block* block) {
    const std::lock_guard freeing(mutex_);
    madvise(block->bytes.data(), block->bytes.size(), MADV_REMOVE);
    taken_.erase(start);
    delete block;
  };
  std::shared_ptr<const Block> block(new Block{address_ + start, bytes_.subspan(start, size)},
                                     free);
  std::ranges::fill(block->bytes, fill);
  taken_[start] = {size, block};
  return block;
}

std::shared_ptr<const Block> Bank::At(uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto found = taken_.find(address - address_);
  return found != taken_.end() ? found->second.block.lock() : nullptr;
}

}  // namespace yolo::device::cards

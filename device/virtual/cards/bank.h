#ifndef YOLO_DEVICE_VIRTUAL_CARDS_BANK_H_
#define YOLO_DEVICE_VIRTUAL_CARDS_BANK_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>

namespace yolo::device::cards {

// Contiguous pages of a Bank. They are free again once nothing refers to them.
struct Block {
  uint64_t address;
  std::span<uint8_t> bytes;
};

// Hands out part of a card's shared memory. It must outlive its blocks. Thread-safe.
class Bank {
 public:
  static constexpr uint64_t kPageBytes = 4096;

  Bank(uint64_t address, std::span<uint8_t> bytes) : address_(address), bytes_(bytes) {}

  // Filled with `fill`. Null if no gap is large enough.
  std::shared_ptr<const Block> Allocate(uint64_t size, uint8_t fill);
  // The block that starts there, or null.
  std::shared_ptr<const Block> At(uint64_t address);

 private:
  struct Taken {
    uint64_t size;
    std::weak_ptr<const Block> block;
  };

  const uint64_t address_;
  const std::span<uint8_t> bytes_;
  std::mutex mutex_;
  std::map<uint64_t, Taken> taken_;  // By offset. Guarded by mutex_.
};

}  // namespace yolo::device::cards

#endif  // YOLO_DEVICE_VIRTUAL_CARDS_BANK_H_

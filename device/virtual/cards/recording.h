#ifndef YOLO_DEVICE_VIRTUAL_CARDS_RECORDING_H_
#define YOLO_DEVICE_VIRTUAL_CARDS_RECORDING_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "device/virtual/cards/bank.h"
#include "device/virtual/virtual_core.h"

namespace yolo::device::cards {

// What one run of an interpreter read from the tensors before writing there, and what it left.
class Recording {
 public:
  // Watches `memory` during `run`.
  Recording(CardMemory& memory, const Block& tensors, int word_bytes,
            absl::FunctionRef<void()> run);

  // If `tensors` hold all that the run read, gives them all that it wrote and returns true.
  bool Replay(std::span<uint8_t> tensors) const;

 private:
  struct Piece {
    size_t offset;
    std::vector<uint8_t> bytes;
  };

  size_t size_;
  std::vector<Piece> read_;
  std::vector<Piece> written_;
};

}  // namespace yolo::device::cards

#endif  // YOLO_DEVICE_VIRTUAL_CARDS_RECORDING_H_

#ifndef YOLO_DEVICE_VIRTUAL_CARDS_KERNEL_H_
#define YOLO_DEVICE_VIRTUAL_CARDS_KERNEL_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "device/virtual/cards/bank.h"
#include "kernels/boards/boards.h"
#include "system/clock.h"

namespace yolo::device::cards {

enum class Fidelity {
  kRtl,     // The Verilated core, which counts its own cycles.
  kFast,    // The interpreter. Its reports hold the estimated cycles.
  kReplay,  // The same, but a run whose input it has seen is copied, and takes the estimated time.
};

struct Argument {
  uint64_t value;
  std::shared_ptr<const Block> block;  // Where a pointer points.
};

// What a compute unit does with a command. Only one thread may use it.
class Kernel {
 public:
  virtual ~Kernel() = default;
  // Returns the least time that the run must seem to have taken.
  virtual absl::StatusOr<Seconds> Run(const std::vector<Argument>& arguments) = 0;
};

std::unique_ptr<Kernel> MakeCoreKernel(const core::Board& board, Fidelity fidelity);
// The HLS source, compiled for this processor.
std::unique_ptr<Kernel> MakeHeadKernel();

}  // namespace yolo::device::cards

#endif  // YOLO_DEVICE_VIRTUAL_CARDS_KERNEL_H_

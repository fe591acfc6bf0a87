// A Plan, compiled for one shape of core and one size of batch.
#ifndef YOLO_DEVICE_COMPILER_PROGRAM_H_
#define YOLO_DEVICE_COMPILER_PROGRAM_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "device/compiler/layout.h"
#include "kernels/boards/boards.h"

namespace yolo::device::compiler {

// One run of the core, and what the host does after it.
struct Segment {
  struct Stored {
    int layer;
    int64_t words;  // That the run has stored once this layer is complete.
  };

  int64_t first_instruction = 0;
  int64_t instructions = 0;
  std::vector<Stored> layers;  // Each writes the next report.
  int host_layer = 0;          // An attention layer; 0 after the last segment.
};

struct Program {
  const uint8_t* Instruction(int64_t index) const { return &code[index * core::kInstructionBytes]; }

  Layout layout;
  std::vector<uint8_t> code;
  std::array<std::vector<uint8_t>, 2> weights;  // And all other constants. One for each port.
  std::vector<Segment> segments;
};

constexpr int kMaxBatch = 64;

// `plan` must be valid. Fails, naming the layer, if it is too large for the board's core. The
// program runs on any board with the same core; the board's bandwidth only guides the tiling.
absl::StatusOr<Program> Compile(const model::Plan& plan, const core::Board& board, int batch = 1);

}  // namespace yolo::device::compiler

#endif  // YOLO_DEVICE_COMPILER_PROGRAM_H_

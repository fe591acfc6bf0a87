#ifndef YOLO_DEVICE_COMPILER_ESTIMATE_H_
#define YOLO_DEVICE_COMPILER_ESTIMATE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "device/compiler/program.h"

namespace yolo::device::compiler {

struct Cycles {
  int64_t total = 0;  // From start to done, summed over the segments. The host's work is not in it.
  std::vector<int64_t> by_layer;
};

// Follows the core's three queues through the program. Transfers flow evenly, and while they want
// more than the memory's bandwidth, each port gets an equal share.
Cycles Estimate(const Program& program, const core::Board& board);

// What the reports of one run of valid `code` will say: first the run's, then each layer's.
std::vector<int64_t> EstimateReports(std::span<const uint8_t> code, const core::Board& board);

}  // namespace yolo::device::compiler

#endif  // YOLO_DEVICE_COMPILER_ESTIMATE_H_

// Where every tensor's planes lie in the one block of memory that an image is computed in.
#ifndef YOLO_DEVICE_CPU_MEMORY_PLAN_H_
#define YOLO_DEVICE_CPU_MEMORY_PLAN_H_

#include <cstdint>
#include <span>
#include <vector>

#include "device/cpu/deferral.h"
#include "model/network.h"

namespace yolo::device::cpu {

struct PlacedTensor {
  std::vector<int32_t> planes;  // Offsets in words.
  // The planes that the layer writes, which lie `plane_words` apart. A concatenation or a slice
  // borrows the others from its inputs.
  std::vector<int> own;
  int plane_words = 0;
};

struct MemoryPlan {
  std::vector<PlacedTensor> tensors;  // Parallel to the layers.
  int64_t words = 0;
};

// The room that one plane of a tensor takes.
int PlaneWords(const model::Shape& shape);

// Memory is reused once nothing will read it again. Until a size of plane is done with, only planes
// of that size take each other's place, so a thread that keeps its pixels keeps its cache lines.
// The `deferred` layers may run in their turn, or after all others.
MemoryPlan PlanMemory(const model::Network& network, int word_channels,
                      std::span<const DeferredLayer> deferred);

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_MEMORY_PLAN_H_

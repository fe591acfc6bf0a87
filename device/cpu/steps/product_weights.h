// A weighted layer's weights in the order that the Multiply kernel reads them.
#ifndef YOLO_DEVICE_CPU_STEPS_PRODUCT_WEIGHTS_H_
#define YOLO_DEVICE_CPU_STEPS_PRODUCT_WEIGHTS_H_

#include <vector>

#include "device/cpu/steps/step.h"

namespace yolo::device::cpu {

// Output planes that are computed together.
struct Block {
  int first_plane = 0;
  int planes = 0;
};

struct SourcePlane {
  int input = 0;  // A position in Layer::inputs, which may name one layer twice.
  int plane = 0;

  auto operator<=>(const SourcePlane&) const = default;
};

struct ProductWeights {
  explicit ProductWeights(const StepInputs& inputs);

  std::vector<Block> blocks;
  // The planes that each block reads, all lists equally long. Just one list if every block reads
  // the same. A block takes one step for each [source plane][tap].
  std::vector<std::vector<SourcePlane>> sources;
  int steps = 0;
  // A block's weights start at first_plane * words_per_plane.
  WordBuffer words;
  int64_t words_per_plane = 0;
  std::vector<int32_t> run_ends;
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_STEPS_PRODUCT_WEIGHTS_H_

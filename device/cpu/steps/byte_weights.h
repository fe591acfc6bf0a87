// Exact sums from an instruction that saturates.
//
// AVX2 multiplies bytes a quarter faster than halves, but first adds each two products in 16 bits.
// That is safe on any image unless the two weights add up to more than 128 in magnitude, which few
// do. From such a word, one of each pair is left to a "repair": a further step, in which each
// output channel reads an input of its own. AVX-VNNI needs no repairs.
#ifndef YOLO_DEVICE_CPU_STEPS_BYTE_WEIGHTS_H_
#define YOLO_DEVICE_CPU_STEPS_BYTE_WEIGHTS_H_

#include <optional>
#include <vector>

#include "device/cpu/steps/product_weights.h"

namespace yolo::device::cpu {

// For an input in which each two planes of halves have been made into one of bytes.
struct ByteWeights {
  // Nothing unless the layer is a dense convolution that this makes faster.
  static std::optional<ByteWeights> Make(const StepInputs& inputs, const ProductWeights& halves);

  struct Block {
    int repairs = 0;
    // What the steps read, and then each [repair][output channel]: [plane of bytes][tap], as one
    // index.
    std::vector<int32_t> sources;
    std::vector<Word> words;  // [step, then repair][output channel]
  };

  int steps = 0;
  std::vector<Block> blocks;  // Parallel to those of ProductWeights.
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_STEPS_BYTE_WEIGHTS_H_

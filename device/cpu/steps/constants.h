// A layer's per-channel numbers, laid out as the kernels load them.
#ifndef YOLO_DEVICE_CPU_STEPS_CONSTANTS_H_
#define YOLO_DEVICE_CPU_STEPS_CONSTANTS_H_

#include <vector>

#include "device/cpu/steps/step.h"

namespace yolo::device::cpu {

// `value` at position `slot` of a word that holds `word_channels` values.
constexpr Word InSlot(int32_t value, int slot, int word_channels) {
  const int bits = 32 / word_channels;
  return (static_cast<Word>(value) & ((Word{1} << bits) - 1)) << (slot * bits);
}

// For each plane of the layer's input, the word of its zero points.
std::vector<Word> ZeroPointWords(const StepInputs& inputs);

// The layer's requantisers, with biases that make up for KernelSet::code_offset.
std::vector<Requantizer> OffsetRequantizers(const StepInputs& inputs);

class PackedRequantizer {
 public:
  PackedRequantizer() = default;
  PackedRequantizer(const StepInputs& inputs, Lanes lanes);
  // A copy would point into the original.
  PackedRequantizer(PackedRequantizer&&) = default;
  PackedRequantizer& operator=(PackedRequantizer&&) = default;

  const PlaneConstants* plane(int index) const { return &planes_[index]; }
  const LayerConstants* layer() const { return &layer_; }

 private:
  LayerConstants layer_{};
  std::vector<PlaneConstants> planes_;
  std::vector<Segment> segments_;
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_STEPS_CONSTANTS_H_

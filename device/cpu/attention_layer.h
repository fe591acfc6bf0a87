#ifndef YOLO_DEVICE_CPU_ATTENTION_LAYER_H_
#define YOLO_DEVICE_CPU_ATTENTION_LAYER_H_

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "device/cpu/isa.h"
#include "device/cpu/steps/step.h"

namespace yolo::device::cpu {

// One attention layer of a Plan, on the CPU engine's kernels, for tensors that lie elsewhere.
// Thread-safe.
class AttentionLayer {
 public:
  // One channel's codes: a byte each in int8, and otherwise two.
  struct Codes {
    uint8_t* first;
    int64_t bytes_per_pixel;
  };

  // `plan` must be valid. No reference to it is kept.
  AttentionLayer(const model::Plan& plan, int index, Isa isa);

  // Reads the inputs' channels and writes the layer's own, on the calling thread.
  void Run(absl::FunctionRef<Codes(const model::ChannelRef&)> find) const;

 private:
  template <typename Theirs, typename Ours>
  void RunAs(absl::FunctionRef<Codes(const model::ChannelRef&)> find) const;

  const int index_;
  const bool wide_;
  const int pixels_;
  const KernelSet kernels_;
  std::vector<model::ChannelRef> channels_;  // Of the inputs and of the layer.
  MemoryPlan memory_;
  std::unique_ptr<Step> step_;
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_ATTENTION_LAYER_H_

// The two steps that take the place of a DeferredLayer's own.
#ifndef YOLO_DEVICE_CPU_STEPS_DEFERRED_STEPS_H_
#define YOLO_DEVICE_CPU_STEPS_DEFERRED_STEPS_H_

#include <memory>
#include <vector>

#include "device/cpu/passing_cells.h"
#include "device/cpu/steps/step.h"

namespace yolo::device::cpu {

// Computes the layer's gates, everywhere. Without any it has no tasks.
class GateStep final : public Step {
 public:
  GateStep(const StepInputs& inputs, const DeferredLayer& layer, const PatchStep& patches);

  void Run(int task, const Workplace& place) const override;
  // Of the layer's output.
  float portion() const { return portion_; }

 private:
  const PatchStep& patches_;
  const float portion_;
  std::vector<int> planes_;
};

// Computes the layer around the passing cells.
class SparseStep final : public Step {
 public:
  SparseStep(const StepInputs& inputs, DeferredLayer layer, const PatchStep& patches,
             const PassingCells& cells);

  void Run(int task, const Workplace& place) const override;
  // How much of the layer's output that is.
  float Portion(const Word* arena) const;

 private:
  bool Needed(const Word* arena, const DeferredLayer::Part& part, int strip) const;

  const DeferredLayer layer_;
  const PatchStep& patches_;
  const PassingCells cells_;
  const int word_channels_;
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_STEPS_DEFERRED_STEPS_H_

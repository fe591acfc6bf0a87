#include "device/cpu/steps/deferred_steps.h"

#include <utility>

namespace yolo::device::cpu {

GateStep::GateStep(const StepInputs& inputs, const DeferredLayer& layer, const PatchStep& patches)
    : patches_(patches),
      portion_(static_cast<float>(layer.gates.size()) /
               static_cast<float>(inputs.layer().shape.channels)) {
  for (const int channel : layer.gates) planes_.push_back(channel / inputs.kernels.word_channels);
  planes_.erase(std::unique(planes_.begin(), planes_.end()), planes_.end());
  tasks_ = planes_.empty() ? 0 : patches.shared_bands();
}

void GateStep::Run(int task, const Workplace& place) const {
  for (const int plane : planes_)
    patches_.RunPatch(Share(patches_.strips(), tasks_, task), {plane, plane + 1}, place);
}

SparseStep::SparseStep(const StepInputs& inputs, DeferredLayer layer, const PatchStep& patches,
                       const PassingCells& cells)
    : layer_(std::move(layer)),
      patches_(patches),
      cells_(cells),
      word_channels_(inputs.kernels.word_channels) {
  tasks_ = patches.shared_bands();
  scratch_words_ = patches.scratch_words();
}

void SparseStep::Run(int task, const Workplace& place) const {
  const Share band(patches_.strips(), tasks_, task);
  for (const DeferredLayer::Part& part : layer_.parts) {
    const Range planes{part.channels.begin / word_channels_,
                       DivideUp(part.channels.end, word_channels_)};
    for (int strip = band.begin; strip < band.end; ++strip) {
      const int first = strip;
      while (strip < band.end && Needed(place.arena, part, strip)) ++strip;
      if (strip > first) patches_.RunPatch({first, strip}, planes, place);
    }
  }
}

float SparseStep::Portion(const Word* arena) const {
  int64_t needed = 0;
  for (const DeferredLayer::Part& part : layer_.parts) {
    for (int strip = 0; strip < patches_.strips(); ++strip)
      needed += Needed(arena, part, strip) ? part.channels.size() : 0;
  }
  return static_cast<float>(needed) /
         static_cast<float>(int64_t{patches_.strips()} * layer_.parts.back().channels.end);
}

bool SparseStep::Needed(const Word* arena, const DeferredLayer::Part& part, int strip) const {
  const int pixels = patches_.strip_pixels();
  return cells_.Near(arena, part.anchors, {strip * pixels, (strip + 1) * pixels}, layer_.reach);
}

}  // namespace yolo::device::cpu

// A layer, made ready for one instruction set and cut into tasks that threads can share.
#ifndef YOLO_DEVICE_CPU_STEPS_STEP_H_
#define YOLO_DEVICE_CPU_STEPS_STEP_H_

#include <algorithm>
#include <cstdint>
#include <memory>

#include "device/cpu/memory_plan.h"
#include "device/cpu/simd/kernel_set.h"
#include "device/cpu/word_buffer.h"
#include "model/plan.h"

namespace yolo::device::cpu {

// What a task works on.
struct Workplace {
  const uint8_t* frame;
  Word* arena;  // The image's tensors.
  // The running thread's own. A step may note in `scratch_holds` what it left there, and finds -1
  // in it unless the last task of that thread was of the same step and image.
  Word* scratch;
  int64_t& scratch_holds;
};

// Where one channel lies in an arena.
struct ChannelPlace {
  ChannelPlace(const MemoryPlan& memory, const model::ChannelRef& channel, int word_channels)
      : plane(memory.tensors[channel.layer].planes[channel.channel / word_channels]),
        slot(channel.channel % word_channels) {}

  Slot In(const Word* arena) const { return {arena + plane, slot}; }

  int32_t plane;
  int slot;
};

// Immutable once made. Tasks write disjoint memory, and may run in any order.
class Step {
 public:
  virtual ~Step() = default;
  virtual void Run(int task, const Workplace& place) const = 0;
  // All of it, when no other thread can help.
  virtual void RunAlone(const Workplace& place) const {
    for (int task = 0; task < tasks_; ++task) Run(task, place);
  }

  int tasks() const { return tasks_; }
  int64_t scratch_words() const { return scratch_words_; }

 protected:
  int tasks_ = 0;
  int64_t scratch_words_ = 0;
};

// Part `index` of `count` items cut into `parts` nearly equal runs.
struct Share : Range {
  Share(int count, int parts, int index)
      : Range{static_cast<int>(int64_t{count} * index / parts),
              static_cast<int>(int64_t{count} * (index + 1) / parts)} {}
};

// A step that can also compute a chosen part of its output. Its pixels are cut into strips, and
// the strips into bands that suit the caches.
class PatchStep : public Step {
 public:
  // `strips` are no more than a band has. Planes near `planes` may be computed too. An output code
  // is right if the codes in its window are, whatever the rest of the input holds.
  virtual void RunPatch(Range strips, Range planes, const Workplace& place) const = 0;
  void RunAlone(const Workplace& place) const final {
    for (int band = 0; band < bands_; ++band)
      RunPatch(Share(strips_, bands_, band), {0, planes_}, place);
  }

  int strip_pixels() const { return strip_pixels_; }
  int strips() const { return strips_; }
  // As many or more, for threads to share.
  int shared_bands() const { return shared_bands_; }

 protected:
  int planes_ = 0;
  int strip_pixels_ = 0;
  int strips_ = 0;
  int bands_ = 0;
  int shared_bands_ = 0;
};

// A thread keeps its pixels from layer to layer, because fetching what another core wrote is slow.
// Where planes are small, though, the rows that neighbours share cost more than that saves, so a
// depthwise layer gives each thread whole planes.
inline bool KeepsPlanesWhole(const model::Shape& shape) { return shape.pixels() <= 2048; }

// What a step is made from. The step keeps no reference to the Plan.
struct StepInputs {
  const model::Plan& plan;
  int index;
  const MemoryPlan& memory;
  const KernelSet& kernels;
  int threads;

  const model::Layer& layer() const { return plan.network.layers[index]; }
  const model::IntegerLayer& integers() const { return plan.layers[index]; }
  const model::Shape& in_shape() const { return plan.network.InputShape(layer()); }
  const PlacedTensor& in() const { return memory.tensors[layer().inputs[0]]; }
  const PlacedTensor& out() const { return memory.tensors[index]; }
  ChannelPlace Place(const model::ChannelRef& channel) const {
    return {memory, channel, kernels.word_channels};
  }

  // How many tasks to make of `operations` vector instructions: enough to even out the threads'
  // loads, but none so short that handing it over costs more than doing it.
  int TasksFor(int64_t operations) const {
    constexpr int kLeastOperations = 12'000;
    constexpr int kUsualOperations = 250'000;
    if (threads == 1) return 1;
    const int64_t most =
        std::clamp<int64_t>(operations / kUsualOperations, 2 * threads, 8 * threads);
    const int tasks = static_cast<int>(std::clamp<int64_t>(operations / kLeastOperations, 1, most));
    return tasks > threads ? Evenly(tasks) : tasks;
  }
  // Rounds up to a multiple of the threads.
  int Evenly(int parts) const { return DivideUp(parts, threads) * threads; }
};

// Dense and grouped convolutions, and sums.
std::unique_ptr<PatchStep> MakeProductStep(const StepInputs& inputs);
// Null unless it suits the layer and is faster.
std::unique_ptr<Step> MakeWinogradStep(const StepInputs& inputs);
// Depthwise convolutions and max-pools.
std::unique_ptr<PatchStep> MakeSlideStep(const StepInputs& inputs);
std::unique_ptr<Step> MakeDenseStep(const StepInputs& inputs);
std::unique_ptr<Step> MakeAttentionStep(const StepInputs& inputs);
// The input, upsampling, concatenation, slices, space-to-depth and reorg.
std::unique_ptr<Step> MakeCopyStep(const StepInputs& inputs);

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_STEPS_STEP_H_

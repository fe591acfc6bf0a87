#ifndef YOLO_DEVICE_CPU_ENGINE_H_
#define YOLO_DEVICE_CPU_ENGINE_H_

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "device/cpu/isa.h"
#include "device/cpu/memory_plan.h"
#include "device/cpu/steps/deferred_steps.h"
#include "device/cpu/steps/step.h"
#include "device/device.h"
#include "model/head_tables.h"
#include "model/tensor.h"
#include "system/worker_pool.h"

namespace yolo::device::cpu {

// One Plan, packed for one instruction set, with the memory to run an image on each worker of a
// pool at once. Running allocates nothing, and gives the reference engine's bits.
//
// Only the pool's workers may call the member functions. Each sees the image that it last ran.
class Engine {
 public:
  // `plan` must be valid. `pool` must outlive the engine.
  static absl::StatusOr<std::unique_ptr<Engine>> Create(const model::Plan& plan, Isa isa,
                                                        WorkerPool& pool);

  // Computes every layer in full, and calls `after_layer` with the index of each.
  void RunNetwork(const image::Frame& frame, absl::FunctionRef<void(int)> after_layer);
  // The head, and as much of the network as it needs (see deferral.h). Only the job's own vectors
  // may grow.
  void Run(Job& job);

  // A layer's output, from `after_layer`. Later layers reuse its memory.
  model::Tensor<int32_t> Output(int layer) const;

 private:
  struct alignas(64) Worker {
    WordBuffer arena;
    WordBuffer scratch;
    // What `scratch` was last used for.
    uint64_t scratch_ticket = 0;
    int64_t scratch_holds = -1;
    uint64_t steps_started = 0;
    std::unique_ptr<hls::Candidate[]> candidates;
    std::unique_ptr<hls::Detection[]> detections;
  };

  struct Deferred {
    Deferred(const StepInputs& inputs, const DeferredLayer& layer, const PassingCells& cells);

    int index;
    std::unique_ptr<PatchStep> patches;
    GateStep gates;
    SparseStep sparse;
  };
  struct Grid {
    PassingCells cells;
    std::vector<Deferred> layers;
  };

  Engine(const model::Plan& plan, Isa isa, WorkerPool& pool);

  void RunStep(const Step& step, const image::Frame& frame);

  WorkerPool& pool_;
  const KernelSet kernels_;
  const model::HeadTables head_;
  MemoryPlan memory_;
  std::vector<ChannelPlace> head_places_;
  std::vector<model::Shape> shapes_;
  std::vector<std::unique_ptr<Step>> steps_;
  std::vector<Grid> grids_;
  std::vector<const GateStep*> gates_;  // For each layer; null unless it is deferred.
  std::vector<Worker> workers_;
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_ENGINE_H_

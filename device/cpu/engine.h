#ifndef YOLO_DEVICE_CPU_ENGINE_H_
#define YOLO_DEVICE_CPU_ENGINE_H_

#include <atomic>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "device/cpu/isa.h"
#include "device/cpu/memory_plan.h"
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
  // The network and the head. Only the job's own vectors may grow.
  void Run(Job& job);

  // A layer's output, from `after_layer`. Later layers reuse its memory.
  model::Tensor<int32_t> Output(int layer) const;

 private:
  struct alignas(64) Worker {
    WordBuffer arena;
    WordBuffer scratch;
    // What `scratch` was last used for.
    uint64_t scratch_ticket = 0;
    int scratch_holds = -1;
    std::unique_ptr<hls::Candidate[]> candidates;
    std::unique_ptr<hls::Detection[]> detections;
  };

  Engine(const model::Plan& plan, Isa isa, WorkerPool& pool);

  WorkerPool& pool_;
  const KernelSet kernels_;
  const MemoryPlan memory_;
  const model::HeadTables head_;
  std::vector<ChannelPlace> head_places_;
  std::vector<model::Shape> shapes_;
  std::vector<std::unique_ptr<Step>> steps_;
  std::vector<Worker> workers_;
  // Each step of each image gets a number of its own.
  std::atomic<uint64_t> next_ticket_{1};
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_ENGINE_H_

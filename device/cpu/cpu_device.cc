#include "device/cpu/cpu_device.h"

#include <utility>

#include "device/cpu/engine.h"
#include "system/status.h"

namespace yolo::device::cpu {
namespace {

class CpuProgram final : public Program {
 public:
  CpuProgram(std::unique_ptr<Engine> engine, WorkerPool& pool)
      : engine_(std::move(engine)), pool_(pool) {}

  void Submit(std::span<Job* const> batch, std::function<void(absl::Status)> done) override {
    struct Progress {
      std::atomic<size_t> jobs_left;
      std::function<void(absl::Status)> done;
    };
    const auto progress = std::make_shared<Progress>();
    progress->jobs_left = batch.size();
    progress->done = std::move(done);
    for (Job* const job : batch) {
      pool_.Post(
          [engine = engine_.get(), job, progress] {
            engine->Run(*job);
            if (--progress->jobs_left == 0) std::exchange(progress->done, {})(absl::OkStatus());
          },
          WorkerPool::Priority::kUrgent);
    }
  }

 private:
  const std::unique_ptr<Engine> engine_;
  WorkerPool& pool_;
};

}  // namespace

// Images gain nothing from sharing a core, and each would wait for the others.
DeviceInfo CpuDevice::info() const {
  return {.name = "cpu",
          .description = absl::StrCat(IsaName(isa_), ", ", pool_.size(),
                                      pool_.size() == 1 ? " thread" : " threads"),
          .lanes = pool_.size(),
          .max_batch = 1,
          .cores = pool_.size()};
}

absl::StatusOr<std::unique_ptr<Program>> CpuDevice::Load(const model::Plan& plan) const {
  ASSIGN_OR_RETURN(std::unique_ptr<Engine> engine, Engine::Create(plan, isa_, pool_));
  return std::make_unique<CpuProgram>(std::move(engine), pool_);
}

}  // namespace yolo::device::cpu

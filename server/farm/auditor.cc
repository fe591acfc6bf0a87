#include "server/farm/auditor.h"

namespace yolo::server {

class Auditor::Watched final : public device::Program,
                               public std::enable_shared_from_this<Watched> {
 public:
  Watched(std::shared_ptr<Auditor> auditor, std::shared_ptr<Program> program,
          std::weak_ptr<const ServedModel> model, std::function<void()> on_mismatch)
      : auditor_(std::move(auditor)),
        program_(std::move(program)),
        model_(std::move(model)),
        on_mismatch_(std::move(on_mismatch)) {}

  void Submit(std::span<device::Job* const> batch,
              std::function<void(absl::Status)> done) override {
    program_->Submit(batch, [this, batch, done = std::move(done)](const absl::Status& status) {
      for (const device::Job* job : batch) {
        if (status.ok() && Pick()) Recompute(*job);
      }
      done(status);
    });
  }

 private:
  struct Audit {
    device::Job card;
    device::Job cpu;
    device::Job* batch = &cpu;
  };

  bool Pick() {
    const std::lock_guard lock(auditor_->mutex_);
    return auditor_->schedule_.Pick(Clock::now());
  }

  void Recompute(const device::Job& job) {
    const auto audit = std::make_shared<Audit>();
    audit->card = {.detections = job.detections, .top_k_reached = job.top_k_reached};
    audit->cpu = {job.frame, job.options};
    // The job's request keeps the model alive until now.
    const std::shared_ptr<const ServedModel> model = model_.lock();
    model->cpu->Submit({&audit->batch, 1},
                       [self = shared_from_this(), model, audit](const absl::Status& /*ok*/) {
                         self->Judge(*audit);
                       });
  }

  void Judge(const Audit& audit) {
    const bool same = SameAnswer(audit.card, audit.cpu);
    ++(same ? auditor_->matches_ : auditor_->mismatches_);
    if (!same) on_mismatch_();
    const std::lock_guard lock(auditor_->mutex_);
    auditor_->schedule_.Finish(Clock::now(), audit.cpu.network_time + audit.cpu.head_time,
                               auditor_->share_);
  }

  const std::shared_ptr<Auditor> auditor_;
  const std::shared_ptr<Program> program_;
  const std::weak_ptr<const ServedModel> model_;  // It owns this.
  const std::function<void()> on_mismatch_;
};

std::shared_ptr<device::Program> Auditor::Watch(std::shared_ptr<device::Program> program,
                                                std::weak_ptr<const ServedModel> model,
                                                std::function<void()> on_mismatch) {
  return std::make_shared<Watched>(shared_from_this(), std::move(program), std::move(model),
                                   std::move(on_mismatch));
}

}  // namespace yolo::server

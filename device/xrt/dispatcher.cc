#include "device/xrt/dispatcher.h"

#include <thread>

namespace yolo::device::worker {

struct Dispatcher::Batch {
  std::shared_ptr<ResidentModel> model;
  std::vector<card::Input> inputs;
  card::v1::Event event;
  int runs_left = 0;
};

Dispatcher::Dispatcher(int cores, std::function<void(const card::v1::Event&)> report)
    : report_(std::move(report)), cores_(cores) {
  for (int core = 0; core < cores; ++core) {
    for (int thread = 0; thread < kWorkspacesPerCore; ++thread)
      std::thread(&Dispatcher::Work, this, core, thread).detach();
  }
}

void Dispatcher::Submit(const card::v1::Batch& order, std::shared_ptr<ResidentModel> model,
                        std::vector<card::Input> inputs) {
  const auto batch = std::make_shared<Batch>(Batch{std::move(model), std::move(inputs)});
  card::v1::BatchResult& result = *batch->event.mutable_batch();
  result.set_id(order.id());
  std::list<ResidentModel::Form>& forms = batch->model->forms;

  // Any longer, and the server might take the batch for hung.
  constexpr std::chrono::milliseconds kLongestYield(100);
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  const auto queue = [&](Core& core, ResidentModel::Form& form) {
    auto place = core.queue.end();
    while (order.urgent() && place != core.queue.begin() && std::prev(place)->yields_until > now)
      --place;
    Run& run =
        *core.queue.insert(place, Run{batch, order.urgent() ? now : now + kLongestYield, &form});
    for (int i = 0; i < form.images(); ++i) {
      run.inputs.push_back(&batch->inputs[order.self_test() ? 0 : result.results_size()]);
      run.results.push_back(result.add_results());
    }
    ++batch->runs_left;
    core.work += form.estimate();
    core.queued.notify_one();
  };
  if (order.self_test()) {
    for (Core& core : cores_) {
      for (ResidentModel::Form& form : forms) queue(core, form);
    }
    return;
  }
  for (int left = 0; (left = static_cast<int>(batch->inputs.size()) - result.results_size()) > 0;) {
    // Images go together only if that leaves no core without one.
    const auto idle =
        std::ranges::count_if(cores_, [](const Core& core) { return core.work < Seconds(1e-9); });
    const bool together = left >= forms.back().images() + std::max<int64_t>(idle - 1, 0);
    queue(*std::ranges::min_element(cores_, {}, &Core::work),
          together ? forms.back() : forms.front());
  }
}

void Dispatcher::Work(int core, int thread) {
  for (Core& own = cores_[core];;) {
    std::unique_lock lock(mutex_);
    own.queued.wait(lock, [&] { return !own.queue.empty(); });
    const Run run = std::move(own.queue.front());
    own.queue.pop_front();
    lock.unlock();

    const absl::Status status = Try("running a batch", [&] {
      run.form->workspace(core, thread).Run(run.inputs, run.results);
      return absl::OkStatus();
    });
    if (!status.ok()) return report_(card::FaultEvent(status));

    lock.lock();
    own.work -= run.form->estimate();
    const bool last = --run.batch->runs_left == 0;
    lock.unlock();
    if (last) report_(run.batch->event);
  }
}

}  // namespace yolo::device::worker

// A Scheduler whose threads, devices and clock move only when a test moves them.
#ifndef YOLO_TESTS_SERVER_SCHEDULER_RIG_H_
#define YOLO_TESTS_SERVER_SCHEDULER_RIG_H_

#include <algorithm>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "server/scheduler/scheduler.h"

namespace yolo::server {

// Its frame, and so its job, is known by `id`.
struct FakeRequest final : Request {
  absl::StatusOr<image::Frame> Decode() override {
    ++decodes;
    while_decoding();
    if (damaged) return absl::InvalidArgumentError("damaged");
    return image::Frame{.x = {.original = id}};
  }
  void Complete(const absl::Status& status) override {
    outcomes.push_back(status.code());
    on_complete();
  }

  int id = 0;
  bool damaged = false;
  std::function<void()> while_decoding = [] {};
  std::function<void()> on_complete = [] {};
  int decodes = 0;
  std::vector<absl::StatusCode> outcomes;
};

struct FakeBatch {
  std::vector<int> Ids() const {
    std::vector<int> ids(jobs.size());
    std::ranges::transform(jobs, ids.begin(), [](auto* job) { return job->frame.x.original; });
    return ids;
  }

  int model = 0;
  int device = 0;
  std::span<device::Job* const> jobs;
  std::function<void(absl::Status)> done;
};

class FakeProgram final : public device::Program {
 public:
  FakeProgram(int model, int device, std::vector<FakeBatch>& running)
      : model_(model), device_(device), running_(running) {}

  void Submit(std::span<device::Job* const> batch,
              std::function<void(absl::Status)> done) override {
    running_.push_back({model_, device_, batch, std::move(done)});
  }

 private:
  int model_;
  int device_;
  std::vector<FakeBatch>& running_;
};

struct SchedulerRig {
  static constexpr int kModels = 2;

  explicit SchedulerRig(const std::vector<device::DeviceInfo>& devices = {{.name = "fake"}},
                        QueueSize limit = {.requests = 100, .bytes = 1000})
      : scheduler({
            .devices = devices,
            .limit = limit,
            .post = [this](std::function<void()> task) { tasks.push_back(std::move(task)); },
            .now = [this] { return now; },
            .on_batch = [this](auto&, int, auto jobs) { images_recorded += jobs.size(); },
        }) {
    for (int model = 0; model < kModels; ++model) {
      models.push_back(std::make_shared<ServedModel>());
      for (int device = 0; device < std::ssize(devices); ++device) {
        models[model]->programs.push_back(std::make_unique<FakeProgram>(model, device, running));
      }
    }
  }
  ~SchedulerRig() { Settle(); }

  // Ids count from 0.
  FakeRequest& Submit(int model = 0, int64_t bytes = 1) {
    FakeRequest& request = requests.emplace_back();
    request.id = static_cast<int>(requests.size()) - 1;
    request.model = models[model];
    request.bytes = bytes;
    request.received = now;
    scheduler.Submit(request);
    return request;
  }

  void RunTask(size_t index = 0) { Take(tasks, index)(); }
  void RunTasks() {
    while (!tasks.empty()) RunTask();
  }
  void FinishBatch(size_t index = 0, const absl::Status& status = absl::OkStatus()) {
    Take(running, index).done(status);
  }
  // Goes on until nothing is left to do.
  void Settle() {
    for (RunTasks(); !running.empty(); RunTasks()) FinishBatch();
  }

  template <typename T>
  static T Take(std::vector<T>& items, size_t index) {
    T item = std::move(items.at(index));
    items.erase(items.begin() + index);
    return item;
  }

  Clock::time_point now;
  std::vector<std::function<void()>> tasks;
  std::vector<FakeBatch> running;
  std::vector<std::shared_ptr<ServedModel>> models;
  std::deque<FakeRequest> requests;
  size_t images_recorded = 0;
  Scheduler scheduler;
};

}  // namespace yolo::server

#endif  // YOLO_TESTS_SERVER_SCHEDULER_RIG_H_

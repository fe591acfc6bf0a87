// A Scheduler whose threads, devices and clock move only when a test moves them.
#ifndef YOLO_TESTS_SERVER_SCHEDULER_RIG_H_
#define YOLO_TESTS_SERVER_SCHEDULER_RIG_H_

#include <algorithm>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "server/scheduler/scheduler.h"
#include "tests/testing.h"

namespace yolo::server {

// Its frame, and so its job, is known by `id`.
struct FakeRequest final : Request {
  absl::StatusOr<image::Frame> Decode() override {
    ++decodes;
    while_decoding();
    if (damaged) return absl::InvalidArgumentError("damaged");
    return image::Frame{.pixels = image::Pixels(content.begin(), content.end()),
                        .x = {.original = id}};
  }
  void Complete(const absl::Status& status) override {
    outcomes.push_back(status.code());
    on_complete();
  }

  int id = 0;
  std::string content;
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
  Seconds served{};
};

using namespace std::chrono_literals;

struct SchedulerRig {
  static constexpr int kModels = 2;

  struct Setup {
    int threads = 1;
    Seconds cpu_time = 20ms;
    bool cpu_serves = true;
    QueueSize limit = {.requests = 1000, .bytes = 10'000};
  };
  struct Card {
    Seconds time = 5ms;
    int cores = 1;
    int lanes = 2;
    int max_batch = 8;
  };

  class FakeProgram final : public device::Program {
   public:
    FakeProgram(SchedulerRig& rig, int model, int device)
        : rig_(rig), model_(model), device_(device) {}

    void Submit(std::span<device::Job* const> batch,
                std::function<void(absl::Status)> done) override {
      rig_.running.push_back({model_, device_, batch, std::move(done)});
    }

   private:
    SchedulerRig& rig_;
    int model_;
    int device_;
  };

  SchedulerRig() : SchedulerRig(Setup()) {}
  explicit SchedulerRig(const Setup& setup, const std::vector<Card>& cards = {})
      : truth{{setup.cpu_time, setup.threads, setup.threads, 1}},
        scheduler({
            .cpu = {.name = "cpu", .lanes = setup.threads, .cores = setup.threads},
            .cpu_serves = setup.cpu_serves,
            .limit = setup.limit,
            .max_queue_delay = 500ms,
            .card_timeout = 1s,
            .post = [this](std::function<void()> task) { tasks.push_back(std::move(task)); },
            .now = [this] { return now; },
            .on_batch = [this](auto&, auto&, auto jobs) { images_recorded += jobs.size(); },
        }) {
    for (int model = 0; model < kModels; ++model) {
      models.push_back(std::make_shared<ServedModel>());
      models[model]->routes = {
          {std::make_shared<FakeProgram>(*this, model, kCpu), kFirstTenure, setup.cpu_time}};
    }
    for (const Card& card : cards) {
      truth.push_back(card);
      Admit(scheduler.AddCard("card" + std::to_string(truth.size() - 1)));
    }
  }
  ~SchedulerRig() {
    Settle();
    scheduler.Abort();
    Settle();
  }

  void Admit(int card) {
    const auto [time, cores, lanes, max_batch] = truth[card];
    scheduler.Enlist(card, {.lanes = lanes, .max_batch = max_batch, .cores = cores});
    for (int model = 0; model < kModels; ++model)
      scheduler.Offer(card, *models[model], std::make_shared<FakeProgram>(*this, model, card),
                      time);
  }

  struct Wish {
    int model = 0;
    int64_t bytes = 1;
    Priority priority = kLive;
    Clock::duration within = 24h;
    std::string content;  // By default unlike any other.
  };

  // Ids count from 0.
  FakeRequest& Submit() { return Submit(Wish()); }
  FakeRequest& Submit(const Wish& wish) {
    FakeRequest& request = requests.emplace_back();
    request.id = static_cast<int>(requests.size()) - 1;
    request.content = wish.content.empty() ? std::to_string(request.id) : wish.content;
    request.model = models[wish.model];
    request.bytes = wish.bytes;
    request.priority = wish.priority;
    request.received = now;
    request.deadline = now + wish.within;
    scheduler.Submit(request);
    return request;
  }

  // Fails every batch that a card has, as a card does.
  void Break(int card) {
    for (auto it = running.begin();
         (it = std::ranges::find(running, card, &FakeBatch::device)) != running.end();) {
      FinishBatch(it - running.begin(), absl::AbortedError("broken"));
    }
    RunTasks();
  }

  // Lets time pass in steps of a millisecond, with the devices working at their true speeds, and
  // calls `each` after every step. Decoding takes no time.
  void Pass(
      Clock::duration time, const std::function<void()>& each = [] {}) {
    for (const auto end = now + time; now < end;) {
      RunTasks();
      now += 1ms;
      std::vector<int> taken(truth.size());
      for (FakeBatch& batch : running) {
        const int cores =
            std::min<int>(batch.jobs.size(), truth[batch.device].cores - taken[batch.device]);
        taken[batch.device] += cores;
        batch.served += cores * 1ms;
      }
      for (size_t i = 0; i < running.size();) {
        const bool done =
            running[i].served + 1us > truth[running[i].device].time * running[i].jobs.size();
        done ? FinishBatch(i) : void(++i);
      }
      scheduler.Tick();
      each();
    }
  }

  // Keeps so many requests in flight.
  void KeepBusy(int in_flight, Clock::duration time, const Wish& wish) {
    const auto fill = [&] {
      for (int more = in_flight - Total(scheduler.snapshot().backlogs).requests; more > 0; --more)
        Submit(wish);
    };
    fill();
    Pass(time, fill);
  }

  // By device.
  std::vector<int64_t> Images() const {
    std::vector<int64_t> images;
    for (const DeviceLoad& device : scheduler.snapshot().devices) images.push_back(device.images);
    return images;
  }

  // The device of each running batch.
  std::vector<int> Places() const {
    std::vector<int> places(running.size());
    std::ranges::transform(running, places.begin(), &FakeBatch::device);
    return places;
  }

  // How each request has ended, in order of id. kUnknown stands for "not yet".
  std::vector<absl::StatusCode> Outcomes() const {
    std::vector<absl::StatusCode> codes;
    for (const FakeRequest& request : requests) {
      EXPECT_LE(request.outcomes.size(), 1) << "request " << request.id;
      codes.push_back(request.outcomes.empty() ? absl::StatusCode::kUnknown : request.outcomes[0]);
    }
    return codes;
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
  std::vector<Card> truth;  // By device.
  std::vector<std::function<void()>> tasks;
  std::vector<FakeBatch> running;
  std::vector<std::shared_ptr<ServedModel>> models;
  std::deque<FakeRequest> requests;
  size_t images_recorded = 0;
  Scheduler scheduler;
};

}  // namespace yolo::server

#endif  // YOLO_TESTS_SERVER_SCHEDULER_RIG_H_

#include <random>
#include <set>

#include "tests/server/scheduler_rig.h"
#include "tests/testing.h"

namespace yolo::server {
namespace {

using namespace std::chrono_literals;
using enum absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

// How each request has ended, in order of id. kUnknown stands for "not yet".
std::vector<absl::StatusCode> Outcomes(const SchedulerRig& rig) {
  std::vector<absl::StatusCode> codes;
  for (const FakeRequest& request : rig.requests) {
    EXPECT_LE(request.outcomes.size(), 1) << "request " << request.id;
    codes.push_back(request.outcomes.empty() ? kUnknown : request.outcomes[0]);
  }
  return codes;
}

TEST(Scheduler, AccountsForTheTimeOfEachStage) {
  SchedulerRig rig;
  FakeRequest& request = rig.Submit();
  request.while_decoding = [&] { rig.now += 2ms; };
  rig.now += 10ms;
  rig.RunTasks();
  request.job.network_time = 5ms;
  request.job.head_time = 1ms;
  rig.now += 9ms;
  rig.FinishBatch();

  ASSERT_THAT(request.outcomes, ElementsAre(kOk));
  EXPECT_EQ(request.served_by->name, "fake");
  const auto [queue, decode, network, head] = request.times;
  EXPECT_THAT((std::array{queue, decode, network, head}), ElementsAre(13ms, 2ms, 5ms, 1ms));
}

TEST(Scheduler, RefusesWhatExceedsEitherLimit) {
  SchedulerRig rig({{}}, {.requests = 3, .bytes = 100});
  for (const int bytes : {60, 41, 40, 0, 0}) rig.Submit(0, bytes);
  EXPECT_EQ(rig.scheduler.snapshot().queued, (QueueSize{3, 100}));
  rig.Settle();
  EXPECT_THAT(Outcomes(rig), ElementsAre(kOk, kResourceExhausted, kOk, kOk, kResourceExhausted));
}

TEST(Scheduler, AnEmptyQueueTakesARequestOfAnySize) {
  SchedulerRig rig({{}}, {.requests = 3, .bytes = 100});
  rig.Submit(0, 5000);
  rig.Settle();
  EXPECT_THAT(Outcomes(rig), ElementsAre(kOk));
}

TEST(Scheduler, RoomIsFreeByTheTimeAClientHears) {
  SchedulerRig rig({{}}, {.requests = 1, .bytes = 1});
  rig.Submit().on_complete = [&] { rig.Submit(); };
  rig.Settle();
  EXPECT_THAT(Outcomes(rig), ElementsAre(kOk, kOk));
}

TEST(Scheduler, ExpiredAndCancelledRequestsAreNeverDecoded) {
  SchedulerRig rig;
  FakeRequest& expired = rig.Submit();
  FakeRequest& cancelled = rig.Submit();
  expired.deadline = rig.now + 1s;
  rig.Submit().deadline = rig.now + 2s;
  rig.scheduler.Cancel(cancelled);
  EXPECT_THAT(Outcomes(rig), ElementsAre(kUnknown, kCancelled, kUnknown));
  rig.now += 1s;
  rig.Settle();
  EXPECT_THAT(Outcomes(rig), ElementsAre(kDeadlineExceeded, kCancelled, kOk));
  EXPECT_EQ(expired.decodes + cancelled.decodes, 0);
}

TEST(Scheduler, CancellingWaitsForWhoeverIsUsingTheRequest) {
  SchedulerRig rig;
  FakeRequest& running = rig.Submit();
  FakeRequest& decoding = rig.Submit();
  FakeRequest& ready = rig.Submit();
  decoding.while_decoding = [&] {
    rig.scheduler.Cancel(decoding);
    EXPECT_THAT(decoding.outcomes, IsEmpty());
  };
  rig.RunTasks();
  rig.scheduler.Cancel(running);
  rig.scheduler.Cancel(ready);
  EXPECT_THAT(Outcomes(rig), ElementsAre(kUnknown, kCancelled, kCancelled));
  rig.Settle();
  rig.scheduler.Cancel(running);
  EXPECT_THAT(Outcomes(rig), ElementsAre(kOk, kCancelled, kCancelled));
  EXPECT_EQ(rig.images_recorded, 1);
}

TEST(Scheduler, BatchesWhatGathersWhileTheDeviceIsBusyOldestFirst) {
  SchedulerRig rig({device::DeviceInfo{.max_batch = 3}});
  for (const int model : {0, 1, 0, 1, 0, 0, 0}) rig.Submit(model);
  std::vector<std::vector<int>> batches;
  for (rig.RunTasks(); !rig.running.empty(); rig.RunTasks()) {
    batches.push_back(rig.running[0].Ids());
    rig.FinishBatch();
  }
  EXPECT_EQ(batches, (std::vector<std::vector<int>>{{0}, {1, 3}, {2, 4, 5}, {6}}));
}

TEST(Scheduler, FillsThePreferredDeviceFirstAndLeavesTheBacklogUndecoded) {
  SchedulerRig rig({{.lanes = 2}, {.lanes = 1}});
  for (int i = 0; i < 20; ++i) rig.Submit();
  rig.RunTasks();
  const auto on = [](int device) { return ::testing::Field(&FakeBatch::device, device); };
  EXPECT_THAT(rig.running, ElementsAre(on(0), on(0), on(1)));
  EXPECT_EQ(std::ranges::count(rig.requests, 1, &FakeRequest::decodes), 6);
}

TEST(Scheduler, ABadImageOrADeviceFailureHurtsNoOtherRequest) {
  SchedulerRig rig;
  rig.Submit().damaged = true;
  rig.Submit();
  rig.Submit();
  rig.RunTasks();
  rig.FinishBatch(0, absl::InvalidArgumentError("the card is gone"));
  rig.Settle();
  EXPECT_THAT(Outcomes(rig), ElementsAre(kInvalidArgument, kInternal, kOk));
  EXPECT_EQ(rig.images_recorded, 1);
}

TEST(Scheduler, CloseFinishesWhatWasAccepted) {
  SchedulerRig rig;
  rig.Submit();
  rig.scheduler.Close();
  rig.Submit();
  EXPECT_FALSE(rig.scheduler.WaitUntilEmpty(0s));
  rig.Settle();
  EXPECT_TRUE(rig.scheduler.WaitUntilEmpty(0s));
  EXPECT_THAT(Outcomes(rig), ElementsAre(kOk, kUnavailable));
}

TEST(Scheduler, AbortFailsAllButWhatIsRunning) {
  SchedulerRig rig;
  for (int i = 0; i < 3; ++i) rig.Submit();  // To be running, ready and waiting.
  rig.RunTasks();
  rig.scheduler.Abort();
  rig.Submit();
  EXPECT_THAT(Outcomes(rig), ElementsAre(kUnknown, kUnavailable, kUnavailable, kUnavailable));
  rig.Settle();
  EXPECT_THAT(rig.requests[0].outcomes, ElementsAre(kOk));
}

// Events come in any order, also in the middle of a decode or a completion, as they would from
// other threads.
class RandomEvents {
 public:
  explicit RandomEvents(int seed) : random_(seed) {}

  void Next() {
    const int dice = Below(1000);
    if (dice < 300) {
      FakeRequest& request = rig.Submit(Below(SchedulerRig::kModels), Below(30));
      request.damaged = Below(10) == 0;
      if (Below(4) == 0) request.deadline = rig.now + Below(4) * 1ms;
      request.on_complete = [this] { Next(); };
      request.while_decoding = [this, &request] {
        Next();
        EXPECT_THAT(request.outcomes, IsEmpty());
      };
    } else if (dice < 600) {
      if (!rig.tasks.empty()) rig.RunTask(Below(rig.tasks.size()));
    } else if (dice < 750) {
      if (!rig.running.empty()) Finish(Below(rig.running.size()));
    } else if (dice < 850) {
      if (!rig.requests.empty()) rig.scheduler.Cancel(rig.requests[Below(rig.requests.size())]);
    } else if (dice < 998) {
      rig.now += 1ms;
    } else {
      dice == 998 ? rig.scheduler.Close() : rig.scheduler.Abort();
    }
    CheckLimits();
  }

 private:
  int Below(size_t end) { return static_cast<int>(random_() % end); }

  void Finish(int index) {
    const FakeBatch& batch = rig.running[index];
    EXPECT_LE(batch.jobs.size(), devices_[batch.device].max_batch);
    for (const int id : batch.Ids()) {
      EXPECT_EQ(rig.requests[id].model, rig.models[batch.model]);
      EXPECT_THAT(rig.requests[id].outcomes, IsEmpty());
    }
    rig.FinishBatch(index, Below(10) == 0 ? absl::UnknownError("fault") : absl::OkStatus());
  }

  void CheckLimits() const {
    const QueueSize queued = rig.scheduler.snapshot().queued;
    EXPECT_TRUE(queued.requests <= kLimit.requests && queued.bytes <= kLimit.bytes);
    for (int i = 0; i < std::ssize(devices_); ++i) {
      EXPECT_LE(std::ranges::count(rig.running, i, &FakeBatch::device), devices_[i].lanes);
    }
  }

  static constexpr QueueSize kLimit{.requests = 12, .bytes = 150};
  std::mt19937 random_;
  std::vector<device::DeviceInfo> devices_ = {{.lanes = 1 + Below(2), .max_batch = 1 + Below(4)},
                                              {.lanes = 1}};

 public:
  SchedulerRig rig{devices_, kLimit};
};

TEST(Scheduler, CompletesEachRequestExactlyOnceInAnyInterleaving) {
  std::set<absl::StatusCode> seen;
  for (int seed = 0; seed < 500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomEvents events(seed);
    for (int i = 0; i < 300; ++i) events.Next();
    SchedulerRig& rig = events.rig;
    rig.Settle();

    for (const FakeRequest& request : rig.requests) EXPECT_LE(request.decodes, 1);
    const std::vector<absl::StatusCode> outcomes = Outcomes(rig);
    EXPECT_EQ(std::ranges::count(outcomes, kUnknown), 0);
    EXPECT_EQ(std::ranges::count(outcomes, kOk), rig.images_recorded);
    EXPECT_EQ(rig.scheduler.snapshot().queued, QueueSize{});
    seen.insert(outcomes.begin(), outcomes.end());
  }
  EXPECT_EQ(seen, (std::set{kOk, kCancelled, kInvalidArgument, kDeadlineExceeded,
                            kResourceExhausted, kInternal, kUnavailable}));
}

}  // namespace
}  // namespace yolo::server

#include <random>
#include <set>

#include "tests/server/scheduler_rig.h"
#include "tests/testing.h"

namespace yolo::server {
namespace {

using enum absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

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
  EXPECT_EQ(request.served_by->name, "cpu");
  const auto [queue, decode, network, head] = request.times;
  EXPECT_THAT((std::array{queue, decode, network, head}), ElementsAre(13ms, 2ms, 5ms, 1ms));
}

TEST(Scheduler, RefusesWhatExceedsEitherLimit) {
  SchedulerRig rig({.limit = {.requests = 3, .bytes = 100}});
  for (const int bytes : {60, 41, 40, 0, 0}) rig.Submit({.bytes = bytes});
  EXPECT_EQ(Total(rig.scheduler.snapshot().backlogs), (QueueSize{3, 100}));
  rig.Settle();
  EXPECT_THAT(rig.Outcomes(), ElementsAre(kOk, kResourceExhausted, kOk, kOk, kResourceExhausted));
}

TEST(Scheduler, AnEmptyQueueTakesARequestOfAnySize) {
  SchedulerRig rig({.limit = {.requests = 3, .bytes = 100}});
  rig.Submit({.bytes = 5000});
  rig.Settle();
  EXPECT_THAT(rig.Outcomes(), ElementsAre(kOk));
}

TEST(Scheduler, RoomIsFreeByTheTimeAClientHears) {
  SchedulerRig rig({.limit = {.requests = 1, .bytes = 1}});
  rig.Submit().on_complete = [&] { rig.Submit(); };
  rig.Settle();
  EXPECT_THAT(rig.Outcomes(), ElementsAre(kOk, kOk));
}

TEST(Scheduler, ExpiredAndCancelledRequestsAreNeverDecoded) {
  SchedulerRig rig;
  FakeRequest& expired = rig.Submit();
  FakeRequest& cancelled = rig.Submit();
  expired.deadline = rig.now + 1s;
  rig.Submit().deadline = rig.now + 2s;
  rig.scheduler.Cancel(cancelled);
  EXPECT_THAT(rig.Outcomes(), ElementsAre(kUnknown, kCancelled, kUnknown));
  rig.now += 1s;
  rig.Settle();
  EXPECT_THAT(rig.Outcomes(), ElementsAre(kDeadlineExceeded, kCancelled, kOk));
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
  EXPECT_THAT(rig.Outcomes(), ElementsAre(kUnknown, kCancelled, kCancelled));
  rig.Settle();
  rig.scheduler.Cancel(running);
  EXPECT_THAT(rig.Outcomes(), ElementsAre(kOk, kCancelled, kCancelled));
  EXPECT_EQ(rig.images_recorded, 1);
}

TEST(Scheduler, BatchesWhatGathersWhileTheDeviceIsBusyOldestFirst) {
  SchedulerRig rig({.cpu_serves = false}, {{.time = 1ms, .lanes = 1, .max_batch = 3}});
  for (const int model : {0, 1, 0, 1, 0, 0, 0}) rig.Submit({.model = model});
  std::vector<std::vector<int>> batches;
  for (rig.RunTasks(); !rig.running.empty(); rig.RunTasks()) {
    batches.push_back(rig.running[0].Ids());
    rig.FinishBatch();
  }
  EXPECT_EQ(batches, (std::vector<std::vector<int>>{{0}, {1, 3}, {2, 4, 5}, {6}}));
}

TEST(Scheduler, LeavesTheBacklogUndecoded) {
  SchedulerRig rig({.threads = 3});
  for (int i = 0; i < 20; ++i) rig.Submit();
  rig.RunTasks();
  EXPECT_THAT(rig.Places(), ElementsAre(kCpu, kCpu, kCpu));
  EXPECT_EQ(std::ranges::count(rig.requests, 1, &FakeRequest::decodes), 6);
}

TEST(Scheduler, ABadImageHurtsNoOtherRequest) {
  SchedulerRig rig;
  rig.Submit().damaged = true;
  rig.Submit();
  rig.Settle();
  EXPECT_THAT(rig.Outcomes(), ElementsAre(kInvalidArgument, kOk));
  EXPECT_EQ(rig.images_recorded, 1);
}

TEST(Scheduler, ALiveRequestGetsTheFirstThreadThatBulkWorkFrees) {
  SchedulerRig rig({.threads = 2});
  for (int i = 0; i < 20; ++i) rig.Submit({.priority = kBulk});
  rig.RunTasks();
  const int live = rig.Submit().id;
  rig.FinishBatch();
  EXPECT_EQ(rig.running.size(), 1);
  rig.RunTask();
  EXPECT_THAT(rig.running.back().Ids(), ElementsAre(live));
}

TEST(Scheduler, BulkRequestsLeaveHalfOfTheQueueToLiveOnes) {
  SchedulerRig rig({.limit = {.requests = 4, .bytes = 100}});
  for (const Priority priority : {kBulk, kBulk, kBulk, kLive, kLive, kLive})
    rig.Submit({.priority = priority});
  rig.Settle();
  EXPECT_THAT(rig.Outcomes(),
              ElementsAre(kOk, kOk, kResourceExhausted, kOk, kOk, kResourceExhausted));
}

TEST(Scheduler, DecodedPixelsCountAsBytesButBulkOnesNeverCrowdOutLiveRequests) {
  for (const auto& [priority, outcome] : {std::pair(kLive, kResourceExhausted), {kBulk, kOk}}) {
    SchedulerRig rig({.limit = {.requests = 9, .bytes = 100}});
    rig.Submit({.priority = priority}).while_decoding = [&, of = priority] {
      const Scheduler::Claim pixels = rig.scheduler.ClaimToDecode(of, 5000);
      EXPECT_EQ(rig.scheduler.ClaimIfRoom(kBulk, 1), nullptr);
      rig.Submit({.bytes = 50});
    };
    rig.Settle();
    EXPECT_THAT(rig.Outcomes(), ElementsAre(kOk, outcome));
    EXPECT_EQ(Total(rig.scheduler.snapshot().backlogs), QueueSize{});
  }
}

TEST(Scheduler, AtFiveTimesItsCapacityItRefusesTheExcessAndAnswersTheRestInTime) {
  SchedulerRig rig({.threads = 2, .cpu_time = 10ms});
  int late = 0;
  rig.Pass(2s, [&] {
    FakeRequest& request = rig.Submit({.within = 100ms});
    request.on_complete = [&] { late += rig.now > request.deadline ? 1 : 0; };
  });
  EXPECT_GE(std::ranges::count(rig.Outcomes(), kOk), 395);
  EXPECT_EQ(std::ranges::count(rig.Outcomes(), kDeadlineExceeded) + late, 0);
  rig.Settle();
}

TEST(Scheduler, CloseFinishesWhatWasAccepted) {
  SchedulerRig rig;
  rig.Submit();
  rig.scheduler.Close();
  rig.Submit();
  EXPECT_FALSE(rig.scheduler.WaitUntilEmpty(0s));
  rig.Settle();
  EXPECT_TRUE(rig.scheduler.WaitUntilEmpty(0s));
  EXPECT_THAT(rig.Outcomes(), ElementsAre(kOk, kUnavailable));
}

TEST(Scheduler, AbortFailsAllButWhatIsRunning) {
  SchedulerRig rig;
  for (int i = 0; i < 3; ++i) rig.Submit();  // To be running, ready and waiting.
  rig.RunTasks();
  rig.scheduler.Abort();
  rig.Submit();
  EXPECT_THAT(rig.Outcomes(), ElementsAre(kUnknown, kUnavailable, kUnavailable, kUnavailable));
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
      FakeRequest& request = rig.Submit({.model = Below(SchedulerRig::kModels),
                                         .bytes = Below(30),
                                         .priority = Below(3) == 0 ? kBulk : kLive,
                                         .within = Below(4) == 0 ? Below(40) * 1ms : 1h,
                                         .content = std::to_string(Below(40))});
      request.damaged = Below(10) == 0;
      request.on_complete = [this] { Next(); };
      request.while_decoding = [this, &request] {
        Next();
        EXPECT_THAT(request.outcomes, IsEmpty());
      };
    } else if (dice < 580) {
      if (!rig.tasks.empty()) rig.RunTask(Below(rig.tasks.size()));
    } else if (dice < 750) {
      if (!rig.running.empty()) Finish(Below(rig.running.size()));
    } else if (dice < 800) {
      if (!rig.requests.empty()) rig.scheduler.Cancel(rig.requests[Below(rig.requests.size())]);
    } else if (dice < 900) {
      ChangeCard(1 + Below(kCards));
    } else if (dice < 998) {
      rig.now += Below(10) * 1ms;
      rig.scheduler.Tick();
    } else {
      dice == 998 ? rig.scheduler.Close() : rig.scheduler.Abort();
    }
    CheckLimits();
  }

  void End() {
    rig.scheduler.Close();
    for (int i = 0; i < 1000 && !rig.scheduler.WaitUntilEmpty(0s); ++i) {
      rig.Settle();
      rig.now += 1s;
      rig.scheduler.Tick();
    }
  }

 private:
  int Below(size_t end) { return static_cast<int>(random_() % end); }

  void ChangeCard(int card) {
    if (Below(4) == 0) rig.scheduler.SetDuty(card, Below(2) == 0 ? 1 : 0.5);
    if (std::ranges::count(rig.Places(), card) == 0) rig.Admit(card);
  }

  void Finish(int index) {
    const FakeBatch& batch = rig.running[index];
    EXPECT_LE(batch.jobs.size(), rig.truth[batch.device].max_batch);
    for (const int id : batch.Ids()) {
      EXPECT_EQ(rig.requests[id].model, rig.models[batch.model]);
      EXPECT_THAT(rig.requests[id].outcomes, IsEmpty());
    }
    const int dice = batch.device == kCpu ? 9 : Below(6);
    rig.FinishBatch(index, dice < 2    ? absl::AbortedError("fault")
                           : dice == 2 ? absl::CancelledError("earlier fault")
                                       : absl::OkStatus());
  }

  void CheckLimits() const {
    const QueueSize queued = Total(rig.scheduler.snapshot().backlogs);
    EXPECT_TRUE(queued.requests <= kLimit.requests && queued.bytes <= kLimit.bytes);
    for (int i = 0; i <= kCards; ++i)
      EXPECT_LE(std::ranges::count(rig.Places(), i), rig.truth[i].lanes + (i != kCpu ? 1 : 0));
  }

  static constexpr QueueSize kLimit{.requests = 12, .bytes = 150};
  static constexpr int kCards = 3;
  std::mt19937 random_;

 public:
  SchedulerRig rig{{.threads = 1 + Below(2), .cpu_serves = Below(2) == 0, .limit = kLimit},
                   {{.time = 1ms, .max_batch = 1 + Below(4)}, {.cores = 2}, {.lanes = 1}}};
};

TEST(Scheduler, CompletesEachRequestExactlyOnceInAnyInterleaving) {
  std::set<absl::StatusCode> seen;
  for (int seed = 0; seed < 500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomEvents events(seed);
    for (int i = 0; i < 300; ++i) events.Next();
    events.End();
    const SchedulerRig& rig = events.rig;

    for (const FakeRequest& request : rig.requests) EXPECT_LE(request.decodes, 1);
    const std::vector<absl::StatusCode> outcomes = rig.Outcomes();
    EXPECT_EQ(std::ranges::count(outcomes, kUnknown), 0);
    EXPECT_EQ(std::ranges::count(outcomes, kOk), rig.images_recorded);
    EXPECT_EQ(Total(rig.scheduler.snapshot().backlogs), QueueSize{});
    seen.insert(outcomes.begin(), outcomes.end());
  }
  EXPECT_EQ(seen, (std::set{kOk, kCancelled, kInvalidArgument, kDeadlineExceeded,
                            kResourceExhausted, kInternal, kUnavailable}));
}

}  // namespace
}  // namespace yolo::server

// Where the Scheduler sends work, with cards whose true speeds only the fake clock knows.
#include "tests/server/scheduler_rig.h"

namespace yolo::server {
namespace {

using enum absl::StatusCode;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::IsEmpty;
using ::testing::Le;

auto About(int count) { return AllOf(Ge(count * 0.95), Le(count * 1.05)); }

void SubmitMany(SchedulerRig& rig, int count, const SchedulerRig::Wish& wish = {}) {
  for (int i = 0; i < count; ++i) rig.Submit(wish);
  rig.RunTasks();
}

TEST(CardPolicy, AnIdleCardGetsALoneImageAtOnceThoughTheCpuIsFaster) {
  SchedulerRig rig({.cpu_time = 1ms}, {{.time = 50ms}, {.time = 30ms}});
  SubmitMany(rig, 1);
  EXPECT_THAT(rig.Places(), ElementsAre(2));
}

TEST(CardPolicy, ImagesThatComeOneByOneGetACoreEach) {
  SchedulerRig rig({.cpu_serves = false}, {{.cores = 4}});
  for (int i = 0; i < 6; ++i) SubmitMany(rig, 1);
  EXPECT_THAT(rig.Places(), ElementsAre(1, 1, 1, 1));
}

TEST(CardPolicy, AnImageQueuesForAFastCardRatherThanStartOnASlowOne) {
  SchedulerRig rig({}, {{.time = 52ms}, {.time = 5ms}});
  SubmitMany(rig, 10);
  rig.Pass(50ms);
  EXPECT_THAT(rig.Images(), ElementsAre(0, 0, 10));
}

TEST(CardPolicy, UnlikeCardsAreAllKeptBusy) {
  SchedulerRig rig({},
                   {{.time = 5ms}, {.time = 100ms}, {.time = 8ms, .cores = 4, .max_batch = 32}});
  rig.KeepBusy(200, 4s, {});
  EXPECT_THAT(rig.Images(), ElementsAre(0, About(800), About(40), About(2000)));
}

TEST(CardPolicy, ThroughputGrowsWithTheNumberOfCards) {
  SchedulerRig rig({}, std::vector<SchedulerRig::Card>(8));
  rig.KeepBusy(24, 1s, {});
  const std::vector<int64_t> images = rig.Images();
  EXPECT_THAT(std::span(images).subspan(1), Each(About(200)));
}

TEST(CardPolicy, ItGoesByMeasuredSpeeds) {
  SchedulerRig rig({}, {{.time = 5ms}, {.time = 10ms}});
  rig.truth[1].time = 40ms;
  for (int i = 0; i < 50; ++i) {
    rig.Submit();
    rig.Pass(50ms);
  }
  EXPECT_GE(rig.Images()[2], 45);
}

TEST(CardPolicy, ABatchIsBoundedInTimeAndByItsDeadlines) {
  for (const auto& [within, size] : {std::pair<Clock::duration, int>(1h, 6), {13ms, 3}}) {
    SchedulerRig rig({.cpu_serves = false}, {{.time = 4ms, .lanes = 1}});
    SubmitMany(rig, 10);
    rig.requests[1].deadline = rig.now + 4ms + within;
    rig.Pass(4ms);
    EXPECT_EQ(rig.running.at(0).jobs.size(), size);
  }
}

TEST(CardPolicy, ALiveRequestOvertakesTheBulkWorkThatFillsACard) {
  SchedulerRig rig({.cpu_serves = false}, {{}});
  SubmitMany(rig, 40, {.priority = kBulk});
  SubmitMany(rig, 2);
  ASSERT_THAT(rig.Places(), ElementsAre(1, 1, 1));
  EXPECT_THAT(rig.running[2].Ids(), ElementsAre(40));
  EXPECT_TRUE(rig.running[2].jobs[0]->urgent && !rig.running[1].jobs[0]->urgent);
}

TEST(CardPolicy, TheCpuTakesWhatNoCardWouldFinishInTime) {
  SchedulerRig rig({.cpu_time = 20ms}, {{.time = 50ms}});
  SubmitMany(rig, 1, {.within = 60ms});
  SubmitMany(rig, 1, {.within = 60ms});
  SubmitMany(rig, 1, {.within = 110ms});
  EXPECT_THAT(rig.Places(), ElementsAre(1, kCpu, 1));
}

TEST(CardPolicy, TheCpuHelpsOnlyBeyondTheLimitOnQueueDelay) {
  for (const auto& [in_flight, cpu_images] : {std::pair(90, 0), {300, 100}}) {
    SchedulerRig rig({.threads = 2, .cpu_time = 20ms}, {{.time = 5ms}});
    rig.KeepBusy(in_flight, 2s, {});
    // One of its two threads is left for decoding.
    EXPECT_THAT(rig.Images(), ElementsAre(About(cpu_images), About(400)));
  }
}

TEST(CardPolicy, RequiringCardsKeepsTheCpuOutAndRefusesWorkWithoutOne) {
  SchedulerRig rig({.cpu_serves = false}, {{.time = 5ms}});
  rig.KeepBusy(300, 1s, {});
  EXPECT_EQ(rig.Images()[kCpu], 0);
  EXPECT_TRUE(rig.scheduler.AnyDeviceWorks());
  rig.Break(1);
  EXPECT_FALSE(rig.scheduler.AnyDeviceWorks());
  EXPECT_THAT(rig.Submit().outcomes, ElementsAre(kUnavailable));

  rig.Pass(1s);
  rig.Admit(1);
  rig.Settle();
  EXPECT_EQ(std::ranges::count(rig.Outcomes(), kOk), rig.requests.size() - 1);
}

TEST(CardPolicy, ARequestDoesNotWaitForACardForever) {
  SchedulerRig rig({.cpu_serves = false}, {{}});
  SubmitMany(rig, 20);
  rig.now += 1h;
  rig.scheduler.Tick();
  rig.Break(1);
  rig.now += Scheduler::kWaitForDevice;
  rig.scheduler.Tick();
  EXPECT_THAT(rig.Outcomes(), Each(kUnknown));
  rig.now += 1ms;
  rig.scheduler.Tick();
  EXPECT_THAT(rig.Outcomes(), Each(kUnavailable));
}

TEST(CardPolicy, AFailedBatchRunsOnAnotherCard) {
  SchedulerRig rig({}, {{}, {}, {}});
  SubmitMany(rig, 1);
  rig.Break(1);
  EXPECT_THAT(rig.Places(), ElementsAre(2));
  rig.Settle();
  EXPECT_THAT(rig.Outcomes(), ElementsAre(kOk));
  EXPECT_EQ(rig.scheduler.snapshot().devices[1].retries, 1);
}

TEST(CardPolicy, AnImageThatKillsCardsGetsTwoAtMostHoweverOftenItIsSent) {
  SchedulerRig rig({}, {{}, {}, {}, {}, {}});
  SubmitMany(rig, 1, {.content = "poison"});
  rig.Break(1);
  rig.Break(2);
  EXPECT_THAT(rig.Places(), ElementsAre(kCpu));
  rig.Settle();
  SubmitMany(rig, 1, {.content = "poison"});
  SubmitMany(rig, 1);
  EXPECT_THAT(rig.Places(), ElementsAre(kCpu, 3));
}

TEST(CardPolicy, ASuspectAndItsCopiesAreKeptFromTheLastCard) {
  SchedulerRig rig({.threads = 2}, {{}, {}});
  SubmitMany(rig, 1, {.content = "poison"});
  rig.Break(1);
  SubmitMany(rig, 1, {.content = "poison"});
  EXPECT_THAT(rig.Places(), ElementsAre(kCpu, kCpu));
}

TEST(CardPolicy, ARepeatedImageIsTriedAgainOnACardThatItStruckAndThenCleared) {
  SchedulerRig rig({.threads = 4}, {{.time = 6ms}, {.time = 7ms}, {.time = 8ms}});
  SubmitMany(rig, 1, {.content = "still life"});
  rig.Break(1);
  rig.Break(2);
  rig.Settle();
  rig.Admit(2);
  rig.now += 8s;
  SubmitMany(rig, 2, {.content = "still life"});
  EXPECT_THAT(rig.Places(), ElementsAre(2, kCpu));
  rig.Pass(1s);
  SubmitMany(rig, 2, {.content = "still life"});
  EXPECT_THAT(rig.Places(), ElementsAre(2, 3));
}

TEST(CardPolicy, WithoutTheCpuAnImageOutlivesTwoCardsThatNeverComeBack) {
  SchedulerRig rig({.cpu_serves = false}, {{}, {}, {}, {}});
  SubmitMany(rig, 1);
  rig.Break(1);
  rig.Break(2);
  rig.Pass(4s);
  EXPECT_THAT(rig.Outcomes(), ElementsAre(kOk));
}

TEST(CardPolicy, WithoutTheCpuSuspectsAreTriedAloneAndOnlyTheGuiltyOneFails) {
  SchedulerRig rig({.cpu_serves = false}, {{.time = 1ms}, {.time = 3ms}, {.time = 100ms}});
  SubmitMany(rig, 2);
  rig.Break(1);
  rig.Break(2);
  EXPECT_THAT(rig.Places(), IsEmpty());

  rig.Admit(1);
  SubmitMany(rig, 1);
  EXPECT_THAT(rig.Places(), ElementsAre(1));
  rig.Break(1);
  rig.Admit(2);
  rig.Settle();
  EXPECT_THAT(rig.Outcomes(), ElementsAre(kInternal, kOk, kOk));

  SubmitMany(rig, 1, {.content = "0"});
  EXPECT_THAT(rig.requests.back().outcomes, ElementsAre(kInternal));
}

TEST(CardPolicy, TheWatchdogWaitsForTheTimeoutAndTenTimesTheUsual) {
  SchedulerRig rig({}, {{.time = 50ms}});
  rig.now += 1h;
  SubmitMany(rig, 1);
  rig.now += 1499ms;
  EXPECT_THAT(rig.scheduler.Tick(), IsEmpty());
  rig.now += 2ms;
  EXPECT_THAT(rig.scheduler.Tick(), ElementsAre(1));
}

TEST(CardPolicy, TheWatchdogSeesABatchThatLaterOnesKeepOvertaking) {
  SchedulerRig rig({.cpu_serves = false}, {{.cores = 4}});
  SubmitMany(rig, 1);
  for (int i = 0; i < 200; ++i) {
    SubmitMany(rig, 1);
    rig.now += 6ms;
    rig.FinishBatch(1);
  }
  EXPECT_THAT(rig.scheduler.Tick(), ElementsAre(1));
}

TEST(CardPolicy, NewWorkAvoidsACardThatIsOverdue) {
  SchedulerRig rig({}, {{.time = 5ms}, {.time = 30ms}});
  SubmitMany(rig, 1);
  rig.now += 100ms;
  SubmitMany(rig, 1);
  EXPECT_THAT(rig.Places(), ElementsAre(1, 2));
}

TEST(CardPolicy, AHotCardWorksItsShareOfTheTime) {
  SchedulerRig rig({.cpu_serves = false}, {{}, {}});
  rig.scheduler.SetDuty(1, 0.25);
  rig.KeepBusy(50, 2s, {});
  EXPECT_THAT(rig.Images(), ElementsAre(0, About(100), About(400)));
}

}  // namespace
}  // namespace yolo::server

#include "server/farm/audit_schedule.h"
#include "server/farm/cpu_energy.h"
#include "server/farm/health.h"
#include "tests/testing.h"

namespace yolo::server {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

TEST(Health, PausesDoubleUntilTheCardHasServedForAGoodWhile) {
  Health health;
  Clock::time_point now;
  std::vector<double> pauses;
  for (int i = 0; i < 9; ++i) {
    health.Admit(now);
    pauses.push_back(health.Fail(absl::InternalError("DMA"), now += 1s).count());
  }
  EXPECT_THAT(pauses, ElementsAre(0.5, 1, 2, 4, 8, 16, 32, 60, 60));
  health.Admit(now);
  EXPECT_EQ(health.Fail(absl::InternalError("DMA"), now + 11min), 500ms);
  EXPECT_EQ(health.state(), DeviceState::kQuarantined);
}

TEST(Health, WrongAnswersAreNeverForgiven) {
  Health health;
  Clock::time_point now;
  std::vector<double> pauses;
  for (int i = 0; i < 6; ++i) {
    health.Admit(now);
    pauses.push_back(health.Fail(absl::DataLossError("audit"), now += 24h).count());
  }
  EXPECT_THAT(pauses, ElementsAre(5, 40, 320, 2560, 20480, 86400));
}

TEST(Health, TheReasonLastsThroughProbingAndAnAbsentCardIsLookedForOften) {
  Health health;
  for (int i = 0; i < 100; ++i) EXPECT_LE(health.Fail(absl::NotFoundError("no driver"), {}), 4s);
  EXPECT_EQ(health.state(), DeviceState::kAbsent);
  health.Test();
  EXPECT_EQ(health.state(), DeviceState::kSelfTest);
  EXPECT_EQ(health.reason(), "no driver");
  health.Admit({});
  health.Load();
  EXPECT_EQ(health.state(), DeviceState::kServing);
  EXPECT_EQ(health.reason(), "");
}

TEST(Health, ThrottlesAbove85AndRecoversBelow80) {
  Health health;
  health.Admit({});
  std::vector<double> duties;
  for (const std::optional<double> celsius :
       std::vector<std::optional<double>>{85, 86, 91, std::nullopt, 130, 84, 80, 79.9, 84}) {
    health.Sense(celsius);
    duties.push_back(health.duty());
    EXPECT_EQ(health.state() == DeviceState::kThrottled, health.duty() < 1);
  }
  EXPECT_THAT(duties, ElementsAre(1, 0.5, 0.25, 0.25, 0.0625, 0.5, 0.5, 1, 1));
}

TEST(AuditSchedule, LeavesNoGapOverItsPeriodAndMissesNoPlaceInARound) {
  AuditSchedule schedule(100);
  std::set<int> cameras;
  for (int answer = 0, last = -1; answer < 20'000; ++answer) {
    ASSERT_LE(answer - last, 100);
    if (!schedule.Pick({})) continue;
    schedule.Finish({}, 0s, 1);
    cameras.insert((last = answer) % 10);
  }
  EXPECT_EQ(cameras.size(), 10);
  EXPECT_FALSE(AuditSchedule(0).Pick({}));
}

TEST(AuditSchedule, KeepsToItsShareOfTheTime) {
  AuditSchedule schedule(1);
  int audits = 0;
  for (Clock::time_point now; now < Clock::time_point(10s); now += 1ms) {
    if (!schedule.Pick(now)) continue;
    EXPECT_FALSE(schedule.Pick(now + 1h));
    schedule.Finish(now + 20ms, 20ms, 0.05);
    ++audits;
  }
  EXPECT_EQ(audits, 25);
}

TEST(CpuEnergy, AddsUpPackagesAcrossAWrap) {
  const auto root = testing::FreshDir();
  const auto put = [&](const char* zone, const char* name, int64_t microjoules) {
    testing::Put(root / zone / "name", name);
    testing::Put(root / zone / "max_energy_range_uj", "100000000\n");
    testing::Put(root / zone / "energy_uj", std::to_string(microjoules));
  };
  const auto put_all = [&](int64_t first, int64_t second) {
    put("intel-rapl:0", "package-0", first);
    put("intel-rapl:0:0", "core", first);
    put("intel-rapl-mmio:0", "package-0", first);
    put("intel-rapl:1", "package-1", second);
  };
  put_all(10'000'000, 95'000'000);
  CpuEnergy energy(root);
  energy.Sample({});
  EXPECT_EQ(energy.watts(), std::nullopt);
  put_all(40'000'000, 5'000'000);
  energy.Sample(Clock::time_point(2s));
  EXPECT_EQ(energy.joules(), 40);
  EXPECT_EQ(energy.watts(), 20);

  std::filesystem::remove(root / "intel-rapl:1/energy_uj");
  energy.Sample(Clock::time_point(3s));
  EXPECT_EQ(energy.watts(), std::nullopt);
}

TEST(CpuEnergy, HasNoValuesWithoutACounter) {
  CpuEnergy energy(testing::FreshDir());
  energy.Sample({});
  energy.Sample(Clock::time_point(1s));
  EXPECT_FALSE(energy.watts() || energy.joules());
}

}  // namespace
}  // namespace yolo::server

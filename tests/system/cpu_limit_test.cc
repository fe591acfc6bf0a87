#include "system/cpu_limit.h"

#include "tests/testing.h"

namespace yolo {
namespace {

using testing::Put;

TEST(CpuLimitTest, TakesTheTightestQuotaOfACgroupAndItsAncestors) {
  const auto root = testing::FreshDir();
  Put(root / "proc/self/cgroup", "0::/pods/web\n");
  Put(root / "sys/fs/cgroup/pods/web/cpu.max", "max 100000\n");
  EXPECT_EQ(CgroupCoreLimit(root), std::nullopt);
  Put(root / "sys/fs/cgroup/cpu.max", "800000 100000\n");
  Put(root / "sys/fs/cgroup/pods/cpu.max", "350000 100000\n");
  EXPECT_EQ(CgroupCoreLimit(root), 3);
}

TEST(CpuLimitTest, ReadsVersionOneAsAContainerSeesIt) {
  const auto root = testing::FreshDir();
  Put(root / "proc/self/cgroup", "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n");
  Put(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  Put(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(CgroupCoreLimit(root), std::nullopt);
  Put(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(CgroupCoreLimit(root), 1);
}

}  // namespace
}  // namespace yolo

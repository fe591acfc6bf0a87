#include "system/cpu_limit.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_split.h"

namespace yolo {
namespace {

// "max" (v2) and -1 (v1) both mean that there is no quota.
std::optional<int> QuotaOf(const std::filesystem::path& group) {
  int64_t quota_us = 0;
  int64_t period_us = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota_us >> period_us)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota_us;
    std::ifstream(group / "cpu.cfs_period_us") >> period_us;
  }
  if (quota_us <= 0 || period_us <= 0) return std::nullopt;
  return static_cast<int>(std::max<int64_t>(1, quota_us / period_us));
}

}  // namespace

std::optional<int> CgroupCoreLimit(const std::filesystem::path& root) {
  std::optional<int> limit;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // "ID:CONTROLLERS:PATH". The v2 hierarchy lists no controllers.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const auto mount = root / "sys/fs/cgroup" / fields[1];
    for (auto group = std::filesystem::path(fields[2]).relative_path();;
         group = group.parent_path()) {
      if (const auto quota = QuotaOf(mount / group))
        limit = std::min(*quota, limit.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return limit;
}

int UsableCores() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::min(cores, CgroupCoreLimit("/").value_or(cores));
}

}  // namespace yolo

#ifndef YOLO_SYSTEM_CPU_LIMIT_H_
#define YOLO_SYSTEM_CPU_LIMIT_H_

#include <filesystem>
#include <optional>

namespace yolo {

// How many threads this process can keep busy without being throttled: the cores it may run on,
// or its container's quota if that is lower.
int UsableCores();

// The tightest CPU quota of this process's cgroup (v1 or v2) and its ancestors, in whole cores,
// rounded down but at least 1. `root` is where /proc and /sys are found.
std::optional<int> CgroupCoreLimit(const std::filesystem::path& root);

}  // namespace yolo

#endif  // YOLO_SYSTEM_CPU_LIMIT_H_

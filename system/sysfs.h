// Reading the kernel's folders of small files, where anything may be missing or vanish.
#ifndef YOLO_SYSTEM_SYSFS_H_
#define YOLO_SYSTEM_SYSFS_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace yolo::sysfs {

// Sorted. Empty if there is no such folder.
std::vector<std::filesystem::path> List(const std::filesystem::path& folder);

// The file's first word. Empty if it cannot be read.
std::string Word(const std::filesystem::path& file);
std::optional<double> Number(const std::filesystem::path& file);

}  // namespace yolo::sysfs

#endif  // YOLO_SYSTEM_SYSFS_H_

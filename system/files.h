// Whole files in and out. Every failure names the path.
#ifndef YOLO_SYSTEM_FILES_H_
#define YOLO_SYSTEM_FILES_H_

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace yolo {

// Reads a file or a pipe. One longer than `max_bytes` is refused with OUT_OF_RANGE.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, uint64_t max_bytes);

// Writes `parts` one after another. Even across a crash, `path` holds either what it held before
// or all of them.
absl::Status WriteFileAtomically(const std::filesystem::path& path,
                                 std::initializer_list<std::string_view> parts);

}  // namespace yolo

#endif  // YOLO_SYSTEM_FILES_H_

#ifndef YOLO_SYSTEM_FILE_STAMP_H_
#define YOLO_SYSTEM_FILE_STAMP_H_

#include <sys/stat.h>

#include <array>
#include <cstdint>
#include <filesystem>

namespace yolo {

// Changes whenever a file is written or replaced, also behind a symbolic link. Zeros if there is
// none.
using FileStamp = std::array<int64_t, 5>;

inline FileStamp StampOf(const std::filesystem::path& path) {
  struct stat it {};
  if (stat(path.c_str(), &it) != 0) return {};
  return {static_cast<int64_t>(it.st_dev), static_cast<int64_t>(it.st_ino), it.st_size,
          it.st_ctim.tv_sec, it.st_ctim.tv_nsec};
}

}  // namespace yolo

#endif  // YOLO_SYSTEM_FILE_STAMP_H_

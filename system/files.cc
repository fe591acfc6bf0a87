#include "system/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "absl/cleanup/cleanup.h"
#include "system/status.h"

namespace yolo {
namespace {

absl::Status LastError(const std::filesystem::path& path) {
  return absl::ErrnoToStatus(errno, path.string());
}

bool WriteAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (count < 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, uint64_t max_bytes) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return LastError(path);
  const absl::Cleanup closer = [fd] { close(fd); };
  struct stat about {};
  if (fstat(fd, &about) != 0) return LastError(path);

  std::string bytes;
  size_t size = 0;
  // A pipe reports no size, so the buffer grows until a read returns nothing.
  for (uint64_t known = about.st_size; known <= max_bytes; known = size) {
    if (size == bytes.size()) bytes.resize(known + size + 4096);
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd, &bytes[size], bytes.size() - size));
    if (count < 0) return LastError(path);
    if (count == 0) {
      bytes.resize(size);
      return bytes;
    }
    size += count;
  }
  return absl::OutOfRangeError(
      absl::StrCat(path.string(), ": larger than the limit of ", WithCommas(max_bytes), " bytes"));
}

absl::Status WriteFileAtomically(const std::filesystem::path& path,
                                 std::initializer_list<std::string_view> parts) {
  // Renaming over /dev/null or a pipe would replace it.
  std::error_code ignored;
  if (const auto kind = std::filesystem::status(path, ignored);
      std::filesystem::exists(kind) && !std::filesystem::is_regular_file(kind)) {
    return Invalid(path.string(), ": not a regular file");
  }
  const auto partial = path.parent_path() / absl::StrCat(".", gettid(), ".partial");
  unlink(partial.c_str());
  const int fd = open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (fd < 0) return LastError(path);
  const absl::Cleanup tidy = [&] {
    close(fd);
    unlink(partial.c_str());
  };
  for (const std::string_view part : parts) {
    if (!WriteAll(fd, part)) return LastError(path);
  }
  if (fsync(fd) != 0 || rename(partial.c_str(), path.c_str()) != 0) return LastError(path);
  return absl::OkStatus();
}

}  // namespace yolo

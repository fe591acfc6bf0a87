#include "system/shared_memory.h"

#include <sys/mman.h>

#include <cerrno>

namespace yolo {

absl::StatusOr<std::unique_ptr<SharedMemory>> SharedMemory::Create(const char* name, size_t size) {
  Descriptor file(memfd_create(name, MFD_CLOEXEC));
  if (file.get() < 0 || ftruncate(file.get(), static_cast<off_t>(size)) != 0) {
    return absl::ErrnoToStatus(errno, "cannot make shared memory");
  }
  return Map(std::move(file), PROT_READ | PROT_WRITE);
}

absl::StatusOr<std::unique_ptr<SharedMemory>> SharedMemory::MapForReading(Descriptor file) {
  return Map(std::move(file), PROT_READ);
}

absl::StatusOr<std::unique_ptr<SharedMemory>> SharedMemory::Map(Descriptor file, int protection) {
  const auto size = static_cast<size_t>(lseek(file.get(), 0, SEEK_END));
  void* const start = mmap(nullptr, size, protection, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) return absl::ErrnoToStatus(errno, "cannot map shared memory");
  return std::unique_ptr<SharedMemory>(
      new SharedMemory(std::move(file), {static_cast<uint8_t*>(start), size}));
}

SharedMemory::~SharedMemory() { munmap(bytes_.data(), bytes_.size()); }

}  // namespace yolo

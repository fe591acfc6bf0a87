#ifndef YOLO_SYSTEM_SHARED_MEMORY_H_
#define YOLO_SYSTEM_SHARED_MEMORY_H_

#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "system/descriptor.h"

namespace yolo {

// Memory that other processes can map through its descriptor. Pages that are never touched take no
// room.
class SharedMemory {
 public:
  static absl::StatusOr<std::unique_ptr<SharedMemory>> Create(const char* name, size_t size);
  // Another process's. Writing to it is a crash.
  static absl::StatusOr<std::unique_ptr<SharedMemory>> MapForReading(Descriptor file);
  ~SharedMemory();

  int fd() const { return file_.get(); }
  std::span<uint8_t> bytes() const { return bytes_; }

 private:
  SharedMemory(Descriptor file, std::span<uint8_t> bytes) : file_(std::move(file)), bytes_(bytes) {}
  static absl::StatusOr<std::unique_ptr<SharedMemory>> Map(Descriptor file, int protection);

  const Descriptor file_;
  const std::span<uint8_t> bytes_;
};

}  // namespace yolo

#endif  // YOLO_SYSTEM_SHARED_MEMORY_H_

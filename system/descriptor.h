#ifndef YOLO_SYSTEM_DESCRIPTOR_H_
#define YOLO_SYSTEM_DESCRIPTOR_H_

#include <unistd.h>

#include <utility>

namespace yolo {

// Owns a file descriptor, or -1.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.Release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) close(fd_);
  }

  int get() const { return fd_; }
  int Release() { return std::exchange(fd_, -1); }

 private:
  int fd_;
};

}  // namespace yolo

#endif  // YOLO_SYSTEM_DESCRIPTOR_H_

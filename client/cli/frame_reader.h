#ifndef YOLO_CLIENT_CLI_FRAME_READER_H_
#define YOLO_CLIENT_CLI_FRAME_READER_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace yolo::client {

// Cuts what comes through a pipe into frames, and hands each over as soon as its last byte is
// there.
class FrameReader {
 public:
  // `raw_bytes` is the size of every frame, or 0 for JPEGs, each of up to `max_bytes`.
  FrameReader(int fd, size_t raw_bytes, size_t max_bytes)
      : fd_(fd), raw_bytes_(raw_bytes), max_bytes_(max_bytes) {}

  // Empty at the end. A damaged JPEG ends where the next begins, and is left to the server to
  // refuse.
  absl::StatusOr<std::string> Next();

 private:
  // Returns false if the input ends before the buffer has this many.
  bool Fill(size_t bytes);
  uint8_t At(size_t index) const { return buffer_[index]; }
  size_t JpegEnd();

  const int fd_;
  const size_t raw_bytes_;
  const size_t max_bytes_;
  std::string buffer_;
  bool first_ = true;
  int error_ = 0;
};

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_FRAME_READER_H_

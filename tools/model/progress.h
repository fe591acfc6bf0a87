#ifndef YOLO_TOOLS_MODEL_PROGRESS_H_
#define YOLO_TOOLS_MODEL_PROGRESS_H_

#include <chrono>
#include <mutex>
#include <string>

namespace yolo::tools {

// Counts things on stderr: in place on a terminal, and otherwise on a new line every few seconds.
// Thread-safe.
class Progress {
 public:
  // Prints "`doing` N `thing`s".
  Progress(const std::string& doing, int total, const char* thing = "image");
  ~Progress();

  void Advance();

 private:
  const int total_;
  const bool in_place_;
  std::mutex mutex_;  // Guards the fields below.
  int done_ = 0;
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
};

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_PROGRESS_H_

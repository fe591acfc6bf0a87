#ifndef YOLO_CLIENT_CLI_PROGRESS_H_
#define YOLO_CLIENT_CLI_PROGRESS_H_

#include <string>

#include "system/clock.h"

namespace yolo::client {

// "1,200 of 100,000 images, 210 a second, 7 min 50 s left". `fresh` of those done took `elapsed`.
std::string ProgressText(size_t done, size_t total, size_t fresh, Seconds elapsed);

// Tells how a run is going, on standard error, once it has lasted a moment. On a terminal that
// shows no results, one line is rewritten; otherwise there is a new one every ten seconds.
class Progress {
 public:
  Progress(size_t done, size_t total, bool results_on_standard_output);

  void Advance();
  // Before anything else is written to standard error.
  void Erase();
  bool shown() const { return shown_; }

 private:
  size_t first_;
  size_t done_;
  size_t total_;
  bool in_place_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_ = start_ + std::chrono::seconds(2);
  bool shown_ = false;
};

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_PROGRESS_H_

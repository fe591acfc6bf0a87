#ifndef YOLO_SYSTEM_CLOCK_H_
#define YOLO_SYSTEM_CLOCK_H_

#include <chrono>

namespace yolo {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Clock::time_point After(Clock::time_point time, Seconds span) {
  return time + std::chrono::duration_cast<Clock::duration>(span);
}

}  // namespace yolo

#endif  // YOLO_SYSTEM_CLOCK_H_

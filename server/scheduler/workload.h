#ifndef YOLO_SERVER_SCHEDULER_WORKLOAD_H_
#define YOLO_SERVER_SCHEDULER_WORKLOAD_H_

#include <cstdint>
#include <vector>

#include "system/clock.h"

namespace yolo::server {

// The batches that one device has, and how far it should be with each.
//
// It sees only starts and ends, and takes the device to work on the oldest images, one on each
// core. So what it measures includes whatever holds the device up, such as a slow network. Times
// must not go back.
class Workload {
 public:
  explicit Workload(int cores = 1) : cores_(cores) {}

  void Start(Clock::time_point now, const void* batch, int images, Seconds per_image);
  // Returns the time that it took of one core for each image.
  Seconds Finish(Clock::time_point now, const void* batch);

  int batches() const { return static_cast<int>(running_.size()); }
  int images() const;
  // Until all should be done. A batch that is overdue is expected to take as much longer again.
  Seconds Backlog(Clock::time_point now);
  // Whether one has been the oldest for `patience` and ten times as long as all should have taken.
  bool Stuck(Clock::time_point now, Seconds patience) const;
  // The share of the cores that was at work over about the last two seconds.
  double Load(Clock::time_point now);

 private:
  struct Running {
    const void* batch;
    int images;
    Seconds per_image;
    Seconds served{};  // Summed over cores.
  };

  void Advance(Clock::time_point now);

  int cores_;
  std::vector<Running> running_;  // Oldest first.
  Clock::time_point advanced_;
  Clock::time_point progressed_;
  double load_ = 0;
};

// The next estimate of a duration. It follows a large fall at once, since a device that is thought
// slow gets little work to prove otherwise, and is moved only so far by one long stall.
Seconds Blend(Seconds estimate, Seconds sample);

}  // namespace yolo::server

#endif  // YOLO_SERVER_SCHEDULER_WORKLOAD_H_

#ifndef YOLO_SERVER_FARM_AUDIT_SCHEDULE_H_
#define YOLO_SERVER_FARM_AUDIT_SCHEDULE_H_

#include <algorithm>
#include <random>

#include "system/clock.h"

namespace yolo::server {

// Which of one card's answers the CPU computes again: at least one in `every`, as far as the budget
// allows. The gaps vary, so that no camera, core or place in a batch is always passed over.
class AuditSchedule {
 public:
  // `every` is 0 for none.
  explicit AuditSchedule(int every) : every_(every) {}

  // For each answer. After true, no other is picked until Finish.
  bool Pick(Clock::time_point now) {
    countdown_ = std::max(countdown_ - 1, 0);
    if (every_ == 0 || countdown_ > 0 || now < rested_) return false;
    countdown_ = std::uniform_int_distribution(every_ / 2 + 1, every_)(random_);
    rested_ = Clock::time_point::max();
    return true;
  }

  // `share` is the most of the time that this card's audits may take.
  void Finish(Clock::time_point now, Seconds took, double share) {
    rested_ = After(now, took * (1 / share - 1));
  }

 private:
  const int every_;
  int countdown_ = 0;
  Clock::time_point rested_;
  std::minstd_rand random_;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_FARM_AUDIT_SCHEDULE_H_

// Whether there is room for one more request.
#ifndef YOLO_SERVER_SCHEDULER_ADMISSION_H_
#define YOLO_SERVER_SCHEDULER_ADMISSION_H_

#include <cstdint>

#include "absl/status/status.h"

namespace yolo::server {

// An amount of accepted, unanswered work, or the limit on it.
struct QueueSize {
  int requests = 0;
  int64_t bytes = 0;

  bool operator==(const QueueSize&) const = default;
};

// RESOURCE_EXHAUSTED, naming the flag behind the limit, unless a request of `bytes` fits. An empty
// queue takes a request of any size, so a retry can always succeed in the end.
absl::Status Admit(int64_t bytes, const QueueSize& queued, const QueueSize& limit);

}  // namespace yolo::server

#endif  // YOLO_SERVER_SCHEDULER_ADMISSION_H_

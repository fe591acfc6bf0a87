// Whether to accept one more request.
#ifndef YOLO_SERVER_SCHEDULER_ADMISSION_H_
#define YOLO_SERVER_SCHEDULER_ADMISSION_H_

#include <array>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "server/scheduler/batch_policy.h"

namespace yolo::server {

// An amount of accepted, unanswered work, or the limit on it.
struct QueueSize {
  int requests = 0;
  int64_t bytes = 0;

  bool operator==(const QueueSize&) const = default;
};

struct Backlog : QueueSize {
  Seconds work{};  // The sum of their costs.
};
using Backlogs = std::array<Backlog, kPriorities>;

QueueSize Total(const Backlogs& backlogs);

// Whether so many more bytes fit. Bulk work has half of the limit, and live work never loses more
// than that to it.
bool HasRoom(Priority priority, int64_t bytes, const Backlogs& backlogs, const QueueSize& limit);

struct Demand {
  Seconds cost;     // By how much one request delays the next, when all devices are at work.
  Seconds latency;  // If it were alone. Infinite if no device can run it.
};

Demand DemandOf(const ServedModel& model, std::span<const DeviceView> devices);

// RESOURCE_EXHAUSTED if the request does not fit, naming the flag behind the limit, or if those
// ahead of it would make it miss its deadline. Bulk requests may fill only half of the queue. An
// empty queue takes any request, so a retry can always succeed in the end.
absl::Status Admit(const Request& request, const Demand& demand, Clock::time_point now,
                   const Backlogs& backlogs, const QueueSize& limit);

}  // namespace yolo::server

#endif  // YOLO_SERVER_SCHEDULER_ADMISSION_H_

// Which decoded frames run next, and where.
#ifndef YOLO_SERVER_SCHEDULER_BATCH_POLICY_H_
#define YOLO_SERVER_SCHEDULER_BATCH_POLICY_H_

#include <optional>
#include <span>
#include <vector>

#include "server/scheduler/request.h"

namespace yolo::server {

// A batch grows no longer than this, unless that would leave one of the device's cores without an
// image.
constexpr Seconds kLongestBatch(0.025);

constexpr Seconds kWaitForStruck(3);

struct DeviceView {
  // On one core, with the rests of a hot card. Infinite if the device cannot run the model now.
  Seconds TimeFor(const ServedModel& model) const;

  int index = 0;
  uint64_t tenure = 0;  // 0 while it takes no work.
  int lanes = 1;
  int free_lanes = 1;
  bool live_lane =
      false;  // Bulk work has filled a card's lanes, and one live batch may overtake it.
  int cores = 1;
  int max_batch = 1;
  double duty = 1;  // The share of the time that it may work.
  bool idle = true;
  Seconds backlog{};  // Until it should have finished what it has.
};

struct Situation {
  Clock::time_point now;
  std::span<const DeviceView> devices;  // The CPU, then the cards.
  std::span<Request* const> ready;      // By priority, and then oldest first.
  // Requests that are waiting to be decoded, or being decoded.
  int undecoded = 0;
  int undecoded_live = 0;
  Seconds max_queue_delay{};
};

struct BatchChoice {
  int device = 0;
  std::vector<Request*> requests;  // All of one model and priority.
  bool alone = false;              // The device must get nothing else until this has ended.
};

// The batch to start now, if any.
//
// Each frame in turn is pencilled in where it would finish first. A free lane takes what was
// pencilled in for its device, and never waits for more. The CPU gets a frame only if no card can
// take it, meet its deadline or start it within the limit on queue delay.
//
// A frame that has struck a card is kept from the last working one, and after kMaxStruck goes to
// the CPU. If that takes no work, it runs alone, which settles the blame: on a card that it has
// struck, or after kWaitForStruck on another that is not the last. One on trial goes to a card that
// it has struck.
std::optional<BatchChoice> ChooseBatch(const Situation& situation);

// Whether any device may take the request, however busy it is.
bool HasDevice(const Request& request, std::span<const DeviceView> devices, Clock::time_point now);

}  // namespace yolo::server

#endif  // YOLO_SERVER_SCHEDULER_BATCH_POLICY_H_

#include "server/scheduler/admission.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "system/status.h"

namespace yolo::server {
namespace {

// Work that ends just too late is wasted, so the wait is overestimated.
constexpr double kCaution = 1.25;

absl::Status Fits(int64_t bytes, const QueueSize& queued, const QueueSize& limit,
                  const char* part) {
  const auto full = [&](const std::string& cause, const char* flag) {
    return absl::ResourceExhaustedError(absl::StrCat(
        part, " is full: ", cause, ". Retry after a pause, or raise the server's ", flag, "."));
  };
  if (queued.requests == 0) return absl::OkStatus();
  if (queued.requests >= limit.requests) {
    return full("it has reached its limit of requests, " + WithCommas(limit.requests),
                "--max-queue-requests");
  }
  if (queued.bytes + bytes > limit.bytes) {
    return full(absl::StrCat("it holds ", WithCommas(queued.bytes), " of ", WithCommas(limit.bytes),
                             " bytes, and this request has ", WithCommas(bytes)),
                "--max-queue-bytes");
  }
  return absl::OkStatus();
}

// A lone bulk image may exceed its half.
QueueSize Counted(const Backlogs& backlogs, const QueueSize& limit) {
  return {Total(backlogs).requests,
          backlogs[kLive].bytes + std::min(backlogs[kBulk].bytes, limit.bytes / 2)};
}

}  // namespace

QueueSize Total(const Backlogs& backlogs) {
  return {backlogs[kLive].requests + backlogs[kBulk].requests,
          backlogs[kLive].bytes + backlogs[kBulk].bytes};
}

bool HasRoom(Priority priority, int64_t bytes, const Backlogs& backlogs, const QueueSize& limit) {
  return Counted(backlogs, limit).bytes + bytes <= limit.bytes &&
         (priority == kLive || backlogs[kBulk].bytes + bytes <= limit.bytes / 2);
}

Demand DemandOf(const ServedModel& model, std::span<const DeviceView> devices) {
  double images_per_second = 0;
  Seconds quickest(INFINITY);
  for (const DeviceView& device : devices) {
    const Seconds time = device.TimeFor(model);
    images_per_second +=
        device.cores / (device.index == kCpu ? time + model.decode_time : time).count();
    quickest = std::min(quickest, time);
  }
  return {std::max(model.decode_time / devices[kCpu].cores, Seconds(1 / images_per_second)),
          model.decode_time + quickest};
}

absl::Status Admit(const Request& request, const Demand& demand, Clock::time_point now,
                   const Backlogs& backlogs, const QueueSize& limit) {
  if (std::isinf(demand.latency.count())) {
    return absl::UnavailableError(
        "No card can run this model now, and the server has --cards require. `yolo-client status` "
        "says why. Retry, on another server if possible.");
  }
  RETURN_IF_ERROR(Fits(request.bytes, Counted(backlogs, limit), limit, "The queue"));
  Seconds ahead = backlogs[kLive].work;
  if (request.priority == kBulk) {
    RETURN_IF_ERROR(Fits(request.bytes, backlogs[kBulk],
                         {(limit.requests + 1) / 2, limit.bytes / 2},
                         "The half of the queue that bulk requests may use"));
    ahead += backlogs[kBulk].work;
  }
  if (ahead >= demand.latency && kCaution * ahead + demand.latency > request.deadline - now) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("The server has %.0f ms of work queued, and would miss this deadline. "
                        "Retry after a pause, or allow longer.",
                        1e3 * ahead.count()));
  }
  return absl::OkStatus();
}

}  // namespace yolo::server

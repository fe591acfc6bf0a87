#include "server/scheduler/admission.h"

#include "system/status.h"

namespace yolo::server {
namespace {

absl::Status Full(const std::string& cause, const char* flag) {
  return absl::ResourceExhaustedError(absl::StrCat(
      "The queue is full: ", cause, ". Retry after a pause, or raise the server's ", flag, "."));
}

}  // namespace

absl::Status Admit(int64_t bytes, const QueueSize& queued, const QueueSize& limit) {
  if (queued.requests >= limit.requests) {
    return Full("it has reached its limit of requests, " + WithCommas(limit.requests),
                "--max-queue-requests");
  }
  if (queued.requests > 0 && queued.bytes + bytes > limit.bytes) {
    return Full(absl::StrCat("it holds ", WithCommas(queued.bytes), " of ", WithCommas(limit.bytes),
                             " bytes, and this request has ", WithCommas(bytes)),
                "--max-queue-bytes");
  }
  return absl::OkStatus();
}

}  // namespace yolo::server

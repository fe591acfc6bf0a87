// The client's decisions, apart from the network and the clock.
#ifndef YOLO_CLIENT_POLICY_H_
#define YOLO_CLIENT_POLICY_H_

#include <chrono>
#include <optional>
#include <string_view>

#include "absl/status/status.h"

namespace yolo::client {

// Whether a gRPC target means this machine, which no proxy could reach on our behalf.
bool IsOnThisMachine(std::string_view address);

// For one request.
class RetryPolicy {
 public:
  // A `patient` one never gives up on an unavailable server.
  explicit RetryPolicy(bool patient = false) : patient_(patient) {}

  // How long to wait before the next attempt, or nothing if there should be none.
  std::optional<std::chrono::milliseconds> PauseAfter(absl::StatusCode failure);
  // Whether to send again at once what an unready server refused. Calls take replicas in turn, so
  // the next may be ready. gRPC's own health checking would pass over unready ones, but in 1.51 it
  // can crash the client when no replica is reachable.
  bool TryNextReplica();

 private:
  bool patient_;
  int times_full_ = 0;
  int times_refused_ = 0;
  int times_unavailable_ = 0;
};

}  // namespace yolo::client

#endif  // YOLO_CLIENT_POLICY_H_

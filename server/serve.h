#ifndef YOLO_SERVER_SERVE_H_
#define YOLO_SERVER_SERVE_H_

#include "absl/status/status.h"
#include "server/config.h"

namespace yolo::server {

// A server's whole life: loads and warms the models, listens, and after SIGTERM or SIGINT answers
// what it has accepted and returns. Fails only at start-up. Call it while the process has one
// thread.
absl::Status Serve(const Config& config);

}  // namespace yolo::server

#endif  // YOLO_SERVER_SERVE_H_

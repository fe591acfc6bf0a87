// Puts a server under load, from one thread and at little cost for each request.
#ifndef YOLO_CLIENT_CLI_LOAD_H_
#define YOLO_CLIENT_CLI_LOAD_H_

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "client/client.h"

namespace yolo::client {

struct Load {
  bool classify = false;
  std::vector<std::string> requests;  // Serialised. They are sent in turn.
  // With a rate, requests go out on schedule, however many are unanswered. Otherwise each answer
  // brings the next, with `jobs` in flight.
  double per_second = 0;
  int jobs = 1;
  std::chrono::duration<double> warm_up{};
  std::chrono::duration<double> duration{};
  std::chrono::milliseconds deadline{};
};

struct LoadResult {
  // Of the answers that came within `duration`.
  int64_t images = 0;
  std::map<std::string, int64_t> by_device;
  bool simulated = false;
  // Of the calls that were due within it, however late they ended, and counted from when they were
  // due. So no stall is hidden, on either side.
  std::vector<double> latencies_ms;  // Sorted.
  std::map<absl::StatusCode, int64_t> failures;
  // Of any call at all, except one that was refused or too late.
  absl::Status fault;
};

// Never retries.
LoadResult RunLoad(const Client& client, const Load& load);

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_LOAD_H_

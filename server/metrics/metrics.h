#ifndef YOLO_SERVER_METRICS_METRICS_H_
#define YOLO_SERVER_METRICS_METRICS_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "prometheus/metric_family.h"
#include "prometheus/registry.h"
#include "server/models/model_store.h"
#include "server/scheduler/scheduler.h"

namespace yolo::server {

// Everything that /metrics shows; docs/server.md lists it. The constructor makes every series, so
// recording allocates nothing and no request can add a label value. Thread-safe.
class Metrics {
 public:
  Metrics(const ModelStore& store, std::span<const device::DeviceInfo> devices);
  ~Metrics();

  // `request.model` is null if the request named none of the store's.
  void RecordRequest(const Request& request, absl::StatusCode code);
  void RecordBatch(const ServedModel& model, int device, std::span<device::Job* const> jobs);

  std::vector<prometheus::MetricFamily> Collect(const Scheduler::Snapshot& scheduler) const;

 private:
  struct ModelSeries;

  prometheus::Registry registry_;
  // By model name. The empty name has only the counts of requests.
  absl::flat_hash_map<std::string, std::unique_ptr<ModelSeries>> models_;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_METRICS_METRICS_H_

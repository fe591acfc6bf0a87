#ifndef YOLO_SERVER_METRICS_METRICS_H_
#define YOLO_SERVER_METRICS_METRICS_H_

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "prometheus/metric_family.h"
#include "server/farm/farm.h"
#include "server/models/model_store.h"
#include "server/scheduler/scheduler.h"
#include "system/tls.h"

namespace yolo::server {

class ModelSeries;

// Everything that /metrics shows; docs/metrics.md lists it. Label values come from the models and
// devices, never from a request. Thread-safe.
class Metrics {
 public:
  // `request.model` is null if the request named none of the store's.
  void RecordRequest(const Request& request, absl::StatusCode code);
  void RecordBatch(const ServedModel& model, const device::DeviceInfo& device,
                   std::span<device::Job* const> jobs);
  void RecordDrop(const ServedModel& model);
  void CountStreams(int change) { streams_ += change; }

  // Forgets models that the store no longer has. `tls` is null without TLS.
  std::vector<prometheus::MetricFamily> Collect(const ModelStore& store,
                                                const Scheduler::Snapshot& scheduler,
                                                const Farm& farm, const Tls* tls, bool ready);

 private:
  std::shared_ptr<ModelSeries> SeriesOf(const std::string& model);

  const Seconds started_ = std::chrono::system_clock::now().time_since_epoch();
  std::atomic<int> streams_ = 0;
  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<ModelSeries>> models_;  // Guarded by mutex_.
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_METRICS_METRICS_H_

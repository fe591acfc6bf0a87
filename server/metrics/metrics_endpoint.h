#ifndef YOLO_SERVER_METRICS_METRICS_ENDPOINT_H_
#define YOLO_SERVER_METRICS_METRICS_ENDPOINT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "prometheus/exposer.h"
#include "server/address.h"
#include "server/metrics/metrics.h"
#include "server/scheduler/scheduler.h"

namespace yolo::server {

// Answers GET /metrics, on threads of its own, for as long as it lives.
class MetricsEndpoint {
 public:
  // `metrics` and `scheduler` must outlive the result.
  static absl::StatusOr<MetricsEndpoint> Start(const Address& address, const Metrics& metrics,
                                               const Scheduler& scheduler);

  MetricsEndpoint(MetricsEndpoint&&) = default;
  ~MetricsEndpoint();

  // With the port that was really taken.
  const Address& address() const { return address_; }

 private:
  MetricsEndpoint() = default;

  Address address_;
  std::shared_ptr<prometheus::Collectable> source_;  // The exposer holds it only weakly.
  std::unique_ptr<prometheus::Exposer> exposer_;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_METRICS_METRICS_ENDPOINT_H_

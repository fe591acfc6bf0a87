#ifndef YOLO_SERVER_METRICS_METRICS_ENDPOINT_H_
#define YOLO_SERVER_METRICS_METRICS_ENDPOINT_H_

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "prometheus/exposer.h"
#include "prometheus/metric_family.h"
#include "system/address.h"

namespace yolo::server {

// Answers GET /metrics, on threads of its own, for as long as it lives.
class MetricsEndpoint {
 public:
  using Collect = std::function<std::vector<prometheus::MetricFamily>()>;

  static absl::StatusOr<MetricsEndpoint> Start(const Address& address, Collect collect);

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

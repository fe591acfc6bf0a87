#ifndef YOLO_SERVER_METRICS_SCRAPE_H_
#define YOLO_SERVER_METRICS_SCRAPE_H_

#include <string>
#include <vector>

#include "prometheus/metric_family.h"

namespace yolo::server {

// The answer to one scrape, for values that are worked out only when somebody asks.
class Scrape {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;
  struct Family {
    const char* name;
    prometheus::MetricType type;  // Counter or Gauge.
    const char* help;
  };

  void Add(const Family& family, const Labels& labels, double value);

  std::vector<prometheus::MetricFamily> families;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_METRICS_SCRAPE_H_

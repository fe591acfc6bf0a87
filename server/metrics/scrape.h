#ifndef YOLO_SERVER_METRICS_SCRAPE_H_
#define YOLO_SERVER_METRICS_SCRAPE_H_

#include <string>
#include <vector>

#include "prometheus/metric_family.h"

namespace yolo::server {

// The answer to one scrape. It is put together anew each time, so what has gone leaves no series.
class Scrape {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;
  struct Family {
    const char* name;
    prometheus::MetricType type;
    const char* help;
  };

  void Add(const Family& family, const Labels& labels, double value);
  void Add(const Family& family, const Labels& labels, prometheus::ClientMetric metric);

  std::vector<prometheus::MetricFamily> families;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_METRICS_SCRAPE_H_

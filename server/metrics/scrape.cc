#include "server/metrics/scrape.h"

#include <algorithm>

namespace yolo::server {

void Scrape::Add(const Family& family, const Labels& labels, double value) {
  // The family's type decides which of the two is read.
  Add(family, labels, {.counter = {value}, .gauge = {value}});
}

void Scrape::Add(const Family& family, const Labels& labels, prometheus::ClientMetric metric) {
  auto found = std::ranges::find(families, family.name, &prometheus::MetricFamily::name);
  if (found == families.end()) {
    found = families.insert(found, {.name = family.name, .help = family.help, .type = family.type});
  }
  metric.label = labels;
  found->metric.push_back(std::move(metric));
}

}  // namespace yolo::server

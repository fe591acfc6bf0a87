#include "server/metrics/scrape.h"

#include <algorithm>

namespace yolo::server {

void Scrape::Add(const Family& family, const Labels& labels, double value) {
  auto found = std::ranges::find(families, family.name, &prometheus::MetricFamily::name);
  if (found == families.end()) {
    found = families.insert(found, {.name = family.name, .help = family.help, .type = family.type});
  }
  // The family's type decides which of the two is read.
  found->metric.push_back({.label = labels, .counter = {value}, .gauge = {value}});
}

}  // namespace yolo::server

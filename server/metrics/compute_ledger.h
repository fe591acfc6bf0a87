#ifndef YOLO_SERVER_METRICS_COMPUTE_LEDGER_H_
#define YOLO_SERVER_METRICS_COMPUTE_LEDGER_H_

#include <chrono>
#include <cstdint>
#include <mutex>
#include <vector>

#include "device/device.h"
#include "model/network.h"
#include "server/metrics/scrape.h"

namespace yolo::server {

// The time and operations that one model has taken on one device, in all and by layer.
//
// An image costs one lock and one pass over an array, however many layers there are: counters and
// rates are derived when they are scraped. Thread-safe.
class ComputeLedger {
 public:
  // `labels` go on every series.
  ComputeLedger(const model::Network& network, const Scrape::Labels& labels);

  void Record(const device::Job& job);
  void AddTo(Scrape& scrape) const;

 private:
  // The whole network, or one layer.
  struct Part {
    Scrape::Labels labels;
    double operations_in_full = 0;
  };
  struct Work {
    double seconds = 0;
    double operations = 0;
  };
  struct Account {
    Work total;
    Work recent_mean;
  };

  std::vector<Part> parts_;  // The network, then its layers.

  mutable std::mutex mutex_;  // Guards the fields below.
  int64_t images_ = 0;
  std::vector<Account> accounts_;  // Parallel to parts_.
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_METRICS_COMPUTE_LEDGER_H_

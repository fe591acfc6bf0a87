#include "server/metrics/compute_ledger.h"

#include <algorithm>

namespace yolo::server {
namespace {

using enum prometheus::MetricType;

// The recent mean is a plain one at first, and then gives the newest image one part in this many.
constexpr int64_t kRecentImages = 16;

struct Families {
  Scrape::Family seconds;
  Scrape::Family operations;
  Scrape::Family gops;
};

constexpr Families kNetwork = {
    {"yolo_network_seconds_total", Counter, "Time spent in a model's layers, summed over images."},
    {"yolo_network_operations_total", Counter, "Operations done; a multiply-accumulate is two."},
    {"yolo_network_gops", Gauge, "Billions of operations per second within each recent image."},
};
constexpr Families kLayer = {
    {"yolo_layer_seconds_total", Counter, "Time spent in one layer, summed over images."},
    {"yolo_layer_operations_total", Counter, "Operations done in one layer."},
    {"yolo_layer_gops", Gauge, "Billions of operations per second in one layer, recently."},
};

}  // namespace

ComputeLedger::ComputeLedger(const model::Network& network, const Scrape::Labels& labels) {
  parts_.push_back({labels, 2.0 * network.Macs()});
  for (const model::Layer& layer : network.layers) {
    Part& part = parts_.emplace_back(Part{labels, 2.0 * network.Macs(layer)});
    part.labels.push_back({"layer", layer.name});
    part.labels.push_back({"kind", model::KindName(network, layer)});
  }
  accounts_.resize(parts_.size());
}

void ComputeLedger::Record(const device::Job& job) {
  const std::lock_guard lock(mutex_);
  const double weight = 1.0 / std::min(++images_, kRecentImages);
  const auto add = [&](size_t part, std::chrono::duration<double> taken, double operations) {
    auto& [total, recent] = accounts_[part];
    total.seconds += taken.count();
    total.operations += operations;
    recent.seconds += (taken.count() - recent.seconds) * weight;
    recent.operations += (operations - recent.operations) * weight;
  };
  double all = parts_[0].operations_in_full;
  for (size_t i = 0; i < job.layer_times.size(); ++i) {
    const double in_full = parts_[i + 1].operations_in_full;
    const double done = job.layer_portions.empty() ? in_full : in_full * job.layer_portions[i];
    add(i + 1, job.layer_times[i], done);
    all += done - in_full;
  }
  add(0, job.network_time, all);
}

void ComputeLedger::AddTo(Scrape& scrape) const {
  std::unique_lock lock(mutex_);
  const std::vector<Account> accounts = accounts_;
  lock.unlock();

  for (size_t i = 0; i < parts_.size(); ++i) {
    const auto& [labels, operations_in_full] = parts_[i];
    const auto& [total, recent] = accounts[i];
    const Families& families = i == 0 ? kNetwork : kLayer;
    scrape.Add(families.seconds, labels, total.seconds);
    if (operations_in_full == 0) continue;
    scrape.Add(families.operations, labels, total.operations);
    if (recent.seconds > 0)
      scrape.Add(families.gops, labels, recent.operations / recent.seconds / 1e9);
  }
}

}  // namespace yolo::server

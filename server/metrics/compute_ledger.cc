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
  times_.resize(parts_.size());
}

void ComputeLedger::Record(const device::Job& job) {
  const std::lock_guard lock(mutex_);
  const double weight = 1.0 / std::min(++images_, kRecentImages);
  const auto add = [weight](Time& time, std::chrono::duration<double> taken) {
    time.total += taken;
    time.recent_mean += (taken - time.recent_mean) * weight;
  };
  add(times_[0], job.network_time);
  for (size_t i = 0; i < job.layer_times.size(); ++i) add(times_[i + 1], job.layer_times[i]);
}

void ComputeLedger::AddTo(Scrape& scrape) const {
  std::unique_lock lock(mutex_);
  const int64_t images = images_;
  const std::vector<Time> times = times_;
  lock.unlock();

  for (size_t i = 0; i < parts_.size(); ++i) {
    const auto& [labels, operations] = parts_[i];
    const Families& families = i == 0 ? kNetwork : kLayer;
    scrape.Add(families.seconds, labels, times[i].total.count());
    if (operations == 0) continue;
    scrape.Add(families.operations, labels, operations * images);
    if (const double seconds = times[i].recent_mean.count(); seconds > 0) {
      scrape.Add(families.gops, labels, operations / seconds / 1e9);
    }
  }
}

}  // namespace yolo::server

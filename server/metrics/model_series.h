#ifndef YOLO_SERVER_METRICS_MODEL_SERIES_H_
#define YOLO_SERVER_METRICS_MODEL_SERIES_H_

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "prometheus/histogram.h"
#include "server/metrics/compute_ledger.h"
#include "server/scheduler/request.h"

namespace yolo::server {

// The requests and batches of one model's name, through all its versions. Thread-safe.
class ModelSeries {
 public:
  // The empty name has only counts of requests.
  explicit ModelSeries(std::string name) : name_(std::move(name)) {}

  void RecordRequest(const Request& request, absl::StatusCode code);
  void RecordDrop() { ++drops_; }
  // An empty batch only makes the device's series.
  void RecordBatch(const ServedModel& model, const device::DeviceInfo& device,
                   std::span<device::Job* const> jobs);
  void AddTo(Scrape& scrape) const;

 private:
  // The last also stands for every code that is not listed.
  using enum absl::StatusCode;
  static constexpr std::array kCodes = {
      kOk,         kCancelled,   kInvalidArgument, kDeadlineExceeded, kNotFound, kResourceExhausted,
      kOutOfRange, kUnavailable, kUnauthenticated, kInternal};

  struct AtPriority {
    AtPriority();
    void AddTo(const Scrape::Labels& labels, bool timed, Scrape& scrape) const;

    std::array<std::atomic<int64_t>, kCodes.size()> requests{};
    std::deque<prometheus::Histogram> durations;  // Each stage's, and then their sum.
  };

  struct OnDevice {
    OnDevice(const ServedModel& model, const device::DeviceInfo& device);

    std::string digest;
    const std::vector<model::Layer> layers;
    const Scrape::Labels labels;
    prometheus::Histogram batch_sizes{{1, 2, 4, 8, 16, 32}};
    ComputeLedger ledger;
  };

  const std::string name_;
  std::array<AtPriority, kPriorities> priorities_;
  std::atomic<int64_t> drops_ = 0;

  mutable std::mutex mutex_;
  std::map<std::pair<std::string, bool>, std::shared_ptr<OnDevice>> devices_;  // Guarded by mutex_.
};

prometheus::ClientMetric::Label PriorityLabel(Priority priority);
// `device` and `simulated`.
Scrape::Labels DeviceLabels(const device::DeviceInfo& device);

}  // namespace yolo::server

#endif  // YOLO_SERVER_METRICS_MODEL_SERIES_H_

#include "server/metrics/model_series.h"

#include <algorithm>
#include <functional>

namespace yolo::server {
namespace {

using enum prometheus::MetricType;

struct Stage {
  const char* name;
  Clock::duration StageTimes::*time;
};
constexpr std::array<Stage, 4> kStages = {{{"queue", &StageTimes::queue},
                                           {"decode", &StageTimes::decode},
                                           {"network", &StageTimes::network},
                                           {"head", &StageTimes::head}}};

Scrape::Labels With(Scrape::Labels labels, prometheus::ClientMetric::Label label) {
  labels.push_back(std::move(label));
  return labels;
}

}  // namespace

prometheus::ClientMetric::Label PriorityLabel(Priority priority) {
  return {"priority", priority == kLive ? "live" : "bulk"};
}

Scrape::Labels DeviceLabels(const device::DeviceInfo& device) {
  return {{"device", device.name}, {"simulated", device.simulated ? "true" : "false"}};
}

ModelSeries::OnDevice::OnDevice(const ServedModel& model, const device::DeviceInfo& device)
    : digest(model.digest),
      layers(model.network.layers),
      labels(With(DeviceLabels(device), {"model", model.name})),
      ledger(model.network, labels) {}

ModelSeries::AtPriority::AtPriority() {
  const prometheus::Histogram::BucketBoundaries seconds = {
      0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.0075, 0.01, 0.015, 0.025,
      0.05,   0.075,   0.1,    0.25,  0.5,    1,     2.5,    5,    10};
  for (size_t i = 0; i <= kStages.size(); ++i) durations.emplace_back(seconds);
}

void ModelSeries::AtPriority::AddTo(const Scrape::Labels& labels, bool timed,
                                    Scrape& scrape) const {
  for (size_t i = 0; i < kCodes.size(); ++i) {
    scrape.Add({"yolo_requests_total", Counter,
                "Images that have been answered or refused, by gRPC status code."},
               With(labels, {"code", absl::StatusCodeToString(kCodes[i])}), requests[i]);
  }
  if (!timed) return;
  scrape.Add({"yolo_request_duration_seconds", Histogram,
              "Time that successful requests spent in the server."},
             labels, durations.back().Collect());
  for (size_t i = 0; i < kStages.size(); ++i) {
    scrape.Add({"yolo_stage_duration_seconds", Histogram,
                "Time that successful requests spent in each stage."},
               With(labels, {"stage", kStages[i].name}), durations[i].Collect());
  }
}

void ModelSeries::RecordRequest(const Request& request, absl::StatusCode code) {
  auto& [requests, durations] = priorities_[request.priority];
  ++requests[std::find(kCodes.begin(), kCodes.end() - 1, code) - kCodes.begin()];
  if (code != kOk) return;
  for (size_t i = 0; i < kStages.size(); ++i)
    durations[i].Observe(Seconds(request.times.*kStages[i].time).count());
  durations.back().Observe(Seconds(request.times.total()).count());
}

void ModelSeries::RecordBatch(const ServedModel& model, const device::DeviceInfo& device,
                              std::span<device::Job* const> jobs) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<OnDevice>& entry = devices_[{device.name, device.simulated}];
  // A version with other layers starts its counters again.
  if (entry == nullptr ||
      (entry->digest != model.digest && entry->layers != model.network.layers)) {
    entry = std::make_shared<OnDevice>(model, device);
  }
  entry->digest = model.digest;
  const std::shared_ptr<OnDevice> series = entry;
  lock.unlock();
  if (!jobs.empty()) series->batch_sizes.Observe(jobs.size());
  for (const device::Job* job : jobs) series->ledger.Record(*job);
}

void ModelSeries::AddTo(Scrape& scrape) const {
  for (const Priority priority : {kLive, kBulk}) {
    const AtPriority& series = priorities_[priority];
    // Many servers never see a bulk request, and are spared its series.
    if (priority == kLive || std::ranges::any_of(series.requests, std::identity()))
      series.AddTo({{"model", name_}, PriorityLabel(priority)}, /*timed=*/!name_.empty(), scrape);
  }
  if (name_.empty()) return;
  scrape.Add({"yolo_stream_dropped_frames_total", Counter, "Frames that gave way to a newer one."},
             {{"model", name_}}, drops_);
  std::unique_lock lock(mutex_);
  const auto devices = devices_;
  lock.unlock();
  for (const auto& [key, series] : devices) {
    scrape.Add({"yolo_batch_size", Histogram, "Images in each batch."}, series->labels,
               series->batch_sizes.Collect());
    series->ledger.AddTo(scrape);
  }
}

}  // namespace yolo::server

#include "server/metrics/metrics.h"

#include <algorithm>
#include <array>
#include <deque>

#include "prometheus/counter.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "server/metrics/compute_ledger.h"
#include "server/metrics/scrape.h"

namespace yolo::server {
namespace {

using enum absl::StatusCode;
using Buckets = prometheus::Histogram::BucketBoundaries;
constexpr auto kGauge = prometheus::MetricType::Gauge;

// The last also stands for every code that is not listed.
constexpr std::array kCodes = {kOk,       kCancelled,         kInvalidArgument, kDeadlineExceeded,
                               kNotFound, kResourceExhausted, kOutOfRange,      kUnavailable,
                               kInternal};

struct Stage {
  const char* name;
  Clock::duration StageTimes::*time;
};
constexpr std::array<Stage, 4> kStages = {{{"queue", &StageTimes::queue},
                                           {"decode", &StageTimes::decode},
                                           {"network", &StageTimes::network},
                                           {"head", &StageTimes::head}}};

Buckets SecondsBuckets() {
  return {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.0075, 0.01, 0.015, 0.025,
          0.05,   0.075,   0.1,    0.25,  0.5,    1,     2.5,    5,    10};
}

double Seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

// The registry merges families of one name, so each of these makes its family or joins it.
prometheus::Counter* AddCounter(prometheus::Registry& registry, const char* name, const char* help,
                                const prometheus::Labels& labels) {
  return &prometheus::BuildCounter().Name(name).Help(help).Register(registry).Add(labels);
}

prometheus::Histogram* AddHistogram(prometheus::Registry& registry, const char* name,
                                    const char* help, const prometheus::Labels& labels,
                                    const Buckets& bounds) {
  return &prometheus::BuildHistogram().Name(name).Help(help).Register(registry).Add(labels, bounds);
}

void AddInfo(prometheus::Registry& registry, const char* name, const char* help,
             const prometheus::Labels& labels) {
  prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add(labels).Set(1);
}

}  // namespace

struct Metrics::ModelSeries {
  ModelSeries(prometheus::Registry& registry, const std::string& model) {
    for (const absl::StatusCode code : kCodes) {
      requests.push_back(
          AddCounter(registry, "yolo_requests_total",
                     "Detect and Classify calls that have ended, by gRPC status code.",
                     {{"model", model}, {"code", absl::StatusCodeToString(code)}}));
    }
    if (model.empty()) return;
    duration = AddHistogram(registry, "yolo_request_duration_seconds",
                            "Time that successful requests spent in the server.",
                            {{"model", model}}, SecondsBuckets());
    for (const Stage& stage : kStages) {
      stages.push_back(AddHistogram(registry, "yolo_stage_duration_seconds",
                                    "Time that successful requests spent in each stage.",
                                    {{"model", model}, {"stage", stage.name}}, SecondsBuckets()));
    }
  }

  void AddDevice(prometheus::Registry& registry, const ServedModel& model,
                 const std::string& device) {
    batch_sizes.push_back(AddHistogram(registry, "yolo_batch_size", "Images in each batch.",
                                       {{"model", model.name}, {"device", device}},
                                       {1, 2, 4, 8, 16, 32}));
    ledgers.emplace_back(model.network, Scrape::Labels{{"model", model.name}, {"device", device}});
  }

  std::vector<prometheus::Counter*> requests;  // Parallel to kCodes.
  prometheus::Histogram* duration = nullptr;
  std::vector<prometheus::Histogram*> stages;       // Parallel to kStages.
  std::vector<prometheus::Histogram*> batch_sizes;  // By device.
  std::deque<ComputeLedger> ledgers;                // By device.
};

Metrics::Metrics(const ModelStore& store, std::span<const device::DeviceInfo> devices) {
  AddInfo(registry_, "yolo_build_info", "The server's version.", {{"version", YOLO_VERSION}});
  for (const device::DeviceInfo& device : devices) {
    AddInfo(registry_, "yolo_device_info", "A device that runs models.",
            {{"device", device.name}, {"description", device.description}});
  }
  models_[""] = std::make_unique<ModelSeries>(registry_, "");
  for (const auto& model : store.models()) {
    AddInfo(registry_, "yolo_model_info", "A model that is being served.",
            {{"model", model->name},
             {"digest", model->digest},
             {"precision", model->precision},
             {"task", model->task()}});
    auto& series = models_[model->name] = std::make_unique<ModelSeries>(registry_, model->name);
    for (const auto& device : devices) series->AddDevice(registry_, *model, device.name);
  }
}

Metrics::~Metrics() = default;

void Metrics::RecordRequest(const Request& request, absl::StatusCode code) {
  ModelSeries& series = *(request.model ? models_.at(request.model->name) : models_.at(""));
  series.requests[std::find(kCodes.begin(), kCodes.end() - 1, code) - kCodes.begin()]->Increment();
  if (code != kOk) return;
  series.duration->Observe(Seconds(request.times.total()));
  for (size_t i = 0; i < kStages.size(); ++i) {
    series.stages[i]->Observe(Seconds(request.times.*kStages[i].time));
  }
}

void Metrics::RecordBatch(const ServedModel& model, int device,
                          std::span<device::Job* const> jobs) {
  ModelSeries& series = *models_.at(model.name);
  series.batch_sizes[device]->Observe(jobs.size());
  for (const device::Job* job : jobs) series.ledgers[device].Record(*job);
}

std::vector<prometheus::MetricFamily> Metrics::Collect(const Scheduler::Snapshot& scheduler) const {
  Scrape scrape{registry_.Collect()};
  scrape.Add({"yolo_queue_requests", kGauge, "Requests accepted and not yet answered."}, {},
             scheduler.queued.requests);
  scrape.Add({"yolo_queue_bytes", kGauge, "Size of the requests accepted and not yet answered."},
             {}, scheduler.queued.bytes);
  scrape.Add({"yolo_queue_limit_requests", kGauge, "The value of --max-queue-requests."}, {},
             scheduler.limit.requests);
  scrape.Add({"yolo_queue_limit_bytes", kGauge, "The value of --max-queue-bytes."}, {},
             scheduler.limit.bytes);
  for (const auto& [info, busy_lanes] : scheduler.devices) {
    const Scrape::Labels labels = {{"device", info.name}};
    scrape.Add({"yolo_device_lanes", kGauge, "Batches that a device can work on at once."}, labels,
               info.lanes);
    scrape.Add({"yolo_device_busy_lanes", kGauge, "Batches that a device is working on."}, labels,
               busy_lanes);
  }
  for (const auto& [name, series] : models_) {
    for (const ComputeLedger& ledger : series->ledgers) ledger.AddTo(scrape);
  }
  return std::move(scrape.families);
}

}  // namespace yolo::server

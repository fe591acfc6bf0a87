#include "server/metrics/metrics.h"

#include <algorithm>

#include "server/metrics/model_series.h"
#include "server/text.h"

namespace yolo::server {
namespace {

using enum prometheus::MetricType;

void AddQueue(const Scheduler::Snapshot& scheduler, Scrape& scrape) {
  for (const Priority priority : {kLive, kBulk}) {
    const Backlog& backlog = scheduler.backlogs[priority];
    const Scrape::Labels labels = {PriorityLabel(priority)};
    scrape.Add({"yolo_queue_requests", Gauge, "Requests accepted and not yet answered."}, labels,
               backlog.requests);
    scrape.Add({"yolo_queue_bytes", Gauge, "Size of the requests accepted and not yet answered."},
               labels, backlog.bytes);
    scrape.Add({"yolo_queue_work_seconds", Gauge, "How long it should take to answer them."},
               labels, backlog.work.count());
  }
  scrape.Add({"yolo_queue_limit_requests", Gauge, "The value of --max-queue-requests."}, {},
             scheduler.limit.requests);
  scrape.Add({"yolo_queue_limit_bytes", Gauge, "The value of --max-queue-bytes."}, {},
             scheduler.limit.bytes);
}

void AddDevice(const DeviceStatus& device, bool is_card, Scrape& scrape) {
  const auto add = [&](const Scrape::Family& family, std::optional<double> value,
                       const Scrape::Labels& more = {}) {
    Scrape::Labels labels = DeviceLabels(device.load.info);
    labels.insert(labels.end(), more.begin(), more.end());
    if (value) scrape.Add(family, labels, *value);
  };
  add({"yolo_device_info", Gauge, "A device that runs models."}, 1,
      {{"description", OneLine(device.load.info.description)}});
  for (int state = 0; state < std::ssize(kDeviceStateNames); ++state) {
    add({"yolo_device_state", Gauge, "1 for the state that a device is in."},
        state == static_cast<int>(device.state), {{"state", kDeviceStateNames[state]}});
  }
  add({"yolo_device_lanes", Gauge, "Batches that a device takes at once."}, device.load.info.lanes);
  add({"yolo_device_busy_lanes", Gauge, "Batches that a device has."}, device.load.busy_lanes);
  add({"yolo_device_load_ratio", Gauge, "The share of a device's cores that had work, lately."},
      device.load.load);
  add({"yolo_device_images_total", Counter, "Images that a device has answered."},
      device.load.images);
  add({"yolo_device_power_watts", Gauge, "Power, where there is a sensor."},
      device.readings.power_watts);
  add({"yolo_device_energy_joules_total", Counter, "Energy, where there is a sensor."},
      device.energy_joules);
  add({"yolo_device_temperature_celsius", Gauge,
       "The chip's temperature, where there is a sensor."},
      device.readings.temperature_celsius);
  if (!is_card) return;
  if (const double peak = device.load.info.core_peak_gops; peak > 0) {
    add({"yolo_device_core_peak_gops", Gauge,
         "Billions of int8 operations per second that one core of a card can reach."},
        peak);
  }
  add({"yolo_device_retries_total", Counter,
       "Images that a card failed, and that went back to the queue."},
      device.load.retries);
  add({"yolo_device_quarantines_total", Counter, "Failures of a card, at work or on being probed."},
      device.quarantines);
  constexpr Scrape::Family kAudits = {"yolo_device_audits_total", Counter,
                                      "A card's answers that the CPU has computed again."};
  add(kAudits, device.audit_matches, {{"result", "match"}});
  add(kAudits, device.audit_mismatches, {{"result", "mismatch"}});
}

}  // namespace

std::shared_ptr<ModelSeries> Metrics::SeriesOf(const std::string& model) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<ModelSeries>& series = models_[model];
  if (series == nullptr) series = std::make_shared<ModelSeries>(model);
  return series;
}

void Metrics::RecordRequest(const Request& request, absl::StatusCode code) {
  (request.model ? SeriesOf(request.model->name) : SeriesOf(""))->RecordRequest(request, code);
}

void Metrics::RecordBatch(const ServedModel& model, const device::DeviceInfo& device,
                          std::span<device::Job* const> jobs) {
  SeriesOf(model.name)->RecordBatch(model, device, jobs);
}

void Metrics::RecordDrop(const ServedModel& model) { SeriesOf(model.name)->RecordDrop(); }

std::vector<prometheus::MetricFamily> Metrics::Collect(const ModelStore& store,
                                                       const Scheduler::Snapshot& scheduler,
                                                       const Farm& farm, const Tls* tls,
                                                       bool ready) {
  const std::vector<DeviceStatus> devices = farm.Describe();
  const ModelStore::Models models = store.models();
  {
    const std::lock_guard lock(mutex_);
    absl::erase_if(models_, [&](const auto& entry) {
      return !entry.first.empty() &&
             std::ranges::count(models, entry.first, &ServedModel::name) == 0;
    });
  }
  Scrape scrape;
  scrape.Add({"yolo_build_info", Gauge, "The server's version."}, {{"version", YOLO_VERSION}}, 1);
  scrape.Add({"yolo_start_timestamp_seconds", Gauge, "When the server started."}, {},
             started_.count());
  scrape.Add({"yolo_ready", Gauge, "1 if the server has a model and a device that works."}, {},
             ready);
  scrape.Add({"yolo_cards_expected", Gauge, "1 if the server is meant to run on cards."}, {},
             farm.ExpectsCards());
  scrape.Add({"yolo_streams", Gauge, "Open DetectStream calls."}, {}, streams_);
  scrape.Add({"yolo_model_errors", Gauge, "Model files that could not be loaded."}, {},
             store.errors().size());
  if (tls != nullptr) {
    scrape.Add({"yolo_certificate_expiry_timestamp_seconds", Gauge,
                "When the certificate in use expires."},
               {}, Seconds(tls->expires.time_since_epoch()).count());
  }
  AddQueue(scheduler, scrape);
  for (const DeviceStatus& device : devices) AddDevice(device, &device != &devices[kCpu], scrape);
  SeriesOf("")->AddTo(scrape);
  for (const auto& model : models) {
    scrape.Add({"yolo_model_info", Gauge, "A model that is being served."},
               {{"model", model->name},
                {"digest", model->digest},
                {"precision", model->precision},
                {"task", model->task()}},
               1);
    const std::shared_ptr<ModelSeries> series = SeriesOf(model->name);
    series->RecordBatch(*model, devices[kCpu].load.info, {});
    series->AddTo(scrape);
  }
  return std::move(scrape.families);
}

}  // namespace yolo::server

#include "server/rpc/status_message.h"

#include "server/text.h"

namespace yolo::server {
namespace {

void WriteDevice(const DeviceStatus& status, v1::Device& device) {
  const device::DeviceInfo& info = status.load.info;
  device.set_name(info.name);
  device.set_description(OneLine(info.description));
  device.set_lanes(info.lanes);
  device.set_busy_lanes(status.load.busy_lanes);
  device.set_max_batch(info.max_batch);
  device.set_state(
      static_cast<v1::DeviceState>(v1::DEVICE_STATE_ABSENT + static_cast<int>(status.state)));
  device.set_reason(OneLine(status.reason));
  for (const std::string& model : status.unfit) device.add_unfit_models(OneLine(model));
  device.set_simulated(info.simulated);
  device.set_load(status.load.load);
  device.set_images(status.load.images);
  if (const auto watts = status.readings.power_watts) device.set_power_watts(*watts);
  if (const auto celsius = status.readings.temperature_celsius)
    device.set_temperature_celsius(*celsius);
}

}  // namespace

void WriteStatus(const Backend& backend, v1::GetStatusResponse& reply) {
  reply.set_version(YOLO_VERSION);

  for (const auto& served : backend.models.models()) {
    const model::Network& network = served->network;
    v1::Model& model = *reply.add_models();
    model.set_name(served->name);
    model.set_digest(served->digest);
    model.set_precision(served->precision);
    model.set_input_width(network.input.width);
    model.set_input_height(network.input.height);
    model.mutable_labels()->Assign(network.labels.begin(), network.labels.end());
    model.set_top_k(network.head.top_k);
    model.set_task(network.head.classifies() ? v1::TASK_CLASSIFY : v1::TASK_DETECT);
  }

  for (const std::string& error : backend.models.errors()) reply.add_model_errors(OneLine(error));
  for (const DeviceStatus& status : backend.farm.Describe())
    WriteDevice(status, *reply.add_devices());

  const Scheduler::Snapshot scheduler = backend.scheduler.snapshot();
  reply.mutable_queue()->set_requests(Total(scheduler.backlogs).requests);
  reply.mutable_queue()->set_bytes(Total(scheduler.backlogs).bytes);

  v1::Limits& limits = *reply.mutable_limits();
  limits.set_max_request_bytes(backend.limits.max_bytes);
  limits.set_max_pixels(backend.limits.max_pixels);
  limits.set_max_queue_requests(scheduler.limit.requests);
  limits.set_max_queue_bytes(scheduler.limit.bytes);
}

}  // namespace yolo::server

#include "server/rpc/status_message.h"

namespace yolo::server {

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

  const Scheduler::Snapshot scheduler = backend.scheduler.snapshot();
  for (const auto& [info, busy_lanes] : scheduler.devices) {
    v1::Device& device = *reply.add_devices();
    device.set_name(info.name);
    device.set_description(info.description);
    device.set_lanes(info.lanes);
    device.set_busy_lanes(busy_lanes);
    device.set_max_batch(info.max_batch);
  }
  reply.mutable_queue()->set_requests(scheduler.queued.requests);
  reply.mutable_queue()->set_bytes(scheduler.queued.bytes);

  v1::Limits& limits = *reply.mutable_limits();
  limits.set_max_request_bytes(backend.limits.max_bytes);
  limits.set_max_pixels(backend.limits.max_pixels);
  limits.set_max_queue_requests(scheduler.limit.requests);
  limits.set_max_queue_bytes(scheduler.limit.bytes);
}

}  // namespace yolo::server

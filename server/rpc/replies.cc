#include "server/rpc/replies.h"

namespace yolo::server {
namespace {

// Exact: a float has 24 bits, and so has the largest coordinate.
float Pixels(int32_t subpixels) { return static_cast<float>(subpixels) / hls::kSubpixels; }

float Milliseconds(Clock::duration time) {
  return std::chrono::duration<float, std::milli>(time).count();
}

template <typename Entry>
void WriteClass(const hls::Detection& found, const ServedModel& model, Entry& entry) {
  entry.set_label(model.network.labels[found.class_id]);
  entry.set_class_id(found.class_id);
  entry.set_score(static_cast<float>(found.score) / hls::kOne);
}

template <typename Reply>
void WriteSharedFields(const Request& request, Reply& reply) {
  reply.set_image_width(request.job.frame.x.original);
  reply.set_image_height(request.job.frame.y.original);
  reply.set_model(request.model->name);
  reply.set_model_digest(request.model->digest);
  reply.set_device(request.served_by->name);
  reply.set_simulated(request.served_by->simulated);

  v1::Timings& timings = *reply.mutable_timings();
  timings.set_queue_ms(Milliseconds(request.times.queue));
  timings.set_decode_ms(Milliseconds(request.times.decode));
  timings.set_network_ms(Milliseconds(request.times.network));
  timings.set_head_ms(Milliseconds(request.times.head));
  timings.set_total_ms(Milliseconds(request.times.total()));
}

}  // namespace

void WriteReply(const Request& request, v1::DetectResponse& reply) {
  const device::Job& job = request.job;
  reply.mutable_detections()->Reserve(static_cast<int>(job.detections.size()));
  for (const hls::Detection& found : job.detections) {
    v1::Detection& detection = *reply.add_detections();
    WriteClass(found, *request.model, detection);
    v1::Box& box = *detection.mutable_box();
    box.set_x(Pixels(found.box.left));
    box.set_y(Pixels(found.box.top));
    box.set_width(Pixels(found.box.right - found.box.left));
    box.set_height(Pixels(found.box.bottom - found.box.top));
  }
  reply.set_top_k_reached(job.top_k_reached);
  WriteSharedFields(request, reply);
}

void WriteReply(const Request& request, v1::ClassifyResponse& reply) {
  for (const hls::Detection& found : request.job.detections) {
    WriteClass(found, *request.model, *reply.add_classes());
  }
  WriteSharedFields(request, reply);
}

}  // namespace yolo::server

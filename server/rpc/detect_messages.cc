#include "server/rpc/detect_messages.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <optional>

#include "image/prepare.h"
#include "server/text.h"
#include "system/status.h"

namespace yolo::server {
namespace {

constexpr float kDefaultThreshold = 0.25F;
constexpr float kDefaultIou = 0.45F;
constexpr int kDefaultMaxDetections = 100;

std::optional<image::RawFormat> ToRawFormat(v1::PixelFormat format) {
  switch (format) {
    case v1::PIXEL_FORMAT_RGB:
      return image::RawFormat::kRgb;
    case v1::PIXEL_FORMAT_BGR:
      return image::RawFormat::kBgr;
    case v1::PIXEL_FORMAT_NV12:
      return image::RawFormat::kNv12;
    default:
      return std::nullopt;
  }
}

absl::Status CheckImageFields(const v1::DetectRequest& message) {
  if (message.image_case() == v1::DetectRequest::IMAGE_NOT_SET) {
    return Invalid("image: missing. Set `encoded` to an image file's bytes, or `raw` to pixels.");
  }
  if (message.has_raw() && !ToRawFormat(message.raw().format())) {
    return Invalid("raw.format: ", message.raw().format(),
                   " is not PIXEL_FORMAT_RGB, PIXEL_FORMAT_BGR or PIXEL_FORMAT_NV12.");
  }
  return absl::OkStatus();
}

// In units of 1 / hls::kOne. That is a power of two, so nothing is rounded yet.
absl::StatusOr<float> ScaleFraction(const char* field, float value) {
  if (value >= 0 && value <= 1) return value * hls::kOne;
  return Invalid(field, ": ", value, " is not a number from 0 to 1.");
}

absl::Status ReadClassFilter(const v1::DetectRequest& message, const ServedModel& model,
                             hls::Options& options) {
  if (message.labels().empty() && message.class_ids().empty()) return absl::OkStatus();
  std::ranges::fill(options.excluded, ~uint32_t{0});
  const auto include = [&](int id) { options.excluded[id / 32] &= ~(uint32_t{1} << id % 32); };

  for (const std::string& label : message.labels()) {
    const auto classes = model.classes_by_label.find(label);
    if (classes == model.classes_by_label.end()) {
      return Invalid("labels: model ", Quoted(model.name), " has no label ", Quoted(label),
                     ". GetStatus (`yolo-client status`) lists its labels.");
    }
    std::ranges::for_each(classes->second, include);
  }
  const auto class_count = std::ssize(model.network.labels);
  for (const int id : message.class_ids()) {
    if (id < 0 || id >= class_count) {
      return Invalid("class_ids: model ", Quoted(model.name), " has no class ", id,
                     ". Its ids run from 0 to ", class_count - 1, ".");
    }
    include(id);
  }
  return absl::OkStatus();
}

absl::StatusOr<image::Frame> Prepare(const v1::DetectRequest& message,
                                     const image::FrameFormat& format, int64_t max_pixels) try {
  if (!message.has_raw()) return image::Prepare(message.encoded(), format, max_pixels);
  const v1::RawImage& raw = message.raw();
  return image::Prepare(image::RawImage{.format = *ToRawFormat(raw.format()),
                                        .width = raw.width(),
                                        .height = raw.height(),
                                        .bytes_per_row = raw.bytes_per_row(),
                                        .bytes = raw.pixels()},
                        format, max_pixels);
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("the server has no memory free to decode it. Retry later.");
}

// Exact: a float has 24 bits, and so has the largest coordinate.
float Pixels(int32_t subpixels) { return static_cast<float>(subpixels) / hls::kSubpixels; }

float Milliseconds(Clock::duration time) {
  return std::chrono::duration<float, std::milli>(time).count();
}

}  // namespace

absl::StatusOr<hls::Options> ReadOptions(const v1::DetectRequest& message,
                                         const ServedModel& model) {
  RETURN_IF_ERROR(CheckImageFields(message));
  const float threshold = message.has_threshold() ? message.threshold() : kDefaultThreshold;
  ASSIGN_OR_RETURN(const float min_score, ScaleFraction("threshold", threshold));
  ASSIGN_OR_RETURN(const float max_overlap,
                   ScaleFraction("iou", message.has_iou() ? message.iou() : kDefaultIou));
  const int count = message.has_max_detections() ? message.max_detections() : kDefaultMaxDetections;
  if (count < 1) {
    return Invalid("max_detections: ", count, " is less than 1. Leave it unset to get up to ",
                   kDefaultMaxDetections, ".");
  }
  hls::Options options{
      // Upwards, so that no score in the reply is below the threshold that was asked for.
      .min_score = static_cast<int32_t>(std::ceil(min_score)),
      .max_overlap = static_cast<int32_t>(std::lround(max_overlap)),
      // There can be no more, and a device may size its buffers by this.
      .max_detections = std::min(count, model.network.head.top_k),
  };
  RETURN_IF_ERROR(ReadClassFilter(message, model, options));
  return options;
}

absl::StatusOr<image::Frame> ReadImage(const v1::DetectRequest& message,
                                       const image::FrameFormat& format, int64_t max_pixels) {
  absl::StatusOr<image::Frame> frame = Prepare(message, format, max_pixels);
  if (frame.ok()) return frame;
  const absl::Status& status = frame.status();
  const char* hint =
      absl::IsOutOfRange(status) ? " The server's --max-pixels sets the limit on pixels." : "";
  return absl::Status(status.code(), absl::StrCat("image: ", status.message(), hint));
}

void WriteReply(const Request& request, v1::DetectResponse& reply) {
  const device::Job& job = request.job;
  reply.mutable_detections()->Reserve(static_cast<int>(job.detections.size()));
  for (const auto& [box, score, class_id] : job.detections) {
    v1::Detection& detection = *reply.add_detections();
    detection.set_label(request.model->network.labels[class_id]);
    detection.set_class_id(class_id);
    detection.set_score(static_cast<float>(score) / hls::kOne);
    detection.mutable_box()->set_x(Pixels(box.left));
    detection.mutable_box()->set_y(Pixels(box.top));
    detection.mutable_box()->set_width(Pixels(box.right - box.left));
    detection.mutable_box()->set_height(Pixels(box.bottom - box.top));
  }
  reply.set_image_width(job.frame.x.original);
  reply.set_image_height(job.frame.y.original);
  reply.set_model(request.model->name);
  reply.set_model_digest(request.model->digest);
  reply.set_device(request.served_by->name);
  reply.set_top_k_reached(job.top_k_reached);

  v1::Timings& timings = *reply.mutable_timings();
  timings.set_queue_ms(Milliseconds(request.times.queue));
  timings.set_decode_ms(Milliseconds(request.times.decode));
  timings.set_network_ms(Milliseconds(request.times.network));
  timings.set_head_ms(Milliseconds(request.times.head));
  timings.set_total_ms(Milliseconds(request.times.total()));
}

}  // namespace yolo::server

#include "server/rpc/image_messages.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <optional>

#include "image/prepare.h"
#include "server/text.h"
#include "system/status.h"

namespace yolo::server {
namespace {

constexpr float kDefaultDetectThreshold = 0.25F;
constexpr int kDefaultMaxDetections = 100;
constexpr int kDefaultTop = 5;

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

template <typename Message>
absl::Status CheckImageFields(const Message& message) {
  if (message.image_case() == Message::IMAGE_NOT_SET) {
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

template <typename Message>
absl::Status ReadClassFilter(const Message& message, const ServedModel& model,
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

// All but `max_detections`, which the calls name differently.
template <typename Message>
absl::StatusOr<hls::Options> ReadSharedOptions(const Message& message, const ServedModel& model,
                                               float default_threshold) {
  RETURN_IF_ERROR(CheckImageFields(message));
  const float threshold = message.has_threshold() ? message.threshold() : default_threshold;
  ASSIGN_OR_RETURN(const float min_score, ScaleFraction("threshold", threshold));
  hls::Options options{
      // Upwards, so that no score in the reply is below the threshold that was asked for.
      .min_score = static_cast<int32_t>(std::ceil(min_score)),
      .max_overlap = model.network.head.DefaultOverlap(),
  };
  RETURN_IF_ERROR(ReadClassFilter(message, model, options));
  return options;
}

absl::StatusOr<int> ReadCount(const char* field, bool given, int value, int default_value,
                              const ServedModel& model) {
  if (given && value < 1) {
    return Invalid(field, ": ", value, " is less than 1. Leave it unset to get up to ",
                   default_value, ".");
  }
  // There can be no more, and a device may size its buffers by this.
  return std::min(given ? value : default_value, model.network.head.top_k);
}

template <typename Message>
absl::StatusOr<image::Frame> Prepare(const Message& message, const image::FrameFormat& format,
                                     int64_t max_pixels,
                                     image::Pixels::allocator_type allocator) try {
  if (!message.has_raw()) return image::Prepare(message.encoded(), format, max_pixels, allocator);
  const v1::RawImage& raw = message.raw();
  return image::Prepare(image::RawImage{.format = *ToRawFormat(raw.format()),
                                        .width = raw.width(),
                                        .height = raw.height(),
                                        .bytes_per_row = raw.bytes_per_row(),
                                        .bytes = raw.pixels()},
                        format, max_pixels, allocator);
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("the server has no memory free to decode it. Retry later.");
}

absl::StatusOr<image::Frame> ExplainFailure(absl::StatusOr<image::Frame> frame) {
  if (frame.ok()) return frame;
  const absl::Status& status = frame.status();
  const char* hint =
      absl::IsOutOfRange(status) ? " The server's --max-pixels sets the limit on pixels." : "";
  return absl::Status(status.code(), absl::StrCat("image: ", status.message(), hint));
}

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

absl::StatusOr<hls::Options> ReadOptions(const v1::DetectRequest& message,
                                         const ServedModel& model) {
  if (model.network.head.classifies()) {
    return Invalid("model: ", Quoted(model.name),
                   " is a classifier, and finds no boxes. Call Classify (`yolo-client classify`).");
  }
  ASSIGN_OR_RETURN(hls::Options options,
                   ReadSharedOptions(message, model, kDefaultDetectThreshold));
  if (message.has_iou()) {
    ASSIGN_OR_RETURN(const float max_overlap, ScaleFraction("iou", message.iou()));
    options.max_overlap = static_cast<int32_t>(std::lround(max_overlap));
  }
  ASSIGN_OR_RETURN(options.max_detections,
                   ReadCount("max_detections", message.has_max_detections(),
                             message.max_detections(), kDefaultMaxDetections, model));
  return options;
}

absl::StatusOr<hls::Options> ReadOptions(const v1::ClassifyRequest& message,
                                         const ServedModel& model) {
  if (!model.network.head.classifies()) {
    return Invalid("model: ", Quoted(model.name),
                   " is a detector, not a classifier. Call Detect (`yolo-client detect`).");
  }
  ASSIGN_OR_RETURN(hls::Options options,
                   ReadSharedOptions(message, model, /*default_threshold=*/0));
  ASSIGN_OR_RETURN(options.max_detections,
                   ReadCount("top", message.has_top(), message.top(), kDefaultTop, model));
  return options;
}

absl::StatusOr<image::Frame> ReadImage(const v1::DetectRequest& message,
                                       const image::FrameFormat& format, int64_t max_pixels,
                                       image::Pixels::allocator_type allocator) {
  return ExplainFailure(Prepare(message, format, max_pixels, allocator));
}

absl::StatusOr<image::Frame> ReadImage(const v1::ClassifyRequest& message,
                                       const image::FrameFormat& format, int64_t max_pixels,
                                       image::Pixels::allocator_type allocator) {
  return ExplainFailure(Prepare(message, format, max_pixels, allocator));
}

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

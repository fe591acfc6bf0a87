#include "server/rpc/request_options.h"

#include <algorithm>
#include <cmath>

#include "server/text.h"
#include "system/status.h"

namespace yolo::server {
namespace {

constexpr float kDefaultDetectThreshold = 0.25F;
constexpr int kDefaultMaxDetections = 100;
constexpr int kDefaultTop = 5;

// In units of 1 / hls::kOne. That is a power of two, so nothing is rounded yet.
absl::StatusOr<float> ScaleFraction(const char* field, float value) {
  if (value >= 0 && value <= 1) return value * hls::kOne;
  return Invalid(field, ": ", value, " is not a number from 0 to 1.");
}

// Upwards, so that no score in the reply is below the threshold that was asked for.
absl::StatusOr<int32_t> ReadThreshold(const char* field, float value) {
  ASSIGN_OR_RETURN(const float score, ScaleFraction(field, value));
  return static_cast<int32_t>(std::ceil(score));
}

absl::StatusOr<std::span<const int>> ClassesOf(const char* field, const std::string& label,
                                               const ServedModel& model) {
  const auto classes = model.classes_by_label.find(label);
  if (classes != model.classes_by_label.end()) return classes->second;
  return Invalid(field, ": model ", Quoted(model.name), " has no label ", Quoted(label),
                 ". GetStatus (`yolo-client status`) lists its labels.");
}

template <typename Message>
absl::Status ReadClassFilter(const Message& message, const ServedModel& model,
                             hls::Options& options) {
  if (message.labels().empty() && message.class_ids().empty()) return absl::OkStatus();
  const auto class_count = std::ssize(model.network.labels);
  std::fill_n(options.class_score, class_count, hls::kUnreachable);
  for (const std::string& label : message.labels()) {
    ASSIGN_OR_RETURN(const std::span<const int> ids, ClassesOf("labels", label, model));
    for (const int id : ids) options.class_score[id] = 0;
  }
  for (const int id : message.class_ids()) {
    if (id < 0 || id >= class_count) {
      return Invalid("class_ids: model ", Quoted(model.name), " has no class ", id,
                     ". Its ids run from 0 to ", class_count - 1, ".");
    }
    options.class_score[id] = 0;
  }
  return absl::OkStatus();
}

// `min_score` becomes the lowest of them all.
absl::Status ReadClassThresholds(const v1::DetectRequest& message, const ServedModel& model,
                                 hls::Options& options) {
  if (message.class_thresholds().empty()) return absl::OkStatus();
  const std::span scores(options.class_score, model.network.labels.size());
  for (int32_t& score : scores) score = std::max(score, options.min_score);
  for (const auto& [label, threshold] : message.class_thresholds()) {
    ASSIGN_OR_RETURN(const std::span<const int> ids, ClassesOf("class_thresholds", label, model));
    ASSIGN_OR_RETURN(const int32_t score, ReadThreshold("class_thresholds", threshold));
    for (const int id : ids) {
      if (scores[id] != hls::kUnreachable) scores[id] = score;
    }
  }
  options.min_score = std::ranges::min(scores);
  return absl::OkStatus();
}

absl::Status ReadRegions(const v1::DetectRequest& message, hls::Options& options) {
  if (message.regions_size() > hls::kMaxRegions) {
    return absl::OutOfRangeError(absl::StrCat("regions: there are ", message.regions_size(),
                                              ", and the limit is ", hls::kMaxRegions,
                                              ". Join some."));
  }
  const auto subpixels = [](double pixels) {
    return static_cast<int32_t>(
        std::lround(std::clamp<double>(pixels, 0, hls::kMaxImageSide) * hls::kSubpixels));
  };
  for (const v1::Box& it : message.regions()) {
    const double right = double{it.x()} + it.width();
    const double bottom = double{it.y()} + it.height();
    // One that lies within the first pixel was given in fractions, and would silently match
    // nothing.
    if (!std::isfinite(right + bottom) || it.width() <= 0 || it.height() <= 0 ||
        std::max(right, bottom) <= 1.001) {
      return Invalid("regions: ", it.width(), " by ", it.height(), " at ", it.x(), ", ", it.y(),
                     " is no part of an image. Give a corner and a size, in pixels.");
    }
    options.region[options.regions++] = {subpixels(it.x()), subpixels(it.y()), subpixels(right),
                                         subpixels(bottom)};
  }
  return absl::OkStatus();
}

// All but `max_detections`, which the calls name differently.
template <typename Message>
absl::Status ReadSharedOptions(const Message& message, const ServedModel& model,
                               float default_threshold, hls::Options& options) {
  ASSIGN_OR_RETURN(options.min_score,
                   ReadThreshold("threshold", message.has_threshold() ? message.threshold()
                                                                      : default_threshold));
  options.max_overlap = model.network.head.DefaultOverlap();
  return ReadClassFilter(message, model, options);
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

}  // namespace

absl::StatusOr<hls::Options> ReadOptions(const v1::DetectRequest& message,
                                         const ServedModel& model) {
  if (model.network.head.classifies()) {
    return Invalid("model: ", Quoted(model.name),
                   " is a classifier, and finds no boxes. Call Classify (`yolo-client classify`).");
  }
  hls::Options options{};
  RETURN_IF_ERROR(ReadSharedOptions(message, model, kDefaultDetectThreshold, options));
  RETURN_IF_ERROR(ReadClassThresholds(message, model, options));
  RETURN_IF_ERROR(ReadRegions(message, options));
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
  hls::Options options{};
  RETURN_IF_ERROR(ReadSharedOptions(message, model, /*default_threshold=*/0, options));
  ASSIGN_OR_RETURN(options.max_detections,
                   ReadCount("top", message.has_top(), message.top(), kDefaultTop, model));
  return options;
}

}  // namespace yolo::server

#include "device/card/protocol.h"

#include <algorithm>
#include <cstring>

#include "system/status.h"

namespace yolo::device::card {
namespace {

constexpr int kFrameBytes = image::Frame::kBytesPerPixel;
constexpr int kNumbersPerDetection = 6;
// As image::Place keeps to. The head counts its subpixels in 32 bits.
constexpr int kLongestResized = 1 << 22;

void Repack(const uint8_t* from, int from_bytes, uint8_t* to, int to_bytes,
            const image::FrameFormat& format) {
  for (size_t left = format.pixels(); left > 0; --left, from += from_bytes, to += to_bytes) {
    // Wherever it fits, a whole word is quicker than three bytes.
    left >= kFrameBytes ? std::memcpy(to, from, kFrameBytes)
                        : std::memcpy(to, from, format.channels);
  }
}

void WriteExtent(const image::Placement& from, v1::Image::Extent& to) {
  to.set_original(from.original);
  to.set_offset(from.offset);
  to.set_resized(from.resized);
}

bool Within(int64_t value, int64_t least, int64_t most) { return value >= least && value <= most; }

// The image covers some of the frame.
bool ReadExtent(const v1::Image::Extent& from, int frame, hls::Extent& to) {
  to = {from.original(), from.offset(), from.resized()};
  return Within(to.original, 1, hls::kMaxImageSide) && Within(to.resized, 1, kLongestResized) &&
         Within(to.offset, 1 - int64_t{to.resized}, frame - 1);
}

}  // namespace

void WriteImage(const Job& job, const ModelShape& model, std::span<const uint8_t> shared,
                v1::Image& image) {
  const uint8_t* const pixels = job.frame.pixels.data();
  if (const auto offset =
          reinterpret_cast<uintptr_t>(pixels) - reinterpret_cast<uintptr_t>(shared.data());
      offset < shared.size()) {
    image.set_shared_offset(offset);
  } else {
    std::string& packed = *image.mutable_packed();
    packed.resize(model.input.pixels() * model.input.channels);
    Repack(pixels, kFrameBytes, reinterpret_cast<uint8_t*>(packed.data()), model.input.channels,
           model.input);
  }
  WriteExtent(job.frame.x, *image.mutable_x());
  WriteExtent(job.frame.y, *image.mutable_y());
  const hls::Options& options = job.options;
  image.set_min_score(options.min_score);
  image.set_max_overlap(options.max_overlap);
  image.set_max_detections(options.max_detections);
  const int32_t* end = options.class_score + model.classes;
  while (end != options.class_score && end[-1] == 0) --end;
  image.mutable_class_scores()->Add(options.class_score, end);
  for (const auto& [left, top, right, bottom] : std::span(options.region, options.regions)) {
    for (const int32_t number : {left, top, right, bottom}) image.add_regions(number);
  }
}

absl::StatusOr<Input> ReadImage(const v1::Image& image, const ModelShape& model,
                                std::span<const uint8_t> shared) {
  Input input;
  const size_t frame_bytes = model.input.pixels() * kFrameBytes;
  if (image.has_shared_offset() && frame_bytes <= shared.size() &&
      image.shared_offset() <= shared.size() - frame_bytes) {
    input.shared = &shared[image.shared_offset()];
  } else if (image.packed().size() == model.input.pixels() * model.input.channels) {
    input.unpacked.resize(frame_bytes);
    Repack(reinterpret_cast<const uint8_t*>(image.packed().data()), model.input.channels,
           input.unpacked.data(), kFrameBytes, model.input);
  } else {
    return Invalid("the server sent an image of the wrong size");
  }
  const auto is_coordinate = [](int32_t it) {
    return Within(it, 0, hls::kMaxImageSide * hls::kSubpixels);
  };
  hls::Options& options = input.options;
  options.min_score = image.min_score();
  options.max_overlap = image.max_overlap();
  options.max_detections = std::min(image.max_detections(), model.top_k);
  if (!ReadExtent(image.x(), model.input.width, options.x) ||
      !ReadExtent(image.y(), model.input.height, options.y) ||
      !Within(options.min_score, 0, hls::kOne) || !Within(options.max_overlap, 0, hls::kOne) ||
      options.max_detections < 1 || image.class_scores_size() > model.classes ||
      image.regions_size() > 4 * hls::kMaxRegions ||
      !std::ranges::all_of(image.regions(), is_coordinate)) {
    return Invalid("the server sent options that are out of range");
  }
  std::ranges::copy(image.class_scores(), options.class_score);
  options.regions = image.regions_size() / 4;
  for (int i = 0; i < options.regions; ++i) {
    options.region[i] = {image.regions(4 * i), image.regions(4 * i + 1), image.regions(4 * i + 2),
                         image.regions(4 * i + 3)};
  }
  return input;
}

v1::Event FaultEvent(const absl::Status& why) {
  v1::Event event;
  event.set_fault(absl::StrCat(why.message()));
  return event;
}

void WriteDetections(std::span<const hls::Detection> detections, v1::Result& result) {
  for (const auto& [box, score, class_id] : detections) {
    for (const int32_t number : {box.left, box.top, box.right, box.bottom, score, class_id})
      result.add_detections(number);
  }
}

absl::Status ReadResult(const v1::Result& result, const ModelShape& model, Job& job) {
  const auto& numbers = result.detections();
  const auto is_time = [](int64_t nanoseconds) { return Within(nanoseconds, 0, int64_t{1} << 48); };
  bool possible = numbers.size() % kNumbersPerDetection == 0 &&
                  numbers.size() / kNumbersPerDetection <= job.options.max_detections &&
                  result.layer_nanoseconds_size() == model.layers &&
                  std::ranges::all_of(result.layer_nanoseconds(), is_time) &&
                  is_time(result.network_nanoseconds()) && is_time(result.head_nanoseconds());
  job.detections.clear();
  for (const int32_t* it = numbers.data(); possible && it != numbers.data() + numbers.size();
       it += kNumbersPerDetection) {
    const auto& [box, score, class_id] =
        job.detections.emplace_back(hls::Detection{{it[0], it[1], it[2], it[3]}, it[4], it[5]});
    possible = Within(class_id, 0, model.classes - 1) &&
               Within(score, job.options.min_score, hls::kOne) &&
               Within(box.right, 1, int64_t{job.frame.x.original} * hls::kSubpixels) &&
               Within(box.left, 0, box.right - 1) &&
               Within(box.bottom, 1, int64_t{job.frame.y.original} * hls::kSubpixels) &&
               Within(box.top, 0, box.bottom - 1);
  }
  if (!possible) return absl::DataLossError("it gave an impossible answer");
  job.top_k_reached = result.top_k_reached();
  job.layer_portions.clear();
  job.layer_times.resize(model.layers);
  for (int i = 0; i < model.layers; ++i)
    job.layer_times[i] = std::chrono::nanoseconds(result.layer_nanoseconds(i));
  job.network_time = std::chrono::nanoseconds(result.network_nanoseconds());
  job.head_time = std::chrono::nanoseconds(result.head_nanoseconds());
  return absl::OkStatus();
}

}  // namespace yolo::device::card

// The bytes are read both as an Image and as a Result. Options pass through here unread, and
// mutation adds fields by number, so a new option needs no change to this file.
#include <google/protobuf/stubs/logging.h>

#include "device/card/protocol.h"
#include "model/head_tables.h"
#include "tests/fuzz/target.h"

namespace yolo::fuzz {
namespace {

namespace card = device::card;

// The bounds on an image's place grow with the frame, so one side is as long as a real model's.
constexpr image::FrameFormat kFormat{.width = 640, .height = 2};
constexpr size_t kFrameBytes = kFormat.width * kFormat.height * image::Frame::kBytesPerPixel;
constexpr int kClasses = 3;

model::Plan PlanWith(hls::HeadKind kind) {
  const int side = kind == hls::HeadKind::kClassifier ? 1 : 2;
  const int channels = hls::FirstClass(kind) + kClasses;
  model::Plan plan{.network = {.input = kFormat,
                               .layers = {{}, {.shape = {channels, side, side}}},
                               .head = {kind, {{.layers = {1}}}, /*top_k=*/8}},
                   .layers = {{},
                              {.zero_points = std::vector(channels, 0),
                               .logit_steps = std::vector(channels, 1 << 19)}}};
  plan.network.NumberClasses(kClasses);
  return plan;
}

// One head for each way of collecting candidates.
const std::vector<model::Plan>& Plans() {
  static const std::vector plans = {PlanWith(hls::HeadKind::kYolox),
                                    PlanWith(hls::HeadKind::kYolov8),
                                    PlanWith(hls::HeadKind::kClassifier)};
  return plans;
}

card::ModelShape Shape() { return card::ModelShape(Plans()[0].network); }

device::Job OrdinaryJob() {
  return {
      .frame = {image::Pixels(kFrameBytes, 0), {1280, 0, kFormat.width}, {4, 0, kFormat.height}},
      .options = {.max_detections = 5}};
}

card::v1::Result Answer(const model::Plan& plan, const hls::Options& options) {
  const auto code_at = [](const model::ChannelRef& source, int cell) {
    return (source.channel * 37 + cell * 59) % 128 - 48;
  };
  card::v1::Result result;
  card::WriteDetections(model::HeadTables(plan).Detect(code_at, options), result);
  result.mutable_layer_nanoseconds()->Resize(Shape().layers, 1);
  return result;
}

bool RunImage(const std::string& bytes) {
  static const std::vector<uint8_t> shared(2 * kFrameBytes);
  card::v1::Image image;
  if (!image.ParseFromString(bytes)) return false;
  const auto input = ReadImage(image, Shape(), shared);
  if (!input.ok()) return false;
  // The copy shows a sanitizer whether the whole frame is there.
  device::Job job{.frame = {{input->pixels(), input->pixels() + kFrameBytes}},
                  .options = input->options};
  job.frame.x.original = input->options.x.original;
  job.frame.y.original = input->options.y.original;
  for (const model::Plan& plan : Plans()) {
    Expect(ReadResult(Answer(plan, input->options), Shape(), job).ok(),
           "the server accepts what the head answers");
  }
  return true;
}

bool RunResult(const std::string& bytes) {
  card::v1::Result result;
  device::Job job = OrdinaryJob();
  if (!result.ParseFromString(bytes) || !ReadResult(result, Shape(), job).ok()) return false;
  for (const hls::Detection& detection : job.detections) {
    Expect(detection.class_id >= 0 && detection.class_id < kClasses && Area(detection.box) > 0,
           "a detection has a class and a box");
  }
  return true;
}

bool Run(const std::string& bytes) {
  const google::protobuf::LogSilencer quiet;
  const bool is_image = RunImage(bytes);
  return RunResult(bytes) || is_image;
}

std::vector<std::string> Seeds() {
  const device::Job job = OrdinaryJob();
  card::v1::Image packed;
  card::v1::Image shared;
  WriteImage(job, Shape(), {}, packed);
  WriteImage(job, Shape(), job.frame.pixels, shared);
  return {packed.SerializeAsString(), shared.SerializeAsString(),
          Answer(Plans()[0], model::PlacedOptions(job.options, job.frame)).SerializeAsString()};
}

}  // namespace

const Target card_protocol{Run, Seeds, /*takes_messages=*/true};

}  // namespace yolo::fuzz

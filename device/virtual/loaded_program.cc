#include "device/virtual/loaded_program.h"

#include "absl/cleanup/cleanup.h"
#include "system/status.h"

namespace yolo::device {
namespace {

// Far apart, and not on whole pages.
constexpr uint64_t AddressOf(int buffer) {
  return (uint64_t{1} << 34) * (buffer + 1) - 3 * core::kBufferAlignment;
}

}  // namespace

LoadedProgram::LoadedProgram(const model::Plan& plan, compiler::Program& program, VirtualCore& core)
    : plan_(plan),
      program_(program),
      host_(plan, program.layout),
      core_(core),
      tensors_(program.layout.words * program.layout.core.word_bytes),
      reports_(core::kReports * core::kReportBytes) {
  core.memory().Map(AddressOf(core::kCodeArgument), program.code);
  core.memory().Map(AddressOf(core::kReportsArgument), reports_);
  core.memory().Map(AddressOf(core::kTensorsArgument), tensors_);
  core.memory().Map(AddressOf(core::kWeightsLowArgument), program.weights[0]);
  core.memory().Map(AddressOf(core::kWeightsHighArgument), program.weights[1]);
}

CoreArguments LoadedProgram::Arguments(const compiler::Segment& segment) const {
  return {AddressOf(core::kCodeArgument),
          AddressOf(core::kReportsArgument),
          AddressOf(core::kTensorsArgument),
          AddressOf(core::kWeightsLowArgument),
          AddressOf(core::kWeightsHighArgument),
          static_cast<uint64_t>(program_.layout.words),
          static_cast<uint64_t>(segment.first_instruction),
          static_cast<uint64_t>(segment.instructions)};
}

core::Report LoadedProgram::Report(int index) const {
  return core::Decode<core::Report>(&reports_[index * core::kReportBytes]);
}

model::Codes LoadedProgram::Output(int layer, int image) const {
  return host::ReadLayer(plan_.network, program_.layout, layer, image, tensors_);
}

absl::StatusOr<LoadedProgram::Counts> LoadedProgram::Run(std::span<const image::Frame> frames,
                                                         absl::FunctionRef<void(int)> after_layer) {
  const std::vector<model::Layer>& layers = plan_.network.layers;
  // The views that follow a layer are complete with it.
  const auto complete = [&](int layer) {
    do {
      after_layer(layer++);
    } while (layer < std::ssize(layers) && compiler::IsView(layers[layer]));
  };
  for (int i = 0; i < program_.layout.batch; ++i)
    host::WriteFrame(program_.layout, i, frames[i].pixels.data(), tensors_);
  complete(0);

  Counts counts{.by_layer = std::vector<core::Report>(layers.size())};
  for (const compiler::Segment& segment : program_.segments) {
    auto next = segment.layers.begin();
    int64_t stored = 0;
    const absl::Cleanup restore = [this, before = core_.memory().on_store] {
      core_.memory().on_store = before;
    };
    core_.memory().on_store = [&](uint64_t /*address*/, int64_t words) {
      stored += words;
      if (next != segment.layers.end() && stored == next->words) complete(next++->layer);
    };
    std::ranges::fill(reports_, 0);
    ASSIGN_OR_RETURN(const CoreRun run, core_.Run(Arguments(segment)));
    if (run.outcome != core::Outcome::kDone || Report(0).outcome != static_cast<int>(run.outcome)) {
      return absl::AbortedError(
          absl::StrCat("the core's run ended as ", core::OutcomeName(static_cast<int>(run.outcome)),
                       ", and its report says ", core::OutcomeName(Report(0).outcome)));
    }
    if (next != segment.layers.end())
      return absl::InternalError("the core did not store every layer");

    counts.cycles += run.cycles;
    core::Report before;
    for (int i = 0; i < std::ssize(segment.layers); ++i) {
      const core::Report now = Report(i + 1);
      counts.by_layer[segment.layers[i].layer] = Between(before, now);
      before = now;
    }
    if (segment.host_layer == 0) continue;
    host_.RunLayer(segment.host_layer, tensors_);
    complete(segment.host_layer);
  }
  return counts;
}

std::vector<std::vector<hls::Detection>> LoadedProgram::Detect(
    std::span<const hls::Options> options) const {
  const model::HeadTables& head = host_.head;
  std::vector<hls::KernelResult> results(options.size());
  std::vector<hls::Detection> detections(options.size() * head.spec.top_k);
  if (host_.head_fits_kernel()) {
    yolo_head(tensors_.data(), reinterpret_cast<const int32_t*>(&head.spec), head.scales.data(),
              host_.head_homes.data(), reinterpret_cast<const int32_t*>(options.data()),
              results.data(), detections.data(), options.size(), program_.layout.wide ? 1 : 0);
  } else {
    for (int i = 0; i < std::ssize(options); ++i) {
      results[i].detections =
          host_.RunHead(tensors_, i, options[i], &detections[i * head.spec.top_k]).detections;
    }
  }
  std::vector<std::vector<hls::Detection>> answers;
  for (const hls::KernelResult& result : results) {
    const auto first = detections.begin() + std::ssize(answers) * head.spec.top_k;
    answers.emplace_back(first, first + result.detections);
  }
  return answers;
}

}  // namespace yolo::device

#include "device/xrt/workspace.h"

#include "system/clock.h"

namespace yolo::device::worker {
namespace {

template <typename T>
std::span<const std::byte> BytesOf(const std::vector<T>& values) {
  return std::as_bytes(std::span(values));
}

bool HeadOnCard(const Fpga::Core& core, const Compiled& compiled) {
  return core.head.get_handle() != nullptr && compiled.host.head_fits_kernel();
}

core::Report ReportAt(const Buffer& reports, size_t index) {
  return core::Decode<core::Report>(&reports.bytes()[index * core::kReportBytes]);
}

// Returns when the core ended, and throws unless it says that it is done.
Clock::time_point RunCore(Command& command, Buffer& reports, size_t layers,
                          Command* next = nullptr) {
  // A report from an earlier run must not pass for this one's.
  std::ranges::fill(reports.bytes().first(core::kReportBytes), 0);
  reports.Upload(0, core::kReportBytes);
  const Clock::time_point end = command.Execute(next);
  reports.Download(0, (layers + 1) * core::kReportBytes);
  if (const int64_t outcome = ReportAt(reports, 0).outcome;
      outcome != static_cast<int>(core::Outcome::kDone)) {
    throw std::runtime_error(absl::StrCat("the core's run ended as ", core::OutcomeName(outcome)));
  }
  return end;
}

int64_t NanosecondsSince(Clock::time_point start) {
  return std::chrono::nanoseconds(Clock::now() - start).count();
}

}  // namespace

Constants::Constants(const Fpga& fpga, const Fpga::Core& core, const Compiled& compiled)
    : code(fpga, core.network, core::kCodeArgument, 0, BytesOf(compiled.program.code)),
      weights_low(fpga, core.network, core::kWeightsLowArgument, 0,
                  BytesOf(compiled.program.weights[0])),
      weights_high(fpga, core.network, core::kWeightsHighArgument, 0,
                   BytesOf(compiled.program.weights[1])) {
  if (!HeadOnCard(core, compiled)) return;
  spec = Buffer(fpga, core.head, hls::kHeadSpec, 0,
                std::as_bytes(std::span(&compiled.host.head.spec, 1)));
  scales = Buffer(fpga, core.head, hls::kHeadScales, 0, BytesOf(compiled.host.head.scales));
  homes = Buffer(fpga, core.head, hls::kHeadHomes, 0, BytesOf(compiled.host.head_homes));
}

Workspace::Workspace(const Fpga& fpga, const Fpga::Core& core, const Compiled& compiled,
                     const Constants& constants)
    : compiled_(compiled),
      clock_mhz_(fpga.clock_mhz),
      frames_(host::RangesOf(compiled.program.layout, {0}).front()),
      tensors_(fpga, core.network, core::kTensorsArgument,
               compiled.program.layout.words * fpga.board->core.word_bytes),
      reports_(fpga, core.network, core::kReportsArgument, core::kReports * core::kReportBytes) {
  const compiler::Layout& layout = compiled.program.layout;
  const auto word = [](int64_t value) { return static_cast<uint32_t>(value); };
  for (const compiler::Segment& segment : compiled.program.segments) {
    segments_.emplace_back(core.network, constants.code.object(), reports_.object(),
                           tensors_.object(), constants.weights_low.object(),
                           constants.weights_high.object(), word(layout.words),
                           word(segment.first_instruction), word(segment.instructions));
  }
  const size_t top_k = compiled.host.head.spec.top_k;
  if (!HeadOnCard(core, compiled)) {
    host_detections_.resize(top_k);
    return;
  }
  options_ = Buffer(fpga, core.head, hls::kHeadOptions, layout.batch * sizeof(hls::Options));
  counts_ = Buffer(fpga, core.head, hls::kHeadResults, layout.batch * sizeof(hls::KernelResult));
  detections_ =
      Buffer(fpga, core.head, hls::kHeadDetections, layout.batch * top_k * sizeof(hls::Detection));
  head_.emplace(core.head, tensors_.object(), constants.spec.object(), constants.scales.object(),
                constants.homes.object(), options_.object(), counts_.object(), detections_.object(),
                word(layout.batch), word(layout.wide ? 1 : 0));
}

void Workspace::Run(std::span<const card::Input* const> inputs,
                    std::span<card::v1::Result* const> results) {
  const std::lock_guard lock(mutex_);
  const compiler::Layout& layout = compiled_.program.layout;
  for (int i = 0; i < layout.batch; ++i)
    host::WriteFrame(layout, i, inputs[i]->pixels(), tensors_.bytes());
  tensors_.Upload(frames_.first, frames_.size);
  if (head_) {
    // The kernel reads no further than the model's classes.
    const size_t used =
        offsetof(hls::Options, class_score) + sizeof(int32_t) * compiled_.host.head.spec.classes;
    for (size_t i = 0; i < inputs.size(); ++i)
      std::memcpy(options_.as<hls::Options>() + i, &inputs[i]->options, used);
    options_.Upload(0, (inputs.size() - 1) * sizeof(hls::Options) + used);
  }

  card::v1::Result& first = *results.front();
  first.mutable_layer_nanoseconds()->Resize(static_cast<int>(layout.homes.size()), 0);
  Clock::time_point start;
  for (size_t i = 0; i < segments_.size(); ++i) start = RunSegment(i, first);
  for (card::v1::Result* result : results.subspan(1)) *result = first;

  head_ ? ReadHead(inputs, results) : RunHeadOnHost(inputs, results);
  for (card::v1::Result* result : results)
    result->set_head_nanoseconds(NanosecondsSince(start) / layout.batch);
}

// Each image has an equal share of the batch's times.
Clock::time_point Workspace::RunSegment(size_t index, card::v1::Result& times) {
  const compiler::Segment& segment = compiled_.program.segments[index];
  const int images = compiled_.program.layout.batch;
  const auto nanoseconds = [&](const core::Report& report) {
    return report.cycles * 1000 / clock_mhz_ / images;
  };
  const Clock::time_point end = RunCore(segments_[index], reports_, segment.layers.size(),
                                        head_ && segment.host_layer == 0 ? &*head_ : nullptr);
  for (size_t i = 0; i < segment.layers.size(); ++i) {
    times.set_layer_nanoseconds(segment.layers[i].layer,
                                nanoseconds(Between(i == 0 ? core::Report() : ReportAt(reports_, i),
                                                    ReportAt(reports_, i + 1))));
  }
  times.set_network_nanoseconds(times.network_nanoseconds() + nanoseconds(ReportAt(reports_, 0)));
  if (segment.host_layer == 0) return end;

  for (const auto [first, size] : compiled_.host.Reads(segment.host_layer))
    tensors_.Download(first, size);
  compiled_.host.RunLayer(segment.host_layer, tensors_.bytes());
  for (const auto [first, size] : compiled_.host.Writes(segment.host_layer))
    tensors_.Upload(first, size);
  times.set_layer_nanoseconds(segment.host_layer, NanosecondsSince(end) / images);
  times.set_network_nanoseconds(times.network_nanoseconds() +
                                times.layer_nanoseconds(segment.host_layer));
  return end;
}

void Workspace::ReadHead(std::span<const card::Input* const> inputs,
                         std::span<card::v1::Result* const> results) {
  counts_.Download(0, inputs.size() * sizeof(hls::KernelResult));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto [count, top_k_reached] = counts_.as<hls::KernelResult>()[i];
    if (count < 0 || count > inputs[i]->options.max_detections)
      throw std::runtime_error("the head gave an impossible count");
    const size_t first = i * compiled_.host.head.spec.top_k;
    // Two detections make a block.
    if (count > 0)
      detections_.Download(first / 2 * 2 * sizeof(hls::Detection),
                           (first % 2 + count) * sizeof(hls::Detection));
    card::WriteDetections({detections_.as<hls::Detection>() + first, static_cast<size_t>(count)},
                          *results[i]);
    results[i]->set_top_k_reached(top_k_reached != 0);
  }
}

void Workspace::RunHeadOnHost(std::span<const card::Input* const> inputs,
                              std::span<card::v1::Result* const> results) {
  for (const auto [first, size] : compiled_.host.head_reads) tensors_.Download(first, size);
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const hls::HeadResult result =
        compiled_.host.RunHead(tensors_.bytes(), i, inputs[i]->options, host_detections_.data());
    card::WriteDetections(std::span(host_detections_).first(result.detections), *results[i]);
    results[i]->set_top_k_reached(result.top_k_reached);
  }
}

uint32_t IdentityOf(const Fpga& fpga, const Fpga::Core& core) {
  const auto buffer = [&](int argument) {
    return Buffer(fpga, core.network, argument, core::kBufferAlignment);
  };
  Buffer reports = buffer(core::kReportsArgument);
  const std::array others = {buffer(core::kCodeArgument), buffer(core::kTensorsArgument),
                             buffer(core::kWeightsLowArgument), buffer(core::kWeightsHighArgument)};
  Command nothing(core.network, others[0].object(), reports.object(), others[1].object(),
                  others[2].object(), others[3].object(), 0U, 0U, 0U);
  RunCore(nothing, reports, 0);
  return static_cast<uint32_t>(ReportAt(reports, 0).identity);
}

}  // namespace yolo::device::worker

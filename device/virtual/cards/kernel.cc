#include "device/virtual/cards/kernel.h"

#include <cstring>
#include <list>

#include "device/compiler/estimate.h"
#include "device/virtual/cards/recording.h"
#include "device/virtual/rtl/rtl_core.h"
#include "kernels/hls/head_kernel.h"
#include "system/status.h"

namespace yolo::device::cards {
namespace {

absl::StatusOr<CoreRun> RunOn(VirtualCore& core, const std::vector<Argument>& arguments) {
  CoreArguments values;
  core.memory().UnmapAll();
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = arguments[i].value;
    if (const auto& block = arguments[i].block) core.memory().Map(block->address, block->bytes);
  }
  return core.Run(values);
}

class RtlKernel final : public Kernel {
 public:
  explicit RtlKernel(const core::Board& board) : core_(board) {}

  absl::StatusOr<Seconds> Run(const std::vector<Argument>& arguments) override {
    RETURN_IF_ERROR(RunOn(core_, arguments).status());
    return Seconds(0);
  }

 private:
  RtlCore core_;
};

class InterpretedKernel final : public Kernel {
 public:
  InterpretedKernel(const core::Board& board, bool replays)
      : board_(board), replays_(replays), core_(MakeInterpreter(board.core)) {}

  absl::StatusOr<Seconds> Run(const std::vector<Argument>& arguments) override {
    Known& known = Recall(arguments);
    const Block& tensors = *arguments[core::kTensorsArgument].block;
    const std::span<uint8_t> reports = arguments[core::kReportsArgument].block->bytes;
    const auto replays = [&](const Recording& it) { return it.Replay(tensors.bytes); };
    if (std::ranges::none_of(known.recordings, replays)) {
      absl::StatusOr<CoreRun> run;
      const auto interpret = [&] { run = RunOn(*core_, arguments); };
      replays_ ? void(known.recordings.emplace_front(core_->memory(), tensors,
                                                     board_.core.word_bytes, interpret))
               : interpret();
      if (!run.ok() || run->outcome != core::Outcome::kDone) {
        known.recordings.clear();
        return run.ok() ? absl::StatusOr<Seconds>(Seconds(0)) : run.status();
      }
      if (known.recordings.size() > kMaxRecordings) known.recordings.pop_back();
      if (known.reports.empty()) known.reports = WithEstimates(arguments, reports);
    }
    std::ranges::copy(known.reports, reports.begin());
    const int64_t cycles = core::Decode<core::Report>(reports.data()).cycles;
    return Seconds(replays_ ? 1e-6 * cycles / board_.clock_mhz : 0);
  }

 private:
  static constexpr size_t kMaxRecordings = 16;

  // About one run's code, which with its weights is taken not to change while its buffer lasts.
  struct Known {
    std::weak_ptr<const Block> code;
    uint64_t first_instruction;
    uint64_t instructions;
    std::vector<uint8_t> reports;
    std::list<Recording> recordings;
  };

  Known& Recall(const std::vector<Argument>& arguments) {
    const auto& code = arguments[core::kCodeArgument].block;
    const uint64_t first = arguments[core::kFirstInstructionArgument].value;
    const uint64_t count = arguments[core::kInstructionsArgument].value;
    known_.remove_if([](const Known& it) { return it.code.expired(); });
    for (Known& it : known_) {
      if (it.code.lock() == code && it.first_instruction == first && it.instructions == count)
        return it;
    }
    return known_.emplace_back(Known{code, first, count});
  }

  // After a run that ended well.
  std::vector<uint8_t> WithEstimates(const std::vector<Argument>& arguments,
                                     std::span<const uint8_t> reports) const {
    const std::vector<int64_t> cycles = compiler::EstimateReports(
        arguments[core::kCodeArgument].block->bytes.subspan(
            arguments[core::kFirstInstructionArgument].value * core::kInstructionBytes,
            arguments[core::kInstructionsArgument].value * core::kInstructionBytes),
        board_);
    std::vector<uint8_t> bytes(cycles.size() * core::kReportBytes);
    for (size_t i = 0; i < cycles.size(); ++i) {
      auto report = core::Decode<core::Report>(&reports[i * core::kReportBytes]);
      report.cycles = cycles[i] & UINT32_MAX;
      Encode(report, &bytes[i * core::kReportBytes]);
    }
    return bytes;
  }

  const core::Board& board_;
  const bool replays_;
  const std::unique_ptr<VirtualCore> core_;
  std::list<Known> known_;
};

class HeadKernel final : public Kernel {
 public:
  absl::StatusOr<Seconds> Run(const std::vector<Argument>& arguments) override {
    const auto at = [&](hls::HeadArgument id) -> void* {
      return arguments[id].block->bytes.data();
    };
    yolo_head(static_cast<uint8_t*>(at(hls::kHeadTensors)),
              static_cast<int32_t*>(at(hls::kHeadSpec)),
              static_cast<hls::ChannelScale*>(at(hls::kHeadScales)),
              static_cast<hls::ChannelHome*>(at(hls::kHeadHomes)),
              static_cast<int32_t*>(at(hls::kHeadOptions)),
              static_cast<hls::KernelResult*>(at(hls::kHeadResults)),
              static_cast<hls::Detection*>(at(hls::kHeadDetections)),
              arguments[hls::kHeadImages].value, arguments[hls::kHeadWide].value);
    return Seconds(0);
  }
};

}  // namespace

std::unique_ptr<Kernel> MakeCoreKernel(const core::Board& board, Fidelity fidelity) {
  if (fidelity == Fidelity::kRtl) return std::make_unique<RtlKernel>(board);
  return std::make_unique<InterpretedKernel>(board, fidelity == Fidelity::kReplay);
}

std::unique_ptr<Kernel> MakeHeadKernel() { return std::make_unique<HeadKernel>(); }

}  // namespace yolo::device::cards

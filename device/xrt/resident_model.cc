#include "device/xrt/resident_model.h"

#include "device/compiler/estimate.h"
#include "system/status.h"

namespace yolo::device::worker {
namespace {

// Images in one run share their weights' way from memory, and the driver's time between two runs,
// which is a guess.
constexpr int kImagesTogether = 4;
constexpr Seconds kBetweenRuns(20e-6);
// A second form takes a second copy of the weights.
constexpr double kLeastGain = 1.15;

Seconds TimeOf(const compiler::Program& program, const Fpga& fpga) {
  return Seconds(1e-6 * Estimate(program, *fpga.board).total / fpga.clock_mhz) +
         program.segments.size() * kBetweenRuns;
}

// For what is only faster: a full memory is no failure.
template <typename Body>
absl::Status IfThereIsRoom(const Body& body) {
  const absl::Status status = Try("loading a model", [&] { return body(), absl::OkStatus(); });
  return absl::IsResourceExhausted(status) ? absl::OkStatus() : status;
}

}  // namespace

ResidentModel::Form::Form(const Fpga& fpga, const model::Plan& plan, compiler::Program program)
    : estimate_(TimeOf(program, fpga)), compiled_(plan, std::move(program)) {}

void ResidentModel::Form::Place(const Fpga& fpga) {
  for (const Fpga::Core& core : fpga.cores) cores_.emplace_back(Constants(fpga, core, compiled_));
  compiled_.program.weights = {};
  AddWorkspaces(fpga);
}

void ResidentModel::Form::AddWorkspaces(const Fpga& fpga) {
  for (size_t i = 0; i < cores_.size(); ++i)
    cores_[i].workspaces.emplace_back(fpga, fpga.cores[i], compiled_, cores_[i].constants);
}

absl::StatusOr<std::shared_ptr<ResidentModel>> ResidentModel::Load(const Fpga& fpga,
                                                                   const model::Plan& plan) {
  return Try("loading a model", [&]() -> absl::StatusOr<std::shared_ptr<ResidentModel>> {
    absl::StatusOr<compiler::Program> program = compiler::Compile(plan, *fpga.board);
    if (!program.ok()) return Invalid(program.status().message());
    std::shared_ptr<ResidentModel> model(new ResidentModel(plan.network));
    Form& alone = model->forms.emplace_back(fpga, plan, *std::move(program));
    alone.Place(fpga);

    program = compiler::Compile(plan, *fpga.board, kImagesTogether);
    if (program.ok() && TimeOf(*program, fpga) * kLeastGain <= alone.estimate() * kImagesTogether) {
      model->unplaced_.emplace_back(fpga, plan, *std::move(program));
    }
    return model;
  });
}

absl::Status ResidentModel::Grow(const Fpga& fpga) {
  if (grown_.exchange(true)) return absl::OkStatus();
  std::list<Form> together = std::move(unplaced_);
  return IfThereIsRoom([&] {
    for (;; forms.splice(forms.end(), together)) {
      for (int i = 1; i < kWorkspacesPerCore; ++i) forms.back().AddWorkspaces(fpga);
      if (together.empty()) return;
      together.front().Place(fpga);
    }
  });
}

}  // namespace yolo::device::worker

#include "tools/model/simulate.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "device/compiler/estimate.h"
#include "device/cpu/engine.h"
#include "device/virtual/loaded_program.h"
#include "device/virtual/rtl/rtl_core.h"
#include "model/file/model_file.h"
#include "system/status.h"
#include "tools/model/board_figures.h"
#include "tools/model/frames.h"
#include "tools/model/inspect.h"
#include "tools/model/progress.h"

namespace yolo::tools {
namespace {

using Json = nlohmann::ordered_json;

struct Expected {
  device::Job job;
  std::vector<model::Codes> layers;
};

// Each image after the first has its pixels moved along, so that mixing two up would show.
absl::StatusOr<std::vector<Expected>> RunOnCpu(const model::Plan& plan, image::Frame frame,
                                               int batch) {
  const bool classifies = plan.network.head.classifies();
  const hls::Options wanted{classifies ? 0 : hls::kOne / 4, plan.network.head.DefaultOverlap(),
                            classifies ? 5 : 100};
  WorkerPool pool(1);
  ASSIGN_OR_RETURN(const auto engine,
                   device::cpu::Engine::Create(plan, device::cpu::SupportedIsas().back(), pool));
  std::vector<Expected> all(batch);
  for (Expected& expected : all) {
    expected.job = {frame, model::PlacedOptions(wanted, frame)};
    pool.Run([&] {
      engine->RunNetwork(frame,
                         [&](int layer) { expected.layers.push_back(engine->Output(layer)); });
      engine->Run(expected.job);
    });
    std::ranges::rotate(frame.pixels, frame.pixels.begin() + image::Frame::kBytesPerPixel);
  }
  return all;
}

struct Simulation {
  device::LoadedProgram::Counts counts;
  device::compiler::Cycles estimate;
  std::vector<bool> exact;  // By layer.
  std::vector<hls::Detection> detections;
  bool bit_exact = true;
};

absl::StatusOr<Simulation> RunOnCore(const model::Plan& plan, const std::vector<Expected>& expected,
                                     const core::Board& board, const SimulateOptions& options) {
  ASSIGN_OR_RETURN(device::compiler::Program program,
                   device::compiler::Compile(plan, board, options.batch));
  const std::unique_ptr<device::VirtualCore> core = options.interpret
                                                        ? device::MakeInterpreter(board.core)
                                                        : std::make_unique<device::RtlCore>(board);
  device::LoadedProgram loaded(plan, program, *core);
  Simulation result{.estimate = Estimate(program, board),
                    .exact = std::vector(plan.layers.size(), true)};
  Progress progress("Simulating", static_cast<int>(plan.layers.size()), "layer");
  std::vector<image::Frame> frames(options.batch);
  std::ranges::transform(expected, frames.begin(), [](const Expected& it) { return it.job.frame; });
  const auto compare = [&](int layer) {
    for (int image = 0; image < options.batch; ++image) {
      if (loaded.Output(layer, image) != expected[image].layers[layer])
        result.exact[layer] = result.bit_exact = false;
    }
    progress.Advance();
  };
  ASSIGN_OR_RETURN(result.counts, loaded.Run(frames, compare));
  const auto answers = loaded.Detect(std::vector(options.batch, expected[0].job.options));
  for (int image = 0; image < options.batch; ++image) {
    if (answers[image] != expected[image].job.detections) result.bit_exact = false;
  }
  result.detections = answers[0];
  // An interpreter has no clock.
  if (options.interpret) {
    result.counts.cycles = result.estimate.total;
    for (size_t i = 0; i < plan.layers.size(); ++i)
      result.counts.by_layer[i].cycles = result.estimate.by_layer[i];
  }
  return result;
}

void PrintJson(const model::Network& network, const Simulation& simulation,
               const BoardFigures& figures) {
  constexpr double kPixel = 1.0 / hls::kSubpixels;
  Json report = figures.ToJson();
  report["estimated_cycles"] = simulation.estimate.total;
  report["bit_exact"] = simulation.bit_exact;
  report["detections"] = Json::array();
  for (const auto& [box, score, class_id] : simulation.detections) {
    report["detections"].push_back({{"label", network.labels[class_id]},
                                    {"class_id", class_id},
                                    {"score", static_cast<double>(score) / hls::kOne},
                                    {"box",
                                     {{"x", box.left * kPixel},
                                      {"y", box.top * kPixel},
                                      {"width", (box.right - box.left) * kPixel},
                                      {"height", (box.bottom - box.top) * kPixel}}}});
  }
  for (size_t i = 0; i < network.layers.size(); ++i) {
    const core::Report& counts = simulation.counts.by_layer[i];
    report["layers"].push_back({{"name", network.layers[i].name},
                                {"cycles", counts.cycles},
                                {"busy", counts.busy},
                                {"input_stall", counts.input_stall},
                                {"weight_stall", counts.weight_stall},
                                {"output_stall", counts.output_stall},
                                {"bit_exact", simulation.exact[i]}});
  }
  std::cout << report.dump(-1, ' ', false, Json::error_handler_t::replace) << "\n";
}

void PrintTable(const model::Network& network, const Simulation& simulation,
                const BoardFigures& figures) {
  const int width = NameWidth(network);
  static constexpr char kRow[] = "%-*s %-11s %11s %11s %9s %9s %9s  %s\n";
  absl::PrintF("%*s\n", width + 66, "WAITING FOR");
  absl::PrintF(kRow, width, "LAYER", "KIND", "CYCLES", "BUSY", "INPUTS", "WEIGHTS", "OUTPUTS",
               "BITS");
  for (size_t i = 0; i < network.layers.size(); ++i) {
    const core::Report& counts = simulation.counts.by_layer[i];
    absl::PrintF(kRow, width, network.layers[i].name, KindName(network, network.layers[i]),
                 WithCommas(counts.cycles), WithCommas(counts.busy), WithCommas(counts.input_stall),
                 WithCommas(counts.weight_stall), WithCommas(counts.output_stall),
                 simulation.exact[i] ? "same" : "DIFFERENT");
  }
  std::cout << "\n";
  for (const hls::Detection& detection : simulation.detections) {
    absl::PrintF("%.2f  %s\n", static_cast<double>(detection.score) / hls::kOne,
                 network.labels[detection.class_id]);
  }
  std::cout << "\n"
            << figures.Text() << "Bit-exact: " << (simulation.bit_exact ? "yes" : "NO") << "\n";
}

}  // namespace

absl::Status Simulate(const SimulateOptions& options) {
  const core::Board& board = *core::FindBoard(options.board);
  ASSIGN_OR_RETURN(const model::StoredPlan stored, model::ReadPlan(options.model));
  const model::Network& network = stored.plan.network;
  ASSIGN_OR_RETURN(image::Frame frame, LoadFrame(options.image, network.input));
  ASSIGN_OR_RETURN(const auto expected, RunOnCpu(stored.plan, std::move(frame), options.batch));
  ASSIGN_OR_RETURN(const Simulation simulation, RunOnCore(stored.plan, expected, board, options));
  const BoardFigures figures(network, board, options.batch, simulation.counts.cycles,
                             options.interpret ? "estimated" : "simulated");
  (options.json ? PrintJson : PrintTable)(network, simulation, figures);
  return simulation.bit_exact ? absl::OkStatus()
                              : absl::InternalError("the core and the CPU engine differ");
}

}  // namespace yolo::tools

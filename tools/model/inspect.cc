#include "tools/model/inspect.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "device/compiler/estimate.h"
#include "model/file/model_file.h"
#include "system/status.h"
#include "tools/model/board_figures.h"

namespace yolo::tools {
namespace {

using Json = nlohmann::ordered_json;

int64_t WeightCount(const model::Network& network) {
  int64_t weights = 0;
  for (const model::Layer& layer : network.layers) weights += network.Weights(layer);
  return weights;
}

struct OnBoard {
  BoardFigures figures;
  std::vector<int64_t> layer_cycles;
  int64_t memory_bytes;
};

absl::StatusOr<OnBoard> Compile(const model::Plan& plan, const core::Board& board, int batch) {
  ASSIGN_OR_RETURN(const device::compiler::Program program,
                   device::compiler::Compile(plan, board, batch));
  device::compiler::Cycles cycles = Estimate(program, board);
  return OnBoard{{plan.network, board, batch, cycles.total, "estimated"},
                 std::move(cycles.by_layer),
                 std::ssize(program.code) + 2 * std::ssize(program.weights[0]) +
                     program.layout.words * board.core.word_bytes};
}

void PrintJson(const std::string& name, const model::StoredPlan& stored,
               const std::optional<OnBoard>& board) {
  const model::Network& network = stored.plan.network;
  Json layers = Json::array();
  for (const model::Layer& layer : network.layers) {
    layers.push_back({{"name", layer.name},
                      {"kind", KindName(network, layer)},
                      {"inputs", layer.inputs},
                      {"channels", layer.shape.channels},
                      {"height", layer.shape.height},
                      {"width", layer.shape.width},
                      {"size", layer.window.size},
                      {"stride", layer.window.stride},
                      {"padding", {layer.window.pad_before, layer.window.pad_after}},
                      {"groups", layer.groups},
                      {"activation", ActivationName(layer)},
                      {"weights", network.Weights(layer)},
                      {"macs", network.Macs(layer)}});
    if (board) layers.back()["cycles"] = board->layer_cycles[layers.size() - 1];
  }
  const Json input = {
      {"width", network.input.width},         {"height", network.input.height},
      {"channels", network.input.channels},   {"fit", FitName(network.input.fit)},
      {"pad_value", network.input.pad_value}, {"bgr", network.input.bgr},
      {"mean", network.normalisation.mean},   {"std", network.normalisation.deviation}};
  Json report = {{"name", name},
                 {"digest", stored.digest},
                 {"precision", model::PrecisionName(stored.plan.precision)},
                 {"input", input},
                 {"head", model::HeadName(network.head.kind)},
                 {"outputs", network.head.Layers()},
                 {"labels", network.labels},
                 {"top_k", network.head.top_k},
                 {"weights", WeightCount(network)},
                 {"macs", network.Macs()},
                 {"layers", layers}};
  if (board) {
    report["estimate"] = board->figures.ToJson();
    report["estimate"]["memory_bytes"] = board->memory_bytes;
  }
  std::cout << report.dump(-1, ' ', false, Json::error_handler_t::replace) << "\n";
}

void PrintTable(const std::string& name, const model::StoredPlan& stored,
                const std::optional<OnBoard>& board) {
  const model::Network& network = stored.plan.network;
  const int width = NameWidth(network);
  static constexpr char kRow[] = "%-*s %-11s %-7s %-10s %16s %14s%*s  %s\n";
  const int cycles_width = board ? 12 : 0;
  absl::PrintF(kRow, width, "LAYER", "KIND", "WINDOW", "ACTIVATION", "OUTPUT (WxHxC)", "MACS",
               cycles_width, board ? "CYCLES" : "", "INPUTS");
  for (size_t i = 0; i < network.layers.size(); ++i) {
    const model::Layer& layer = network.layers[i];
    const bool windowed = layer.op == model::Op::kConv || layer.op == model::Op::kMaxPool;
    const int size = layer.window.size;
    absl::PrintF(
        kRow, width, layer.name, KindName(network, layer),
        windowed ? absl::StrCat(size, "x", size, "/", layer.window.stride) : "",
        layer.weighted() ? ActivationName(layer) : "",
        absl::StrCat(layer.shape.width, "x", layer.shape.height, "x", layer.shape.channels),
        network.Macs(layer) > 0 ? WithCommas(network.Macs(layer)) : "", cycles_width,
        board && board->layer_cycles[i] > 0 ? WithCommas(board->layer_cycles[i]) : "",
        absl::StrJoin(layer.inputs, ", ",
                      [&](std::string* out, int input) { *out += network.layers[input].name; }));
  }
  std::cout << "\nModel:     " << name << "\nDigest:    " << stored.digest
            << "\nPrecision: " << model::PrecisionName(stored.plan.precision)
            << "\nInput:     " << DescribeInput(network) << "\nHead:      " << DescribeHead(network)
            << "\nWeights:   " << WithCommas(WeightCount(network))
            << "\nMACs:      " << WithCommas(network.Macs()) << "\n";
  if (board)
    std::cout << board->figures.Text() << "Memory:    " << WithCommas(board->memory_bytes)
              << " bytes on the card\n";
}

}  // namespace

std::string FitName(image::Fit fit) { return kFitNames[static_cast<int>(fit)]; }

std::string DescribeInput(const model::Network& network) {
  const image::FrameFormat& input = network.input;
  const auto list = [&](const std::array<float, 3>& values) {
    const bool same = input.channels == 1 || std::ranges::count(values, values[0]) == 3;
    return absl::StrJoin(std::span(values).first(same ? 1 : 3), ",");
  };
  const bool pads = input.fit == image::Fit::kLetterbox || input.fit == image::Fit::kTopLeft;
  return absl::StrCat(
      input.width, "x", input.height,
      input.channels == 1 ? " grey"
      : input.bgr         ? " BGR"
                          : " RGB",
      ", fit ", FitName(input.fit), pads ? absl::StrCat(", padded with ", input.pad_value) : "",
      ", mean ", list(network.normalisation.mean), ", std ", list(network.normalisation.deviation));
}

std::string DescribeHead(const model::Network& network) {
  return absl::StrCat(model::HeadName(network.head.kind), ", ", network.labels.size(),
                      network.labels.size() == 1 ? " class" : " classes");
}

int NameWidth(const model::Network& network) {
  size_t width = 0;
  for (const model::Layer& layer : network.layers) width = std::max(width, layer.name.size());
  return static_cast<int>(width);
}

absl::Status Inspect(const InspectOptions& options) {
  ASSIGN_OR_RETURN(const model::StoredPlan stored, model::ReadPlan(options.model));
  std::optional<OnBoard> on_board;
  if (const core::Board* board = core::FindBoard(options.board)) {
    ASSIGN_OR_RETURN(OnBoard compiled, Compile(stored.plan, *board, options.batch));
    on_board.emplace(std::move(compiled));
  }
  (options.json ? PrintJson : PrintTable)(options.model.stem().string(), stored, on_board);
  return absl::OkStatus();
}

}  // namespace yolo::tools

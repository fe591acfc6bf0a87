#include "tools/model/inspect.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "model/file/model_file.h"
#include "system/status.h"

namespace yolo::tools {
namespace {

using Json = nlohmann::ordered_json;

int64_t WeightCount(const model::Network& network) {
  int64_t weights = 0;
  for (const model::Layer& layer : network.layers) weights += network.Weights(layer);
  return weights;
}

void PrintJson(const std::string& name, const model::StoredPlan& stored) {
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
  }
  const Json input = {{"width", network.input.width},
                      {"height", network.input.height},
                      {"channels", network.input.channels},
                      {"fit", FitName(network.input.fit)},
                      {"pad_value", network.input.pad_value}};
  const Json report = {{"name", name},
                       {"digest", stored.digest},
                       {"precision", model::PrecisionName(stored.plan.precision)},
                       {"input", input},
                       {"labels", network.labels},
                       {"top_k", network.head.top_k},
                       {"weights", WeightCount(network)},
                       {"macs", network.Macs()},
                       {"layers", layers}};
  std::cout << report.dump(-1, ' ', false, Json::error_handler_t::replace) << "\n";
}

void PrintTable(const std::string& name, const model::StoredPlan& stored) {
  const model::Network& network = stored.plan.network;
  static constexpr char kRow[] = "%-14s %-10s %-7s %-10s %16s %14s  %s\n";
  absl::PrintF(kRow, "LAYER", "KIND", "WINDOW", "ACTIVATION", "OUTPUT (WxHxC)", "MACS", "INPUTS");
  for (const model::Layer& layer : network.layers) {
    const bool windowed = layer.op == model::Op::kConv || layer.op == model::Op::kMaxPool;
    const int size = layer.window.size;
    absl::PrintF(
        kRow, layer.name, KindName(network, layer),
        windowed ? absl::StrCat(size, "x", size, "/", layer.window.stride) : "",
        layer.weighted() ? ActivationName(layer) : "",
        absl::StrCat(layer.shape.width, "x", layer.shape.height, "x", layer.shape.channels),
        network.Macs(layer) > 0 ? WithCommas(network.Macs(layer)) : "",
        absl::StrJoin(layer.inputs, ", ",
                      [&](std::string* out, int input) { *out += network.layers[input].name; }));
  }
  std::cout << "\nModel:     " << name << "\nDigest:    " << stored.digest
            << "\nPrecision: " << model::PrecisionName(stored.plan.precision)
            << "\nInput:     " << DescribeInput(network) << "\nClasses:   " << network.labels.size()
            << "\nWeights:   " << WithCommas(WeightCount(network))
            << "\nMACs:      " << WithCommas(network.Macs()) << "\n";
}

}  // namespace

std::string FitName(image::Fit fit) {
  return fit == image::Fit::kStretch     ? "stretch"
         : fit == image::Fit::kLetterbox ? "letterbox"
                                         : "top-left";
}

std::string DescribeInput(const model::Network& network) {
  const image::FrameFormat& input = network.input;
  return absl::StrCat(
      input.width, "x", input.height, input.channels == 1 ? " grey" : " RGB", ", fit ",
      FitName(input.fit),
      input.fit == image::Fit::kStretch ? "" : absl::StrCat(", padded with ", input.pad_value));
}

absl::Status Inspect(const std::filesystem::path& path, bool json) {
  ASSIGN_OR_RETURN(const model::StoredPlan stored, model::ReadPlan(path));
  (json ? PrintJson : PrintTable)(path.stem().string(), stored);
  return absl::OkStatus();
}

}  // namespace yolo::tools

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
  const Json input = {
      {"width", network.input.width},         {"height", network.input.height},
      {"channels", network.input.channels},   {"fit", FitName(network.input.fit)},
      {"pad_value", network.input.pad_value}, {"bgr", network.input.bgr},
      {"mean", network.normalisation.mean},   {"std", network.normalisation.deviation}};
  const Json report = {{"name", name},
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
  std::cout << report.dump(-1, ' ', false, Json::error_handler_t::replace) << "\n";
}

void PrintTable(const std::string& name, const model::StoredPlan& stored) {
  const model::Network& network = stored.plan.network;
  const int width = NameWidth(network);
  static constexpr char kRow[] = "%-*s %-11s %-7s %-10s %16s %14s  %s\n";
  absl::PrintF(kRow, width, "LAYER", "KIND", "WINDOW", "ACTIVATION", "OUTPUT (WxHxC)", "MACS",
               "INPUTS");
  for (const model::Layer& layer : network.layers) {
    const bool windowed = layer.op == model::Op::kConv || layer.op == model::Op::kMaxPool;
    const int size = layer.window.size;
    absl::PrintF(
        kRow, width, layer.name, KindName(network, layer),
        windowed ? absl::StrCat(size, "x", size, "/", layer.window.stride) : "",
        layer.weighted() ? ActivationName(layer) : "",
        absl::StrCat(layer.shape.width, "x", layer.shape.height, "x", layer.shape.channels),
        network.Macs(layer) > 0 ? WithCommas(network.Macs(layer)) : "",
        absl::StrJoin(layer.inputs, ", ",
                      [&](std::string* out, int input) { *out += network.layers[input].name; }));
  }
  std::cout << "\nModel:     " << name << "\nDigest:    " << stored.digest
            << "\nPrecision: " << model::PrecisionName(stored.plan.precision)
            << "\nInput:     " << DescribeInput(network) << "\nHead:      " << DescribeHead(network)
            << "\nWeights:   " << WithCommas(WeightCount(network))
            << "\nMACs:      " << WithCommas(network.Macs()) << "\n";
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

absl::Status Inspect(const std::filesystem::path& path, bool json) {
  ASSIGN_OR_RETURN(const model::StoredPlan stored, model::ReadPlan(path));
  (json ? PrintJson : PrintTable)(path.stem().string(), stored);
  return absl::OkStatus();
}

}  // namespace yolo::tools

#include "tools/model/build.h"

#include <iostream>

#include "absl/strings/ascii.h"
#include "image/image_files.h"
#include "model/file/model_file.h"
#include "model/import/darknet_weights.h"
#include "model/import/labels.h"
#include "model/import/onnx/import.h"
#include "model/import/simplify.h"
#include "system/status.h"
#include "tools/model/gate/gate.h"
#include "tools/model/inspect.h"

namespace yolo::tools {
namespace {

absl::StatusOr<model::Graph> ImportDarknet(const BuildOptions& options,
                                           std::vector<std::string>& notes) {
  ASSIGN_OR_RETURN(const model::DarknetCfg cfg, model::ReadDarknetCfg(options.model, options.size));
  notes = cfg.notes;
  if (options.random_weights) return Simplify(WithRandomWeights(cfg));
  const auto beside = std::filesystem::path(options.model).replace_extension(".weights");
  ASSIGN_OR_RETURN(model::Graph graph,
                   WithWeights(cfg, options.weights.empty() ? beside : options.weights));
  return Simplify(std::move(graph));
}

absl::StatusOr<model::Graph> Import(const BuildOptions& options, std::vector<std::string>& notes) {
  const std::string name = options.model.string();
  const std::string ending = absl::AsciiStrToLower(options.model.extension().string());
  if (ending == ".pt" || ending == ".pth" || ending == ".safetensors" || ending == ".h5" ||
      ending == ".tflite") {
    return Invalid(name, ": export the model to ONNX first. docs/models.md shows how.");
  }
  if (ending == ".weights")
    return Invalid(name, ": name the cfg instead, and this file with --weights.");
  if (ending != ".onnx") return ImportDarknet(options, notes);
  if (options.random_weights || !options.weights.empty()) {
    return Invalid(name,
                   ": an ONNX file has its own weights. Leave out --weights and --random-weights.");
  }
  return model::ImportOnnx(options.model, options.size, notes);
}

absl::Status SetPerChannel(const char* flag, const std::vector<float>& given, int channels,
                           std::array<float, 3>& values) {
  if (given.size() > 1 && std::ssize(given) != channels) {
    return Invalid(flag, " has ", given.size(), " numbers. Give one, or one for each of ", channels,
                   " channels.");
  }
  for (size_t c = 0; c < values.size() && !given.empty(); ++c) values[c] = given[c % given.size()];
  return absl::OkStatus();
}

absl::Status ApplyFlags(const BuildOptions& options, model::Network& network) {
  if (!options.labels.empty()) {
    ASSIGN_OR_RETURN(network.labels,
                     model::ReadLabels(options.labels, static_cast<int>(network.labels.size())));
  }
  image::FrameFormat& input = network.input;
  input.fit = options.fit.value_or(input.fit);
  input.pad_value = options.pad_value.value_or(input.pad_value);
  input.bgr = options.bgr.value_or(input.bgr);
  RETURN_IF_ERROR(
      SetPerChannel("--mean", options.mean, input.channels, network.normalisation.mean));
  RETURN_IF_ERROR(
      SetPerChannel("--std", options.deviation, input.channels, network.normalisation.deviation));
  network.head.top_k = options.top_k.value_or(network.head.top_k);
  return Validate(network);
}

absl::StatusOr<std::vector<std::filesystem::path>> CalibrationImages(const BuildOptions& options) {
  std::vector<std::filesystem::path> images;
  for (const std::filesystem::path& path : options.calibration) {
    if (!std::filesystem::is_directory(path)) {
      images.push_back(path);
      continue;
    }
    ASSIGN_OR_RETURN(const auto found, image::FindImages(path));
    if (found.empty())
      return Invalid(path.string(), ": no JPEG, PNG, WebP or BMP files to calibrate on");
    images.insert(images.end(), found.begin(), found.end());
  }
  return images;
}

}  // namespace

absl::Status Build(const BuildOptions& options) {
  // Now rather than after minutes of calibration.
  const std::filesystem::path folder = options.output.parent_path();
  if (std::error_code error; !folder.empty() && !std::filesystem::is_directory(folder, error)) {
    return Invalid(options.output.string(), ": there is no folder ", folder.string(),
                   ". Make it first.");
  }
  std::vector<std::string> notes;
  ASSIGN_OR_RETURN(model::Graph graph, Import(options, notes));
  RETURN_IF_ERROR(ApplyFlags(options, graph.network));
  ASSIGN_OR_RETURN(const auto images, CalibrationImages(options));
  for (const std::string& note : notes) std::cerr << "note: " << note << "\n";
  std::cerr << "Head: " << DescribeHead(graph.network)
            << "\nInput: " << DescribeInput(graph.network) << "\n";

  WorkerPool pool(options.threads);
  ASSIGN_OR_RETURN(const model::Plan plan, QuantizeAndJudge(graph, images, options.precision,
                                                            !options.random_weights, pool));
  ASSIGN_OR_RETURN(const std::string digest, WriteModelFile(options.output, plan, graph));
  std::cerr << "Wrote " << options.output.string() << " (" << model::PrecisionName(plan.precision)
            << ", digest " << digest.substr(0, 12) << ")\n";
  return absl::OkStatus();
}

}  // namespace yolo::tools

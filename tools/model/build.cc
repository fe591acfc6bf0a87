#include "tools/model/build.h"

#include <iostream>

#include "image/image_files.h"
#include "image/prepare.h"
#include "model/file/model_file.h"
#include "model/import/darknet_weights.h"
#include "model/import/fuse.h"
#include "model/import/labels.h"
#include "model/quantize/quantize.h"
#include "system/files.h"
#include "system/status.h"
#include "tools/model/inspect.h"

namespace yolo::tools {
namespace {

constexpr uint64_t kMaxImageBytes = uint64_t{1} << 30;

absl::StatusOr<model::Graph> Import(const BuildOptions& options) {
  ASSIGN_OR_RETURN(const model::DarknetCfg cfg, model::ReadDarknetCfg(options.model));
  for (const std::string& note : cfg.notes) std::cerr << "note: " << note << "\n";
  const auto beside = std::filesystem::path(options.model).replace_extension(".weights");
  ASSIGN_OR_RETURN(model::Graph graph,
                   options.random_weights
                       ? WithRandomWeights(cfg)
                       : WithWeights(cfg, options.weights.empty() ? beside : options.weights));
  model::Network& network = graph.network;
  if (!options.labels.empty()) {
    ASSIGN_OR_RETURN(network.labels,
                     model::ReadLabels(options.labels, static_cast<int>(network.labels.size())));
  }
  network.input.fit = options.fit.value_or(network.input.fit);
  network.input.pad_value = options.pad_value.value_or(network.input.pad_value);
  network.head.top_k = options.top_k.value_or(network.head.top_k);
  RETURN_IF_ERROR(Validate(network));
  return FusePools(std::move(graph));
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
  ASSIGN_OR_RETURN(const model::Graph graph, Import(options));
  ASSIGN_OR_RETURN(const auto images, CalibrationImages(options));
  std::cerr << "Input: " << DescribeInput(graph.network) << "\nCalibrating on " << images.size()
            << " images\n";

  WorkerPool pool(options.threads);
  const auto load = [&](int index) -> absl::StatusOr<image::Frame> {
    ASSIGN_OR_RETURN(const std::string bytes, ReadFile(images[index], kMaxImageBytes));
    auto frame = image::Prepare(bytes, graph.network.input);
    RETURN_IF_ERROR(About(images[index].string(), frame.status()));
    return frame;
  };
  ASSIGN_OR_RETURN(const auto statistics,
                   Calibrate(graph, static_cast<int>(images.size()), load, pool));
  ASSIGN_OR_RETURN(const model::Quantized quantized,
                   Quantize(graph, statistics, options.precision));
  ASSIGN_OR_RETURN(const std::string digest, WriteModelFile(options.output, quantized.plan, graph));
  std::cerr << "Wrote " << options.output.string() << " ("
            << model::PrecisionName(options.precision) << ", digest " << digest.substr(0, 12)
            << ")\n";
  return absl::OkStatus();
}

}  // namespace yolo::tools

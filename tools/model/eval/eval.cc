#include "tools/model/eval/eval.h"

#include <iostream>

#include "device/cpu/engine.h"
#include "model/file/model_file.h"
#include "model/float_engine.h"
#include "system/status.h"
#include "tools/model/eval/report.h"
#include "tools/model/frames.h"

namespace yolo::tools {
namespace {

constexpr int32_t kThreshold = 328;  // 0.005

absl::StatusOr<Dataset> ReadDataset(const EvalOptions& options, const model::Network& network) {
  const bool boxed = !network.head.classifies();
  if (!options.annotations.empty()) {
    return ReadCoco(options.images, options.annotations, network.labels, boxed);
  }
  if (boxed)
    return Invalid("a detector is scored on boxes. Give them with --annotations COCO.json.");
  return ReadClassFolders(options.images, network.labels);
}

}  // namespace

absl::Status Eval(const EvalOptions& options) {
  ASSIGN_OR_RETURN(const model::StoredPlan stored, model::ReadPlan(options.model));
  const model::Network& network = stored.plan.network;
  ASSIGN_OR_RETURN(const Dataset dataset, ReadDataset(options, network));
  for (const std::string& note : dataset.notes) std::cerr << "note: " << note << "\n";
  ASSIGN_OR_RETURN(const model::Graph graph, model::ReadGraph(options.model));

  WorkerPool pool(options.threads);
  ASSIGN_OR_RETURN(const auto engine, device::cpu::Engine::Create(
                                          stored.plan, device::cpu::SupportedIsas().back(), pool));
  const bool classifies = network.head.classifies();
  const hls::Options wanted{classifies ? 0 : kThreshold, network.head.DefaultOverlap(),
                            /*max_detections=*/classifies ? 5 : 100};
  Answers exact(dataset.images.size());
  Answers rounded(dataset.images.size());
  const auto answer = [&](int i, const image::Frame& frame) {
    device::Job job{frame, wanted};
    const std::vector<model::Reals> outputs = RunFloat(graph, job.frame);
    exact[i] = DetectFloat(network, outputs, model::PlacedOptions(wanted, job.frame));
    engine->Run(job);
    rounded[i] = std::move(job.detections);
  };
  RETURN_IF_ERROR(ForEachFrame("Evaluating on", dataset.images, network.input, pool, answer));

  const int classes = static_cast<int>(network.labels.size());
  const auto score = classifies ? ScoreClasses : ScoreBoxes;
  const Evaluation evaluation{model::PrecisionName(stored.plan.precision),
                              dataset.images.size(),
                              network.labels,
                              CountTruths(dataset, classes),
                              score(dataset, exact, classes),
                              score(dataset, rounded, classes)};
  (options.json ? PrintJson : PrintTables)(evaluation);
  return absl::OkStatus();
}

}  // namespace yolo::tools

#include "tools/model/gate/gate.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/str_format.h"
#include "system/status.h"
#include "tools/model/frames.h"
#include "tools/model/gate/policy.h"
#include "tools/model/progress.h"

namespace yolo::tools {
namespace {

using Paths = std::vector<std::filesystem::path>;

constexpr int kLayersShown = 3;
// Without held-out images, this many of the others still show whether the model has collapsed.
constexpr size_t kImagesRechecked = 8;

absl::StatusOr<model::Statistics> CalibrateOn(const Paths& images, const model::Graph& graph,
                                              WorkerPool& pool) {
  const int count = static_cast<int>(images.size());
  Progress progress("Calibrating on", count);
  const auto load = [&](int index) {
    progress.Advance();
    return LoadFrame(images[index], graph.network.input);
  };
  return Calibrate(graph, count, load, pool);
}

void Report(const model::Network& network, const Comparison& comparison) {
  const Agreement& agreement = comparison.agreement;
  if (agreement.total > 0) {
    absl::FPrintF(stderr, "  Agreement: %.1f%% over %d %s\n", 100 * agreement.share(),
                  agreement.objects, network.head.classifies() ? "answers" : "objects");
  }
  std::cerr << "  Layers that add the most noise:\n";
  for (const int layer : WorstLayers(network, comparison, kLayersShown)) {
    absl::FPrintF(stderr, "    %5.2f%% at %s\n", 100 * comparison.noise[layer],
                  network.layers[layer].name);
  }
}

}  // namespace

absl::StatusOr<model::Plan> QuantizeAndJudge(const model::Graph& graph, const Paths& images,
                                             std::optional<Precision> precision, bool trained,
                                             WorkerPool& pool) {
  const std::vector<int> held_out = ChooseHeldOut(static_cast<int>(images.size()));
  Paths calibration;
  Paths trial;
  for (int i = 0; i < std::ssize(images); ++i) {
    (std::ranges::binary_search(held_out, i) ? trial : calibration).push_back(images[i]);
  }
  if (held_out.empty())
    trial.assign(images.begin(), images.begin() + std::min(images.size(), kImagesRechecked));
  ASSIGN_OR_RETURN(const model::Statistics statistics, CalibrateOn(calibration, graph, pool));

  if (!precision && held_out.empty()) {
    std::cerr << "Taking int16: judging int8 takes at least " << kLeastImagesToJudge
              << " images.\n";
    precision = Precision::kInt16;
  }
  for (Precision next = precision.value_or(Precision::kInt8);; next = Precision::kInt16) {
    const std::string name = model::PrecisionName(next);
    ASSIGN_OR_RETURN(model::Quantized quantized, Quantize(graph, statistics, next));
    const std::string doing =
        "Comparing " + name + " with float on " + (held_out.empty() ? "the first" : "the other");
    ASSIGN_OR_RETURN(const Comparison comparison, Compare(graph, quantized, doing, trial, pool));
    Report(graph.network, comparison);
    const std::optional<std::string> doubt = Doubt(graph.network, comparison);
    if (!precision && next == Precision::kInt8 && doubt) {
      std::cerr << "Taking int16: " << *doubt << ".\n";
      continue;
    }
    if (const std::optional<std::string> collapse = Collapse(graph.network, comparison);
        collapse && trained) {
      return absl::FailedPreconditionError(absl::StrCat(
          "the model has collapsed in ", name, ": ", *collapse, ". Nothing was written. ",
          next == Precision::kInt16 ? "" : "Try --precision int16. ",
          "Check the input line above, and that the images are like those it was trained on."));
    }
    return std::move(quantized.plan);
  }
}

}  // namespace yolo::tools

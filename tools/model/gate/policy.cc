#include "tools/model/gate/policy.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace yolo::tools {
namespace {

constexpr int kMostHeldOut = 100;
constexpr int kLeastObjects = 10;
constexpr double kSafeDetectorAgreement = 0.75;
constexpr double kSafeClassifierAgreement = 0.95;
constexpr double kCollapsedAgreement = 0.5;
constexpr double kCollapsedNoise = 0.7;

}  // namespace

std::vector<int> ChooseHeldOut(int count) {
  std::vector<int> held_out(count < kLeastImagesToJudge ? 0 : std::min(count / 4, kMostHeldOut));
  for (int64_t i = 0; i < std::ssize(held_out); ++i) {
    held_out[i] = static_cast<int>((i + 1) * count / std::ssize(held_out) - 1);
  }
  return held_out;
}

std::optional<std::string> Doubt(const model::Network& network, const Comparison& comparison) {
  const Agreement& agreement = comparison.agreement;
  if (agreement.objects < kLeastObjects) {
    return absl::StrFormat(
        "the float model is sure of only %d things in the held-out images, and judging int8 takes "
        "%d",
        agreement.objects, kLeastObjects);
  }
  const double safe = network.head.classifies() ? kSafeClassifierAgreement : kSafeDetectorAgreement;
  if (agreement.share() >= safe) return Collapse(network, comparison);
  return absl::StrFormat("int8 agrees with float by less than %.0f%%", 100 * safe);
}

std::optional<std::string> Collapse(const model::Network& network, const Comparison& comparison) {
  const Agreement& agreement = comparison.agreement;
  if (agreement.objects >= kLeastObjects && agreement.share() < kCollapsedAgreement) {
    return absl::StrFormat("it agrees with float by only %.0f%%", 100 * agreement.share());
  }
  for (const int layer : network.head.Layers()) {
    if (comparison.noise[layer] < kCollapsedNoise) continue;
    return absl::StrFormat("its output %s is mostly noise", network.layers[layer].name);
  }
  return std::nullopt;
}

std::vector<int> WorstLayers(const model::Network& network, const Comparison& comparison,
                             int count) {
  std::vector<double> added(network.layers.size());
  std::vector<int> layers;
  for (int i = 0; i < std::ssize(network.layers); ++i) {
    const model::Layer& layer = network.layers[i];
    if (!layer.weighted() && layer.op != model::Op::kAttention) continue;
    double before = 0;
    for (const int input : layer.inputs) before = std::max(before, comparison.noise[input]);
    added[i] = comparison.noise[i] - before;
    layers.push_back(i);
  }
  std::ranges::stable_sort(layers, std::greater{}, [&](int layer) { return added[layer]; });
  layers.resize(std::min<size_t>(count, layers.size()));
  return layers;
}

}  // namespace yolo::tools

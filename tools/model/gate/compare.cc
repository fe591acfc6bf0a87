#include "tools/model/gate/compare.h"

#include <cmath>

#include "device/cpu/engine.h"
#include "model/float_engine.h"
#include "system/status.h"
#include "tools/model/frames.h"

namespace yolo::tools {
namespace {

// Sums of squares over one layer.
struct Energies {
  double error = 0;
  double signal = 0;
};

Energies Measure(const model::Reals& reals, const model::Tensor<int32_t>& codes,
                 const std::vector<model::Scale>& scales, const Limits& limits, bool is_output) {
  Energies energies;
  const int pixels = reals.shape.pixels();
  std::vector<float> errors(pixels);
  std::vector<float> signals(pixels);
  for (int c = 0; c < reals.shape.channels; ++c) {
    const auto [step, zero_point] = scales[c];
    // The head's outputs are clipped on purpose.
    const auto low =
        static_cast<float>(is_output ? (limits.min_code - zero_point) * step : -INFINITY);
    const auto high =
        static_cast<float>(is_output ? (limits.max_code - zero_point) * step : INFINITY);
    const float* real = reals.channel(c);
    const int32_t* code = codes.channel(c);
    const double mean = pixels > 1 ? model::SpreadOf(std::span(real, pixels)).sum / pixels : 0;
    for (int i = 0; i < pixels; ++i) {
      errors[i] =
          static_cast<float>((code[i] - zero_point) * step) - std::clamp(real[i], low, high);
      signals[i] = real[i] - static_cast<float>(mean);
    }
    energies.error += model::Dot(errors.data(), errors.data(), pixels);
    energies.signal += model::Dot(signals.data(), signals.data(), pixels);
  }
  return energies;
}

struct ImageResult {
  std::vector<hls::Detection> exact;
  std::vector<hls::Detection> rounded;
  std::vector<Energies> layers;
};

ImageResult CompareOn(image::Frame frame, const model::Graph& graph,
                      const model::Quantized& quantized, device::cpu::Engine& engine) {
  const model::Network& network = graph.network;
  device::Job job{std::move(frame),
                  {kLeastScore, network.head.DefaultOverlap(), /*max_detections=*/100}};
  ImageResult result;
  // In step, so that neither engine's layers need be kept for the other.
  model::FloatRun exact(graph, Normalise(network, job.frame));
  engine.RunNetwork(job.frame, [&](int layer) {
    const model::Reals& reals = exact.AdvanceTo(layer);
    result.layers.push_back(Measure(reals, engine.Output(layer), quantized.scales[layer],
                                    LimitsOf(quantized.plan.precision),
                                    !quantized.plan.layers[layer].logit_steps.empty()));
  });
  result.exact = DetectFloat(network, std::move(exact).outputs(),
                             model::PlacedOptions(job.options, job.frame));
  engine.Run(job);
  result.rounded = std::move(job.detections);
  return result;
}

}  // namespace

absl::StatusOr<Comparison> Compare(const model::Graph& graph, const model::Quantized& quantized,
                                   const std::string& doing,
                                   std::span<const std::filesystem::path> images,
                                   WorkerPool& pool) {
  ASSIGN_OR_RETURN(
      const auto engine,
      device::cpu::Engine::Create(quantized.plan, device::cpu::SupportedIsas().back(), pool));
  std::vector<ImageResult> results(images.size());
  RETURN_IF_ERROR(
      ForEachFrame(doing, images, graph.network.input, pool, [&](int i, image::Frame frame) {
        results[i] = CompareOn(std::move(frame), graph, quantized, *engine);
      }));

  Comparison comparison;
  for (const ImageResult& result : results) comparison.agreement.Add(result.exact, result.rounded);
  for (size_t layer = 0; layer < graph.layers.size(); ++layer) {
    Energies all;
    for (const ImageResult& result : results) {
      all = {all.error + result.layers[layer].error, all.signal + result.layers[layer].signal};
    }
    comparison.noise.push_back(all.signal > 0 ? std::sqrt(all.error / all.signal) : 0);
  }
  return comparison;
}

}  // namespace yolo::tools

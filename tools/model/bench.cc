#include "tools/model/bench.h"

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>

#include "absl/strings/str_format.h"
#include "device/cpu/engine.h"
#include "model/file/model_file.h"
#include "system/status.h"
#include "tools/model/inspect.h"

namespace yolo::tools {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr Milliseconds kWarmUp{20};
constexpr size_t kLeastRuns = 3;
constexpr size_t kMostRuns = 20'000;

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

double GigaOpsPerSecond(int64_t macs, double ms) {
  return macs == 0 ? 0 : 2e-6 * static_cast<double>(macs) / ms;
}

struct Samples {
  std::vector<double> total_ms;
  std::vector<std::vector<double>> layer_ms;
};

Samples Measure(device::cpu::Engine& engine, const model::Network& network, double seconds) {
  image::Frame frame;
  frame.pixels.resize(network.layers[0].shape.pixels() * image::Frame::kBytesPerPixel);
  std::ranges::generate(frame.pixels, std::mt19937(1));
  const auto warm = Clock::now() + kWarmUp;
  do {
    engine.RunNetwork(frame, [](int) {});
  } while (Clock::now() < warm);

  Samples samples;
  samples.layer_ms.resize(network.layers.size());
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  while (samples.total_ms.size() < (Clock::now() < end ? kMostRuns : kLeastRuns)) {
    const Clock::time_point start = Clock::now();
    Clock::time_point lap = start;
    engine.RunNetwork(frame, [&](int layer) {
      const Clock::time_point now = Clock::now();
      samples.layer_ms[layer].push_back(Milliseconds(now - std::exchange(lap, now)).count());
    });
    samples.total_ms.push_back(Milliseconds(lap - start).count());
  }
  return samples;
}

}  // namespace

absl::Status Bench(const BenchOptions& options) {
  ASSIGN_OR_RETURN(const device::cpu::Isa isa, device::cpu::ChooseIsa(options.isa));
  ASSIGN_OR_RETURN(const model::StoredPlan stored, model::ReadPlan(options.model));
  const model::Network& network = stored.plan.network;
  WorkerPool pool(options.threads);
  ASSIGN_OR_RETURN(const auto engine, device::cpu::Engine::Create(stored.plan, isa, pool));
  Samples samples;
  pool.Run([&] { samples = Measure(*engine, network, options.seconds); });

  nlohmann::ordered_json layers;
  const int width = NameWidth(network);
  if (!options.json)
    absl::PrintF("%-*s %-11s %10s %8s\n", width, "LAYER", "KIND", "MEDIAN MS", "GOP/S");
  for (size_t i = 0; i < network.layers.size(); ++i) {
    const model::Layer& layer = network.layers[i];
    const double ms = Median(samples.layer_ms[i]);
    layers.push_back({{"name", layer.name}, {"median_ms", ms}});
    if (options.json) continue;
    absl::PrintF("%-*s %-11s %10.4f %8.1f\n", width, layer.name, KindName(network, layer), ms,
                 GigaOpsPerSecond(network.Macs(layer), ms));
  }
  const double median_ms = Median(samples.total_ms);
  const double gops = GigaOpsPerSecond(network.Macs(), median_ms);
  if (options.json) {
    std::cout << nlohmann::ordered_json{{"median_ms", median_ms},
                                        {"min_ms", std::ranges::min(samples.total_ms)},
                                        {"gop_per_s", gops},
                                        {"runs", samples.total_ms.size()},
                                        {"threads", options.threads},
                                        {"isa", IsaName(isa)},
                                        {"precision", model::PrecisionName(stored.plan.precision)},
                                        {"layers", layers}}
              << "\n";
  } else {
    absl::PrintF("\n%.3f ms, %.1f GOP/s (median of %d runs; %s, %s, threads: %d)\n", median_ms,
                 gops, samples.total_ms.size(), model::PrecisionName(stored.plan.precision),
                 IsaName(isa), options.threads);
  }
  return absl::OkStatus();
}

}  // namespace yolo::tools

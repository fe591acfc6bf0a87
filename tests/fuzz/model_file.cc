// No mutation gets past a checksum, so the bytes are also read as each of a file's sections.
#include "model/file/model_file.h"

#include "device/compiler/program.h"
#include "model/file/messages.h"
#include "model/reference.h"
#include "system/files.h"
#include "tests/device/random_plan.h"
#include "tests/fuzz/expect_valid.h"
#include "tests/fuzz/scratch_file.h"

namespace yolo::fuzz {
namespace {

constexpr int64_t kMostWorkToRun = 100'000;
constexpr int64_t kMostWorkToCompile = 10'000'000;

constexpr char kGolden[] = YOLO_SOURCE_DIR "/tests/model/golden";

const model::Graph& GoldenGraph() {
  static const model::Graph graph =
      model::ReadGraph(std::filesystem::path(kGolden) / "format1-int8.yolo").value();
  return graph;
}

// Roughly, the values that an engine reads for one image.
int64_t Work(const model::Network& network) {
  int64_t work = network.Macs();
  for (const model::Layer& layer : network.layers) {
    const int side = layer.op == model::Op::kMaxPool ? layer.window.size : 1;
    work += layer.shape.size() * side * side;
  }
  return work;
}

// Engines check nothing that Validate has.
void Use(const model::Plan& plan, int seed) {
  const int64_t work = Work(plan.network);
  if (work <= kMostWorkToRun) {
    const image::Frame frame = testing::RandomFrame(seed, plan.network.input);
    DetectReference(plan, RunReference(plan, frame), frame, {.max_detections = 5});
  }
  if (work <= kMostWorkToCompile) {
    // The first three boards have one shape of core each.
    device::compiler::Compile(plan, core::kBoards[seed % 3], 1 + seed % 2).IgnoreError();
  }
}

bool Run(const std::string& bytes) {
  static const ScratchFile file;
  const std::filesystem::path& path = file.With(bytes);
  const bool whole = model::ReadPlan(path).ok();
  Expect(!model::ReadGraph(path).ok() || whole, "a file with a Graph has a Plan");
  const auto graph = ParseGraph(bytes, GoldenGraph().network);
  if (graph.ok()) ExpectValid(*graph);
  const auto plan = model::ParsePlan(bytes);
  if (plan.ok()) Use(*plan, static_cast<int>(bytes.size()));
  return whole || graph.ok() || plan.ok();
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds = {Serialize(GoldenGraph())};
  for (const auto& entry : std::filesystem::directory_iterator(kGolden)) {
    if (entry.path().extension() != ".yolo") continue;
    seeds.push_back(ReadFile(entry, 1 << 20).value());
    seeds.push_back(model::ReadPlan(entry).value().bytes);
  }
  for (int seed = 0; seed < 120; ++seed) {
    seeds.push_back(Serialize(
        testing::RandomPlan(seed, model::kPrecisions[seed % 3],
                            {.longest_side = 8, .most_channels = 8, .layers = 1 + seed % 5})));
  }
  return seeds;
}

}  // namespace

const Target model_file{Run, Seeds, /*takes_messages=*/true};

}  // namespace yolo::fuzz

#include "model/import/darknet_cfg.h"

#include "model/import/darknet_weights.h"
#include "model/import/simplify.h"
#include "system/files.h"
#include "tests/fuzz/expect_valid.h"
#include "tests/fuzz/scratch_file.h"

namespace yolo::fuzz {
namespace {

constexpr int64_t kMostWeightsToFill = 20'000;

// The sections that the repository's cfgs lack.
constexpr char kClassifier[] = R"([net]
width=16
height=16
[crop]
crop_width=14
crop_height=14
[conv]
filters=4
activation=mish
[dropout]
[avgpool]
[connected]
output=3
[softmax]
[cost]
)";

bool Run(const std::string& bytes) {
  static const ScratchFile file;
  const auto size = bytes.size() % 4 == 0 ? std::optional(image::Size{64, 32}) : std::nullopt;
  const auto cfg = model::ReadDarknetCfg(file.With(bytes), size);
  if (!cfg.ok()) return false;
  const model::Network& network = cfg->graph.network;
  Expect(Validate(network).ok(), "the network is valid");
  int64_t weights = 0;
  for (const model::Layer& layer : network.layers) weights += network.Weights(layer);
  if (weights <= kMostWeightsToFill) ExpectValid(Simplify(WithRandomWeights(*cfg)));
  return true;
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds = {kClassifier};
  for (const char* cfg : {"models/digits/digits.cfg", "tests/model/golden/format1.cfg",
                          "tests/model/golden/format1-region.cfg"}) {
    seeds.push_back(ReadFile(std::filesystem::path(YOLO_SOURCE_DIR) / cfg, 1 << 20).value());
  }
  return seeds;
}

}  // namespace

const Target darknet_cfg{Run, Seeds};

}  // namespace yolo::fuzz

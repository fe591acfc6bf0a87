#include "model/import/darknet_weights.h"

#include "tests/fuzz/expect_valid.h"
#include "tests/fuzz/scratch_file.h"

namespace yolo::fuzz {
namespace {

// Both kinds of stored layer, with and without batch norm.
constexpr char kCfg[] = R"([net]
width=2
height=1
channels=1
[convolutional]
batch_normalize=1
filters=2
[convolutional]
filters=2
groups=2
[connected]
batch_normalize=1
output=3
[connected]
output=2
[softmax]
)";
constexpr int kNumbers = (8 + 2) + (2 + 2) + (12 + 12) + (2 + 6);

bool Run(const std::string& bytes) {
  static const ScratchFile file;
  static const model::DarknetCfg cfg = model::ReadDarknetCfg(file.With(kCfg)).value();
  const auto graph = WithWeights(cfg, file.With(bytes));
  if (graph.ok()) ExpectValid(*graph);
  return graph.ok();
}

template <typename T>
std::string AsBytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// One for each form of header.
std::vector<std::string> Seeds() {
  const std::string numbers = AsBytes(std::vector(kNumbers, 0.75F));
  return {AsBytes<int32_t>({0, 1, 0, 0}) + numbers, AsBytes<int32_t>({0, 2, 0, 0, 0}) + numbers,
          AsBytes<int32_t>({1001, 0, 0, 0}) + numbers};
}

}  // namespace

const Target darknet_weights{Run, Seeds};

}  // namespace yolo::fuzz

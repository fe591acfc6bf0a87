#include "device/cpu/steps/byte_weights.h"

#include <cstdlib>
#include <numeric>

namespace yolo::device::cpu {
namespace {

// In hundredths of a Zen 3's cycle, for one vector. With AVX-VNNI, bytes cost as much as halves.
constexpr int64_t kHalvesProductCost = 67;
constexpr int64_t kBytesProductCost = 108;
constexpr int64_t kRepairCost = 150;
constexpr int64_t kPackingCost = 600;

constexpr Word kEvenBytes = 0x00FF00FF;

bool MaySaturate(Word weights) {
  const auto byte = [&](int index) { return static_cast<int8_t>(weights >> (8 * index)); };
  return std::max(std::abs(byte(0) + byte(1)), std::abs(byte(2) + byte(3))) > 128;
}

}  // namespace

std::optional<ByteWeights> ByteWeights::Make(const StepInputs& inputs,
                                             const ProductWeights& halves) {
  const model::Layer& layer = inputs.layer();
  if (inputs.kernels.multiply_bytes == nullptr || layer.op != model::Op::kConv || layer.groups != 1)
    return std::nullopt;
  const bool saturates = inputs.kernels.bytes_saturate;
  const int taps = layer.window.size * layer.window.size;
  ByteWeights bytes{.steps = DivideUp(std::ssize(inputs.in().planes), 2) * taps};
  // A wider window copies its input in any case.
  int64_t cost = taps == 1 ? bytes.steps * kPackingCost : 0;
  for (const auto [first_plane, planes] : halves.blocks) {
    const int channels = 2 * planes;
    const Word* const own = halves.words.data() + first_plane * halves.words_per_plane;
    Block& block = bytes.blocks.emplace_back();
    block.sources.resize(bytes.steps);
    std::iota(block.sources.begin(), block.sources.end(), 0);
    block.words.resize(bytes.steps * channels);
    for (int c = 0; c < channels; ++c) {
      for (int step = 0, repair = 0; step < bytes.steps; ++step) {
        const auto low_bytes = [&](int plane) -> Word {
          const int index = (step / taps * 2 + plane) * taps + step % taps;
          return index < halves.steps ? own[index * channels + c] & kEvenBytes : 0;
        };
        const Word whole = low_bytes(0) | low_bytes(1) << 8;
        const bool repaired = saturates && MaySaturate(whole);
        block.words[step * channels + c] = repaired ? low_bytes(0) : whole;
        if (!repaired) continue;
        block.repairs = std::max(block.repairs, repair + 1);
        block.sources.resize(bytes.steps + block.repairs * channels);
        block.words.resize((bytes.steps + block.repairs) * channels);
        block.sources[bytes.steps + repair * channels + c] = step;
        block.words[(bytes.steps + repair++) * channels + c] = whole & ~kEvenBytes;
      }
    }
    cost += channels * (bytes.steps * (saturates ? kBytesProductCost : kHalvesProductCost) +
                        block.repairs * kRepairCost);
  }
  if (cost >= std::ssize(inputs.out().planes) * halves.words_per_plane * kHalvesProductCost)
    return std::nullopt;
  return bytes;
}

}  // namespace yolo::device::cpu

#include "device/cpu/steps/product_weights.h"

#include <cstdlib>
#include <set>

#include "device/cpu/steps/constants.h"

namespace yolo::device::cpu {
namespace {

// The output channels of a block that really exist.
std::pair<int, int> ChannelsOf(const Block& block, const StepInputs& inputs) {
  const int channels = inputs.kernels.word_channels;
  return {block.first_plane * channels,
          std::min((block.first_plane + block.planes) * channels, inputs.layer().shape.channels)};
}

// The plane that a weight multiplies, and the slot in it.
std::pair<SourcePlane, int> Locate(const StepInputs& inputs, int channel, int term) {
  const int from = inputs.plan.network.TermSource(inputs.layer(), channel, term).channel;
  const int channels = inputs.kernels.word_channels;
  return {{inputs.layer().op == model::Op::kAdd ? term : 0, from / channels}, from % channels};
}

std::vector<SourcePlane> SourcesOf(const Block& block, const StepInputs& inputs, int taps) {
  const model::Network& network = inputs.plan.network;
  std::set<SourcePlane> planes;
  const auto [begin, end] = ChannelsOf(block, inputs);
  for (int c = begin; c < end; ++c) {
    for (int term = 0; term < network.Terms(inputs.layer()); term += taps) {
      planes.insert(Locate(inputs, c, term).first);
    }
  }
  return {planes.begin(), planes.end()};
}

// Cuts the steps into the longest runs over which no 32-bit sum can overflow, whatever the image.
std::vector<int32_t> RunEnds(const ProductWeights& packed, const StepInputs& inputs) {
  if (inputs.plan.precision == Precision::kInt8) return {packed.steps};
  // A run starts from the 16 bits that the carry before it left.
  const int most = (INT32_MAX - 0xFFFF) / -LimitsOf(inputs.plan.precision).min_code;
  std::vector<int> magnitudes(2 * inputs.out().planes.size());
  const auto add_step = [&](int step) {
    int largest = 0;
    for (const Block& block : packed.blocks) {
      const Word* words = packed.words.data() + block.first_plane * packed.words_per_plane +
                          step * 2 * block.planes;
      for (int c = 0; c < 2 * block.planes; ++c) {
        int& magnitude = magnitudes[2 * block.first_plane + c];
        magnitude += std::abs(static_cast<int16_t>(words[c])) +
                     std::abs(static_cast<int16_t>(words[c] >> 16));
        largest = std::max(largest, magnitude);
      }
    }
    return largest;
  };
  std::vector<int32_t> ends;
  for (int step = 0; step < packed.steps; ++step) {
    if (add_step(step) <= most) continue;
    ends.push_back(step);
    std::ranges::fill(magnitudes, 0);
    add_step(step);
  }
  ends.push_back(packed.steps);
  return ends;
}

}  // namespace

ProductWeights::ProductWeights(const StepInputs& inputs) {
  const model::Network& network = inputs.plan.network;
  const model::Layer& layer = inputs.layer();
  const int channels = inputs.kernels.word_channels;
  const int planes = static_cast<int>(inputs.out().planes.size());
  const int taps = layer.window.size * layer.window.size;
  const int terms = network.Terms(layer);
  const bool dense = layer.op == model::Op::kConv && layer.groups == 1;

  // A block that straddled groups would multiply mostly by zeros.
  const int wanted = inputs.kernels.block_planes;
  const bool whole_blocks =
      dense || (layer.op == model::Op::kConv &&
                layer.shape.channels / layer.groups % (wanted * channels) == 0);
  for (int plane = 0; plane < planes; plane += blocks.back().planes) {
    // A lone plane runs slowly, so none is left over where that can be helped.
    const int left = planes - plane;
    const bool two = dense && left >= 2 && (left < wanted || left == wanted + 1);
    blocks.push_back({plane, two ? 2 : whole_blocks && left >= wanted ? wanted : 1});
  }
  size_t longest = 0;
  for (const Block& block : std::span(blocks).first(dense ? 1 : blocks.size())) {
    sources.push_back(SourcesOf(block, inputs, taps));
    longest = std::max(longest, sources.back().size());
  }
  // The steps that this adds get weights of zero.
  for (std::vector<SourcePlane>& list : sources) list.resize(longest, SourcePlane(list.back()));
  steps = static_cast<int>(longest) * taps;

  words_per_plane = int64_t{steps} * channels;
  words = WordBuffer(planes * words_per_plane);
  std::fill_n(words.data(), planes * words_per_plane, 0);
  for (size_t b = 0; b < blocks.size(); ++b) {
    const std::vector<SourcePlane>& list = sources[dense ? 0 : b];
    const int pitch = blocks[b].planes * channels;
    const auto [begin, end] = ChannelsOf(blocks[b], inputs);
    for (int term = 0; term < terms; term += taps) {
      int slot = 0;
      Word* first_tap = nullptr;
      for (int c = begin; c < end; ++c) {
        if (c == begin || !dense) {
          SourcePlane plane;
          std::tie(plane, slot) = Locate(inputs, c, term);
          const auto source = std::lower_bound(list.begin(), list.end(), plane);
          first_tap = words.data() + blocks[b].first_plane * words_per_plane +
                      (source - list.begin()) * taps * pitch;
        }
        const int16_t* weights = &inputs.integers().weights[int64_t{c} * terms + term];
        for (int tap = 0; tap < taps; ++tap) {
          first_tap[tap * pitch + c - begin] |= InSlot(weights[tap], slot, channels);
        }
      }
    }
  }
  run_ends = RunEnds(*this, inputs);
}

}  // namespace yolo::device::cpu

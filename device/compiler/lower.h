// From one layer to passes. Each makes the layer's planes, one "group" of 16 channels at a time.
#ifndef YOLO_DEVICE_COMPILER_LOWER_H_
#define YOLO_DEVICE_COMPILER_LOWER_H_

#include <map>

#include "device/compiler/emitter.h"

namespace yolo::device::compiler {

struct Lowering {
  const model::Plan& plan;
  int index;
  const core::Board& board;
  const Layout& layout;
  ConstantPool& constants;
  Emitter& emitter;

  const model::Layer& layer() const { return plan.network.layers[index]; }
  int groups() const { return Ceil(layer().shape.channels, core::kPlaneChannels); }
  int FirstChannel(int group) const { return group * core::kPlaneChannels; }
  int EndChannel(int group) const {
    return std::min(FirstChannel(group + 1), layer().shape.channels);
  }

  // A layer that only moves codes is one whose channels each have one term, of kCopyWeight.
  static constexpr int16_t kCopyWeight = 8;
  int Terms() const { return layer().weighted() ? plan.network.Terms(layer()) : 1; }
  int Taps() const { return layer().weighted() ? plan.network.Taps(layer()) : 1; }
  model::ChannelRef Source(int channel, int term) const;
  const int16_t* Weights(int channel) const;

  // A sum or a concatenation may take one channel twice, with weights whose total would not fit.
  // Its plane is then loaded twice.
  struct PlaneCopy {
    int plane;
    int copy;

    auto operator<=>(const PlaneCopy&) const = default;
  };
  struct Place {
    PlaneCopy from;
    int slot;
  };
  // Of the input channel that a term reads.
  Place PlaceOf(int channel, int term) const {
    return places[layer().op == model::Op::kAdd ? term : 0][Source(channel, term).channel];
  }

  // The planes that a group reads, each with how many words of a pixel those before it have.
  struct Sources {
    std::map<PlaneCopy, int> first_words;
    int words = 0;

    bool operator==(const Sources&) const = default;
  };
  Sources SourcesOf(int group) const;

  // With the group's plane and the requantisers' constants.
  Pass StartPass(int group) const;
  // A table of one tap that never pads.
  Constant PlainTap() const;

  std::vector<std::vector<Place>> Places() const;
  std::vector<std::vector<Place>> places = Places();  // [input][channel]
};

// Convolutions, sums, max-pools and upsampling.
absl::Status LowerWindow(const Lowering& lowering);
void LowerDense(const Lowering& in);
// Space-to-depth and reorg.
absl::Status LowerShuffle(const Lowering& in);

}  // namespace yolo::device::compiler

#endif  // YOLO_DEVICE_COMPILER_LOWER_H_

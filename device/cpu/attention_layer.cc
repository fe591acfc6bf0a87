#include "device/cpu/attention_layer.h"

#include <cstring>
#include <set>

namespace yolo::device::cpu {
namespace {

template <typename From, typename To>
void Convert(const uint8_t* from, uint8_t* to) {
  From code = 0;
  std::memcpy(&code, from, sizeof code);
  const auto converted = static_cast<To>(code);
  std::memcpy(to, &converted, sizeof converted);
}

}  // namespace

AttentionLayer::AttentionLayer(const model::Plan& plan, int index, Isa isa)
    : index_(index),
      wide_(plan.precision != Precision::kInt8),
      pixels_(plan.network.layers[index].shape.pixels()),
      kernels_(KernelsFor(isa, plan.precision)),
      memory_{std::vector<PlacedTensor>(index + 1), kGuardWords} {
  const std::vector<int>& inputs = plan.network.layers[index].inputs;
  std::set<int> layers(inputs.begin(), inputs.end());
  layers.insert(index);
  for (const int layer : layers) {
    const model::Shape& shape = plan.network.layers[layer].shape;
    for (int c = 0; c < shape.channels; ++c) {
      channels_.push_back({layer, c});
      if (c % kernels_.word_channels != 0) continue;
      memory_.tensors[layer].planes.push_back(static_cast<int32_t>(memory_.words));
      memory_.words += PlaneWords(shape);
    }
    memory_.words += kGuardWords;
  }
  step_ = MakeAttentionStep({plan, index, memory_, kernels_, /*threads=*/1});
}

template <typename Theirs, typename Ours>
void AttentionLayer::RunAs(absl::FunctionRef<Codes(const model::ChannelRef&)> find) const {
  const WordBuffer arena(memory_.words);
  const WordBuffer scratch(step_->scratch_words());
  const auto copy = [&](bool inwards) {
    for (const model::ChannelRef& channel : channels_) {
      if ((channel.layer != index_) != inwards) continue;
      const ChannelPlace place(memory_, channel, kernels_.word_channels);
      auto* ours =
          reinterpret_cast<uint8_t*>(arena.data() + place.plane) + place.slot * sizeof(Ours);
      auto [theirs, stride] = find(channel);
      for (int i = 0; i < pixels_; ++i, ours += sizeof(Word), theirs += stride) {
        inwards ? Convert<Theirs, Ours>(theirs, ours) : Convert<Ours, Theirs>(ours, theirs);
      }
    }
  };
  copy(/*inwards=*/true);
  int64_t scratch_holds = -1;
  step_->Run(0, {nullptr, arena.data(), scratch.data(), scratch_holds});
  copy(/*inwards=*/false);
}

void AttentionLayer::Run(absl::FunctionRef<Codes(const model::ChannelRef&)> find) const {
  if (wide_) return RunAs<int16_t, int16_t>(find);
  // Some instruction sets keep int8 codes in 16 bits.
  kernels_.word_channels == sizeof(Word) ? RunAs<uint8_t, uint8_t>(find)
                                         : RunAs<uint8_t, int16_t>(find);
}

}  // namespace yolo::device::cpu

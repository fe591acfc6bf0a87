#include "device/compiler/lower.h"

#include <numeric>

namespace yolo::device::compiler {

model::ChannelRef Lowering::Source(int channel, int term) const {
  return layer().weighted() ? plan.network.TermSource(layer(), channel, term)
                            : plan.network.MovedFrom(layer(), channel);
}

const int16_t* Lowering::Weights(int channel) const {
  return layer().weighted() ? &plan.layers[index].weights[int64_t{channel} * Terms()]
                            : &kCopyWeight;
}

std::vector<std::vector<Lowering::Place>> Lowering::Places() const {
  std::map<std::pair<int, int>, int> uses;
  std::vector<std::vector<Place>> all;
  for (const int input : layer().inputs) {
    all.emplace_back();
    for (const auto& [plane, slot] : layout.homes[input])
      all.back().push_back({{plane, uses[{plane, slot}]++}, slot});
  }
  return all;
}

Lowering::Sources Lowering::SourcesOf(int group) const {
  const bool all_alike = layer().weighted() && layer().op != model::Op::kAdd && layer().groups == 1;
  Sources sources;
  for (int c = FirstChannel(group); c < (all_alike ? FirstChannel(group) + 1 : EndChannel(group));
       ++c) {
    for (int term = 0; term < Terms(); term += Taps())
      sources.first_words[PlaceOf(c, term).from] = 0;
  }
  for (auto& [from, first] : sources.first_words) {
    first = std::exchange(sources.words, sources.words + layout.planes[from.plane].words);
  }
  return sources;
}

Pass Lowering::StartPass(int group) const {
  constexpr int32_t kCopyMultiplier = (1 << kCodeShift) / kCopyWeight;
  const model::IntegerLayer& integers = plan.layers[index];
  Pass pass{.plane = layout.HomeOf({index, FirstChannel(group)}).plane};

  const int row_bytes = core::kRowWords * layout.core.word_bytes;
  std::vector<uint8_t> rows(layout.planes[pass.plane].words * row_bytes);
  for (int c = FirstChannel(group); c < EndChannel(group); ++c) {
    const bool copies = !layer().weighted();
    const Requantizer from =
        copies ? Requantizer{0, 0, kCopyMultiplier, kCopyMultiplier} : integers.requantizers[c];
    const int64_t centring =
        layout.wide ? 0 : 128 * std::accumulate(Weights(c), Weights(c) + Terms(), int64_t{0});
    const int slot = c - FirstChannel(group);
    constants.Write(
        core::Channel{from.bias + centring, from.shift, from.multiplier, from.negative_multiplier,
                      from.curve_gain, copies ? 0 : integers.zero_points[c]},
        &rows[slot / layout.word_channels() * row_bytes +
              slot % layout.word_channels() * core::kChannelBytes]);
  }
  pass.channels = constants.Add(core::kChannels, rows);

  if (IsCurve(layer().activation)) {
    std::vector<core::CurveSegment> segments;
    segments.reserve(integers.curve.segments.size());
    for (const auto& [slope, intercept] : integers.curve.segments)
      segments.push_back({slope, intercept});
    pass.curve = constants.AddRecords(core::kCurve, segments);
    pass.compute.segment_bits = integers.curve.segment_bits;
  }
  return pass;
}

Constant Lowering::PlainTap() const {
  return constants.AddRecords<core::Tap>(
      core::kTaps, {{.right = core::kMaxCoordinate, .bottom = core::kMaxCoordinate}});
}

}  // namespace yolo::device::compiler

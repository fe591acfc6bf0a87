#include "device/cpu/deferral.h"

#include <algorithm>

namespace yolo::device::cpu {
namespace {

int AnchorChannels(const hls::HeadSpec& head) { return hls::FirstClass(head.kind) + head.classes; }

// For a layer whose channels are the grid's from `first` on.
DeferredLayer SplitByAnchor(const hls::HeadSpec& head, int grid, int index, int first,
                            int channels) {
  DeferredLayer layer{.index = index, .grid = grid};
  for (int c = 0; c < channels; ++c) {
    const int anchor = (first + c) / AnchorChannels(head);
    if (layer.parts.empty() || layer.parts.back().anchors.begin != anchor)
      layer.parts.push_back({{c, c}, {anchor, anchor + 1}});
    ++layer.parts.back().channels.end;
    const Range gates = GatesOf(head, grid, anchor);
    const int channel = head.grid[grid].first_channel + first + c;
    if (channel >= gates.begin && channel < gates.end) layer.gates.push_back(c);
  }
  return layer;
}

}  // namespace

Range GatesOf(const hls::HeadSpec& head, int grid, int anchor) {
  const int first =
      head.grid[grid].first_channel + anchor * AnchorChannels(head) + hls::BoxChannels(head.kind);
  return {first, first + (hls::HasObjectness(head.kind) ? 1 : head.classes)};
}

std::vector<DeferredLayer> DeferredLayers(const model::Network& network,
                                          const model::HeadTables& head) {
  const std::vector<int> readers = ReaderCounts(network);
  const auto can_wait = [&](int index) {
    const model::Layer& layer = network.layers[index];
    const model::Window& window = layer.window;
    return readers[index] == 1 && layer.op == model::Op::kConv && !layer.pooled &&
           window.stride == 1 && window.pad_before + window.pad_after == window.size - 1;
  };
  std::vector<DeferredLayer> deferred;
  for (int grid = 0; grid < head.spec.grids; ++grid) {
    int first = 0;
    for (const int output : network.head.outputs[grid].layers) {
      const int channels = network.layers[output].shape.channels;
      DeferredLayer layer = SplitByAnchor(head.spec, grid, output, first, channels);
      first += channels;
      if (2 * std::ssize(layer.gates) >= channels) continue;
      const Range anchors{layer.parts.front().anchors.begin, layer.parts.back().anchors.end};
      while (can_wait(layer.index)) {
        deferred.push_back(layer);
        if (!layer.gates.empty()) break;
        const model::Layer& reader = network.layers[layer.index];
        layer.index = reader.inputs[0];
        layer.reach += std::max(reader.window.pad_before, reader.window.pad_after);
        layer.parts = {{{0, network.InputShape(reader).channels}, anchors}};
      }
    }
  }
  std::ranges::reverse(deferred);
  return deferred;
}

}  // namespace yolo::device::cpu

#include "device/cpu/memory_plan.h"

#include <algorithm>
#include <map>
#include <optional>

#include "device/arena.h"
#include "device/cpu/word_buffer.h"

namespace yolo::device::cpu {
namespace {

struct PlaneRef {
  int layer = 0;
  int plane = 0;
};

// The planes of one size.
struct Region {
  int first_writer = 0;
  int last_reader = 0;
  Arena planes{0};
  int64_t first_word = 0;
};

// The input plane that already holds all that this one would, in the same order.
std::optional<PlaneRef> Borrowed(const model::Network& network, const model::Layer& layer,
                                 int plane, int word_channels) {
  if (layer.op != model::Op::kConcat && layer.op != model::Op::kSlice) return std::nullopt;
  const int first = plane * word_channels;
  const int last = std::min(first + word_channels, layer.shape.channels) - 1;
  const model::ChannelRef start = network.MovedFrom(layer, first);
  if (start.channel % word_channels != 0 ||
      start.channel + last - first >= network.layers[start.layer].shape.channels) {
    return std::nullopt;
  }
  return PlaneRef{start.layer, start.channel / word_channels};
}

}  // namespace

// With one spare vector.
int PlaneWords(const model::Shape& shape) { return OddLines(shape.pixels() + kMaxVectorWords); }

MemoryPlan PlanMemory(const model::Network& network, int word_channels,
                      std::span<const DeferredLayer> deferred) {
  const int count = static_cast<int>(network.layers.size());
  MemoryPlan plan{std::vector<PlacedTensor>(count)};

  // Who writes each plane, and so how long each layer's own planes must last.
  std::vector<int> last_readers = LastReaders(network);
  for (const DeferredLayer& layer : deferred)
    last_readers[network.layers[layer.index].inputs[0]] = count;
  std::vector<int> needed_until = last_readers;
  std::vector<std::vector<PlaneRef>> writers(count);
  for (int i = 0; i < count; ++i) {
    const model::Layer& layer = network.layers[i];
    for (int plane = 0; plane < DivideUp(layer.shape.channels, word_channels); ++plane) {
      const std::optional<PlaneRef> from = Borrowed(network, layer, plane, word_channels);
      const PlaneRef writer = from ? writers[from->layer][from->plane] : PlaneRef{i, plane};
      if (!from) plan.tensors[i].own.push_back(plane);
      writers[i].push_back(writer);
      needed_until[writer.layer] = std::max(needed_until[writer.layer], last_readers[i]);
    }
  }

  std::map<int, Region> regions;
  std::vector<int64_t> first_planes(count);
  for (int i = 0; i < count; ++i) {
    PlacedTensor& tensor = plan.tensors[i];
    tensor.plane_words = PlaneWords(network.layers[i].shape);
    const int64_t planes = std::ssize(tensor.own) + DivideUp(kGuardWords, tensor.plane_words);
    Region& region = regions.try_emplace(tensor.plane_words, Region{i}).first->second;
    region.last_reader = std::max(region.last_reader, needed_until[i]);
    first_planes[i] = region.planes.Take(planes, i, needed_until[i]);
  }

  Arena all(kGuardWords);
  for (int i = 0; i < count; ++i) {
    PlacedTensor& tensor = plan.tensors[i];
    Region& region = regions.at(tensor.plane_words);
    if (i == region.first_writer)
      region.first_word = all.Take(region.planes.end() * tensor.plane_words, i, region.last_reader);
    int64_t start = region.first_word + first_planes[i] * tensor.plane_words;
    for (const PlaneRef& writer : writers[i]) {
      const bool own = writer.layer == i;
      tensor.planes.push_back(own ? static_cast<int32_t>(start)
                                  : plan.tensors[writer.layer].planes[writer.plane]);
      if (own) start += tensor.plane_words;
    }
  }
  plan.words = all.end();
  return plan;
}

}  // namespace yolo::device::cpu

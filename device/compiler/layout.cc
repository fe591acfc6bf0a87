#include "device/compiler/layout.h"

#include "device/arena.h"

namespace yolo::device::compiler {
namespace {

// Planes start on a whole burst.
constexpr int kAlignmentWords = 16;

// Only convolutions that move on by two pixels can read a folded frame.
bool CanFold(const model::Network& network) {
  const auto suits = [](const model::Layer& layer) {
    return std::ranges::count(layer.inputs, 0) == 0 ||
           (layer.op == model::Op::kConv && (layer.pooled || layer.window.stride == 2));
  };
  return network.input.width % 2 == 0 && network.input.height % 2 == 0 &&
         std::ranges::count(network.head.Layers(), 0) == 0 &&
         std::ranges::all_of(network.layers, suits);
}

// A layer's planes last until all views of them have been read too.
std::vector<int> Lifetimes(const model::Network& network) {
  std::vector<int> last = LastReaders(network);
  for (auto i = std::ssize(last) - 1; i > 0; --i) {
    if (!IsView(network.layers[i])) continue;
    for (const int input : network.layers[i].inputs) last[input] = std::max(last[input], last[i]);
  }
  return last;
}

}  // namespace

Layout::Layout(const model::Plan& plan, const core::CoreShape& shape, int images)
    : core(shape),
      batch(images),
      wide(plan.precision != Precision::kInt8),
      folded(CanFold(plan.network)),
      homes(plan.layers.size()) {
  const std::vector<int> lifetimes = Lifetimes(plan.network);
  Arena arena;
  for (int i = 0; i < std::ssize(homes); ++i) {
    const model::Layer& layer = plan.network.layers[i];
    const int first = static_cast<int>(planes.size());
    for (int c = 0; c < layer.shape.channels; ++c) {
      homes[i].push_back(IsView(layer)
                             ? HomeOf(plan.network.MovedFrom(layer, c))
                             : Home{first + c / core::kPlaneChannels, c % core::kPlaneChannels});
    }
    if (IsView(layer)) continue;

    const int side = IsFolded(i) ? 2 : 1;
    int64_t size = 0;
    for (int left = layer.shape.channels * side * side; left > 0; left -= core::kPlaneChannels) {
      const Plane& plane = planes.emplace_back(
          Plane{size, Ceil(std::min(left, core::kPlaneChannels), word_channels()),
                layer.shape.height / side, layer.shape.width / side});
      size += WordsOf(plane);
    }
    const int64_t start = arena.Take(size, i, lifetimes[i]);
    for (size_t p = first; p < planes.size(); ++p) planes[p].address += start;
  }
  words = arena.end();
}

int64_t Layout::WordsOf(const Plane& plane) const {
  return int64_t{Ceil(batch * plane.pixels() * plane.words, kAlignmentWords)} * kAlignmentWords;
}

int64_t Layout::ByteOf(const model::ChannelRef& channel, int image, int y, int x) const {
  const auto [index, slot] = HomeOf(channel);
  const Plane& plane = planes[index];
  const int fold = IsFolded(channel.layer) ? 1 : 0;
  return plane.AddressOf(plane.PixelAt(image, y >> fold, x >> fold)) * core.word_bytes +
         (fold == 1 ? FoldedSlot(slot, y, x) : slot) * (wide ? 2 : 1);
}

}  // namespace yolo::device::compiler
